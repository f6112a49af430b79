"""Intervals and comparisons."""

from __future__ import annotations

import math
from collections.abc import Callable
from typing import TYPE_CHECKING

from boxscore.presentation.common.wording import figure, score_text, signed
from boxscore.presentation.terminal.layout import Grid, View, section, spaced

if TYPE_CHECKING:
    from boxscore.analysis.uncertainty import Comparison, Intervals


def intervals_view(answer: Intervals) -> View:
    units = "groups" if answer.grouped else "images"
    rows = [
        [name, figure(own.value), _span(own.interval, figure), f"{own.groups:,}"]
        for name, own in answer.classes.items()
    ]
    level = f"{100 * answer.confidence:g}% interval"
    return spaced(
        section("Intervals", _method(answer), Grid(["class", "AP", level, f"in {units}"], rows)),
        section(f"mAP {figure(answer.mAP.value)}, {level} {_span(answer.mAP.interval, figure)}"),
    )


def comparison_view(answer: Comparison) -> View:
    """The verdict comes last, so that it is still on screen when there are many classes."""
    metrics = [[key, figure(a), figure(b), signed(b - a)] for key, (a, b) in answer.metrics.items()]
    return spaced(
        _class_differences(answer),
        _changed_images(answer),
        section(f"Protocol {answer.protocol}", Grid(["", "A", "B", "B - A"], metrics)),
        section(answer.verdict, _method(answer)),
    )


def _class_differences(answer: Comparison) -> View:
    rows = [
        [
            name,
            figure(own.a),
            figure(own.b),
            signed(own.difference),
            _span(own.interval, signed) if own.testable else "too few",
            ("better" if own.difference > 0 else "worse") if own.significant else "",
        ]
        for name, own in sorted(answer.classes.items(), key=lambda item: -item[1].difference)
    ]
    return section(
        "AP by class",
        f"Intervals are widened to hold all at once, {100 * answer.confidence:g}% of the time.",
        Grid(["class", "A", "B", "B - A", "interval", "B is"], rows),
    )


def _changed_images(answer: Comparison) -> View:
    rows = [
        [own.name, *(f"{own.a[key]} -> {own.b[key]}" for key in ("hits", "false_alarms", "misses"))]
        for own in answer.changed_images
    ]
    a, b = map(score_text, answer.score_cutoffs)
    changed = section(
        "Images that changed most, A -> B",
        f"Counting A's detections from score {a}, and B's from {b}.",
        Grid(["image", "hits", "false alarms", "misses"], rows),
    )
    return changed if rows else []


def _method(answer: Intervals | Comparison) -> str:
    units = "groups of images" if answer.grouped else "images"
    return f"From {answer.resamples:,} resamples of {answer.groups:,} {units}, seed {answer.seed}."


def _span(ends: tuple[float, float], write: Callable[[float], str]) -> str:
    return "n/a" if math.isnan(ends[0]) else f"{write(ends[0])} to {write(ends[1])}"
