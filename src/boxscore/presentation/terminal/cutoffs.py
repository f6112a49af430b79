"""Thresholds and FROC."""

from __future__ import annotations

import math
from typing import TYPE_CHECKING

from boxscore.presentation.common.wording import figure, score_text
from boxscore.presentation.terminal.layout import Grid, View, note, section, spaced
from boxscore.support.errors import show_some

if TYPE_CHECKING:
    from boxscore.analysis.cutoffs import Choice, Froc, FrocScores, OperatingPoint, Thresholds

FIGURES = {"precision": "prec.", "recall": "recall", "false_alarms_per_image": "FA/img"}


def thresholds_view(answer: Thresholds) -> View:
    scope = "each class" if answer.per_class else "all classes together"
    headings = [*FIGURES.values(), *(f"new {heading}" for heading in FIGURES.values())]
    rows = [
        [
            name,
            score_text(own.threshold) + (" " if own.met or not answer.per_class else "!"),
            *_figures(own.achieved),
            *_figures(own.expected),
        ]
        for name, own in answer.classes.items()
    ]
    table = section(
        f"Thresholds for {answer.goal}, for {scope}, at IoU {answer.iou:g}",
        f'FA: false alarms. "new": on new images, by {answer.folds}-fold cross-validation.',
        Grid(["class", "threshold", *headings], rows),
    )
    return spaced(table, _overall(answer), _unmet(answer))


def _figures(point: OperatingPoint | None) -> list[str]:
    return [figure(point[key] if point else math.nan) for key in FIGURES]


def _overall(answer: Thresholds) -> View:
    overall, met = answer.overall, sum(own.met for own in answer.classes.values())
    if not overall.achieved.hits:
        return []
    title = f"Classes with a threshold: {met:,} of {len(answer.classes):,}. Together they give:"
    if not answer.per_class:
        title = f"{'Threshold' if overall.met else 'The closest threshold is'} {overall.threshold}"
    rows = [
        [where, *_figures(point), figure(point.F1)]
        for where, point in (("these images", overall.achieved), ("new images", overall.expected))
        if point
    ]
    return section(title, Grid(["on", "precision", "recall", "FA/img", "F1"], rows))


def _unmet(answer: Thresholds) -> View:
    unmet = [name for name, own in answer.classes.items() if not own.met and _has_objects(own)]
    if answer.overall.met:
        return []
    message = f"The goal ({answer.goal}) cannot be met"
    if answer.per_class and unmet:
        message += f" for the classes marked !, {len(unmet):,} with objects: {show_some(unmet)}"
    message += ". The figures shown are the closest possible, and the file gives null."
    return note(message)


def _has_objects(choice: Choice) -> bool:
    return choice.achieved.hits + choice.achieved.misses > 0


def froc_view(answer: Froc) -> View:
    def row(name: str, scores: FrocScores) -> list[str]:
        return [
            name,
            *map(figure, (*scores.recall, scores.mean_recall, scores.log_average_miss_rate)),
        ]

    rows = [row(*item) for item in answer.classes.items()] if len(answer.classes) > 1 else []
    return section(
        f"FROC: recall by false alarms per image, at IoU {answer.iou:g}",
        "LAMR: the log-average miss rate from 0.01 to 1 per image. Lower is better.",
        Grid(
            ["class", *(f"{rate:g}" for rate in answer.rates), "mean", "LAMR"],
            [*rows, row("(all classes)", answer.overall)],
        ),
    )
