"""Recall against false alarms per image: FROC, and the log-average miss rate."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from boxscore.analysis.common.answer import Answer
from boxscore.analysis.common.arguments import analysis
from boxscore.analysis.cutoffs.sweep import Sweep
from boxscore.results import Result
from boxscore.results.records import Record
from boxscore.support.arrays import Floats, Indices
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
    pooled, by_class = (Sweep.of(table, threshold, by_class=own) for own in (False, True))
    [overall] = _summaries(pooled, [0], table.images)
    labels = np.flatnonzero(by_class.objects).tolist()
    names = (result.class_names[label] for label in labels)
    classes = FrozenDict(zip(names, _summaries(by_class, labels, table.images), strict=True))
    return Froc(overall, classes, result.rules.thresholds[threshold])


@analysis
def froc_curve(result: Result, of: Id | None = None, *, iou: float | None = None) -> FrocCurve:
    """The whole curve, for all classes or the class `of`."""
    table = result.matches
    if of is not None:
        label = result.class_position(of)
        table = table.take(*(np.flatnonzero(c == label) for c in (table.label, table.object_label)))
    sweep = Sweep.of(table, result.threshold_index(iou), by_class=False)
    return _curves(sweep, table.images)[1]


def _curves(sweep: Sweep, images: int) -> tuple[Indices, FrocCurve]:
    """Each point's part, and all the parts' curves end to end."""
    parts, scores = sweep.candidates()
    hits, alarms = sweep.at(parts, scores)
    return parts, FrocCurve(alarms / images, hits / sweep.objects[parts], scores)


def _summaries(sweep: Sweep, wanted: list[int], images: int) -> Iterator[FrocScores]:
    parts, curves = _curves(sweep, images)

    def recall_within(rates: tuple[float, ...]) -> Floats:
        """[wanted part, rate]."""
        recall = np.zeros((len(sweep.objects), len(rates) + 1))
        recall[sweep.objects == 0] = np.nan
        lowest_rate = np.searchsorted(rates, curves.false_alarms_per_image)
        np.maximum.at(recall.ravel(), parts * np.intp(len(rates) + 1) + lowest_rate, curves.recall)
        return np.maximum.accumulate(recall[wanted, :-1], axis=1)

    recall, miss_rates = recall_within(FROC_RATES), 1 - recall_within(MISS_RATES)
    miss_rate = np.exp(np.log(np.maximum(miss_rates, LEAST_MISS_RATE)).mean(axis=1))
    means = recall.mean(axis=1).tolist()
    return map(FrocScores, map(tuple, recall.tolist()), means, miss_rate.tolist(), strict=True)
