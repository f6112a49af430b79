"""Calibration: of the detections scored 0.8, are 80% hits?"""

from collections.abc import Mapping
from dataclasses import dataclass

import numpy as np

from boxscore.analysis.common.answer import Answer
from boxscore.analysis.common.arguments import analysis, whole_number
from boxscore.results import Result
from boxscore.results.records import Record
from boxscore.results.scoring import score_cutoff_of
from boxscore.support.errors import InputError
from boxscore.support.frozen import FrozenDict

MOST_BINS = 100


@dataclass(frozen=True)
class ScoreBin(Record):
    """The detections scored from `low` up to `high`. Only the last bin includes its `high`."""

    low: float
    high: float
    detections: int
    mean_score: float
    precision: float


@dataclass(frozen=True)
class Calibration(Answer):
    """What `calibration` returns.

    Attributes:
        ECE: The gap between a bin's mean score and its precision, averaged over the detections.
        MCE: The largest such gap.
        bins: The reliability curve.
        classes: The ECE of each class with detections.
    """

    ECE: float
    MCE: float
    bins: tuple[ScoreBin, ...]
    classes: Mapping[str, float]
    iou: float
    score_cutoff: float


def has_probabilities(result: Result) -> bool:
    """Whether all the scores lie from 0 to 1."""
    scores = result.matches.score
    return bool(scores.min(initial=0) >= 0 and scores.max(initial=0) <= 1)


@analysis
def calibration(
    result: Result, *, bins: int = 10, iou: float | None = None, score_cutoff: float | None = None
) -> Calibration:
    """Compare scores with the share of hits, in bins of equal width.

    Args:
        iou: Which of the scored IoU thresholds makes a hit. Default: 0.5, else the first.
        score_cutoff: Leave out lower scores. Default: the result's, else none.
    """
    table, threshold = result.matches, result.threshold_index(iou)
    edges = np.arange(whole_number("bins", bins, 1, MOST_BINS) + 1) / bins
    if not has_probabilities(result):
        raise InputError(
            "Calibration needs scores from 0 to 1, but these run from "
            f"{table.score.min():g} to {table.score.max():g}."
        )
    cutoff = score_cutoff_of(
        result.options if score_cutoff is None else {"score_cutoff": score_cutoff}
    )
    is_hit = table.hits(threshold)
    rows = (is_hit | table.false_alarms(threshold)) & (table.score >= cutoff)
    scores = table.score[rows]
    cell = table.label[rows].astype(np.intp) * bins + edges[1:-1].searchsorted(scores, "right")
    counts, score_sums, hits = (
        np.bincount(cell, weights, table.classes * bins).reshape(-1, bins)
        for weights in (None, scores, is_hit[rows])
    )
    count = counts.sum(axis=0)
    with np.errstate(invalid="ignore"):
        class_errors = abs(score_sums - hits).sum(axis=1) / counts.sum(axis=1)
        mean_score, precision = score_sums.sum(axis=0) / count, hits.sum(axis=0) / count
        gaps = abs(mean_score - precision)
        expected_error = np.nansum(gaps * count) / count.sum()
    columns = edges[:-1], edges[1:], count, mean_score, precision
    return Calibration(
        float(expected_error),
        float(np.fmax.reduce(gaps)),
        tuple(map(ScoreBin, *(column.tolist() for column in columns), strict=True)),
        FrozenDict(
            (result.class_names[label], float(class_errors[label]))
            for label in np.flatnonzero(counts.any(axis=1))
        ),
        result.rules.thresholds[threshold],
        cutoff,
    )
