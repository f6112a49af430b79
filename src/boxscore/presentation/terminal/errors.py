"""The error breakdown, the confusion matrix, the worst images, suspect labels and calibration."""

from __future__ import annotations

import math
from string import ascii_uppercase
from typing import TYPE_CHECKING

from boxscore.presentation.common.wording import figure, score_text
from boxscore.presentation.terminal.layout import Grid, View, section

if TYPE_CHECKING:
    from boxscore.analysis.errors import (
        Calibration,
        ConfusionMatrix,
        ErrorBreakdown,
        ImageOutcomes,
        Suspect,
        Suspects,
    )

MOST_CLASSES_IN_GRID = 8
BACKGROUND = "(background)"


def breakdown_view(answer: ErrorBreakdown) -> View:
    rows = [(f"{name}: {own.description}", own) for name, own in answer.costliest()]
    rows += [(own.description, own) for own in (answer.false_alarms, answer.misses)]
    return section(
        f"What errors cost, at IoU {answer.iou:g}, where mAP is {figure(answer.mAP)}",
        "A cost is the mAP gained by correcting that alone, so costs do not add up.",
        Grid(
            ["error", "count", "cost"],
            [[name, f"{own.count:,}", figure(own.cost)] for name, own in rows],
        ),
    )


def confusion_view(answer: ConfusionMatrix) -> View:
    title = f"Confusion, {_counted_at(answer.iou, answer.score_cutoff)}"
    if len(answer.classes) <= MOST_CLASSES_IN_GRID:
        letters = ascii_uppercase[: len(answer.classes)]  # Names could be too wide for columns.
        names = [*map(": ".join, zip(letters, answer.classes, strict=True)), BACKGROUND]
        rows = [[name, *row] for name, row in zip(names, answer.matrix.tolist(), strict=True)]
        return section(title, Grid(["true \\ predicted", *letters, "missed"], rows))
    true, predicted, times = answer.cells.T
    missed, stray = (times[side == len(answer.classes)].sum() for side in (predicted, true))
    hits = times[true == predicted].sum()
    rows = [[f"{own.true} -> {own.predicted}", f"{own.times:,}"] for own in answer.commonest()]
    return section(
        title,
        f"{hits:,} hits, {times.sum() - hits - missed - stray:,} taken for another class, "
        f"{missed:,} missed, {stray:,} on the background.",
        *([Grid(["true -> predicted", "times"], rows)] if rows else []),
    )


def worst_images_view(answer: ImageOutcomes, top: int = 10) -> View:
    """The `top` images with the most errors."""
    rows = [[own.name, own.hits, own.false_alarms, own.misses] for own in answer.worst(top)]
    return section(
        f"Worst images, {_counted_at(answer.iou, answer.score_cutoff)}",
        Grid(["image", "hits", "false alarms", "misses"], rows) if rows else "None.",
    )


def suspects_view(answer: Suspects) -> View:
    rows = [
        [
            f"{own.image}: {_claim(own)}",
            score_text(own.score),
            " ".join(f"{v:.4g}" for v in own.box),
        ]
        for own in answer.suspects
    ]
    if not rows:
        return section(f"Suspect labels: {answer.total:,}")
    return section(
        f"Suspect labels: the first {len(rows):,} of {answer.total:,}",
        "A confident detection disagrees with each. Look first: the model may be wrong.",
        Grid(["suspicion", "score", "detection (xywh)"], rows),
    )


def _claim(suspect: Suspect) -> str:
    if suspect.labelled in (None, suspect.predicted):
        return f"{suspect.suspicion} ({suspect.predicted})"
    return f"{suspect.suspicion} ({suspect.labelled} -> {suspect.predicted})"


def calibration_view(answer: Calibration) -> View:
    rows = [
        [
            f"{own.low:.3g} to {own.high:.3g}",
            f"{own.detections:,}",
            figure(own.mean_score),
            figure(own.precision),
        ]
        for own in answer.bins
    ]
    return section(
        f"Calibration, {_counted_at(answer.iou, answer.score_cutoff)}: "
        f"ECE {figure(answer.ECE)}, MCE {figure(answer.MCE)}",
        Grid(["scores", "detections", "mean score", "precision"], rows),
    )


def _counted_at(iou: float, score_cutoff: float) -> str:
    """Which detections an answer is about."""
    among = f"score {score_text(score_cutoff)} or more"
    return f"at IoU {iou:g} and {'any score' if score_cutoff == -math.inf else among}"
