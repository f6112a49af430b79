"""Recall against false alarms per image: FROC, and the log-average miss rate."""

from __future__ import annotations

import math
from collections.abc import Mapping
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from boxscore.analysis.answer import Answer, analysis
from boxscore.analysis.cutoffs.sweep import Sweep, cutoffs_of, split_sweeps
from boxscore.results import Result
from boxscore.results.records import Record
from boxscore.support.arrays import Floats
from boxscore.support.frozen import FrozenDict
from boxscore.support.options import Id

FROC_RATES = (0.125, 0.25, 0.5, 1.0, 2.0, 4.0, 8.0)  # LUNA16's.
MISS_RATES = tuple(10 ** (step / 4 - 2) for step in range(9))  # The Caltech benchmark's.
LEAST_MISS_RATE = 1e-10  # Keeps the logarithm finite.


class FrocCurve(NamedTuple):
    """One point for each distinct score of a hit, best score first."""

    false_alarms_per_image: Floats
    recall: Floats
    scores: Floats


@dataclass(frozen=True)
class FrocScores(Record):
    """Summaries of one curve.

    Attributes:
        recall: The most that a cut-off gives within each of `Froc.rates`.
        mean_recall: Their mean, often called the FROC score or CPM.
        log_average_miss_rate: The geometric mean of 1 - recall at nine rates from 0.01 to 1.
            Lower is better.
    """

    recall: tuple[float, ...]
    mean_recall: float
    log_average_miss_rate: float


@dataclass(frozen=True)
class Froc(Answer):
    """What `froc` returns: all classes under one cut-off, and each class with objects."""

    overall: FrocScores
    classes: Mapping[str, FrocScores]
    iou: float
    rates: tuple[float, ...] = FROC_RATES


@analysis
def froc(result: Result, *, iou: float | None = None) -> Froc:
    """Recall at set numbers of false alarms per image, at IoU 0.5 unless another is given."""
    table, threshold = result.matches, result.threshold_index(iou)
    sweeps = split_sweeps(table, threshold, table.label, table.object_label, table.classes)
    return Froc(
        _summarise(Sweep.of(table, threshold), table.images),
        FrozenDict(
            (name, _summarise(sweep, table.images))
            for name, sweep in zip(result.class_names, sweeps, strict=True)
            if sweep.objects
        ),
        result.rules.thresholds[threshold],
    )


@analysis
def froc_curve(result: Result, of: Id | None = None, *, iou: float | None = None) -> FrocCurve:
    """The whole curve, for all classes or the class `of`."""
    table = result.matches
    if of is not None:
        label = result.class_position(of)
        table = table.take(*(np.flatnonzero(c == label) for c in (table.label, table.object_label)))
    return _curve(Sweep.of(table, result.threshold_index(iou)), table.images)


def _curve(sweep: Sweep, images: int) -> FrocCurve:
    cutoffs = cutoffs_of([sweep])
    hits, alarms = sweep.at(cutoffs)
    return FrocCurve(alarms / images, hits / sweep.objects, cutoffs)


def _summarise(sweep: Sweep, images: int) -> FrocScores:
    curve = _curve(sweep, images)
    steps = np.append(0 if sweep.objects else math.nan, curve.recall)
    recall, low_rate_recall = (
        steps[curve.false_alarms_per_image.searchsorted(rates, "right")]
        for rates in (FROC_RATES, MISS_RATES)
    )
    miss_rate = np.exp(np.log(np.maximum(1 - low_rate_recall, LEAST_MISS_RATE)).mean())
    return FrocScores(tuple(recall.tolist()), float(recall.mean()), float(miss_rate))
