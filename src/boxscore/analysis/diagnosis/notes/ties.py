"""How far the order of equal scores can move AP."""

from __future__ import annotations

from collections.abc import Iterator

import numpy as np

from boxscore.analysis.diagnosis.notes.common import headline
from boxscore.analysis.diagnosis.sampling import spaced
from boxscore.engine import MatchTable, Ranking
from boxscore.results import Finding, Result
from boxscore.support.arrays import Array, Indices
from boxscore.support.kernels.sorting import group_rows, sort_groups

SAMPLE_ROWS = 10_000
NOTICEABLE = 0.005


def score_ties(result: Result) -> Iterator[Finding]:
    """Hits and false alarms share scores, so the order of the input decides their ranks."""
    table = result.matches
    if _rough_spread(table) < NOTICEABLE / 4:
        return
    merit = _merit(table)
    rows = result.ranking.rows
    lowest_first = group_rows(merit, int(merit.max()) + 1, rows)[0]
    orders = lowest_first, lowest_first[::-1].copy()
    worst, best = (headline(table, _ranking(table, order)) for order in orders)
    mean = result.metrics["mAP"]
    worst, best = min(worst, mean), max(best, mean)
    if best - worst >= NOTICEABLE:
        score, label = table.score[rows], table.label[rows]
        as_next = (score[1:] == score[:-1]) & (label[1:] == label[:-1])
        tied = np.count_nonzero(np.append(as_next, False) | np.append(False, as_next))
        yield Finding(
            "score-ties",
            f"{tied:,} detections have the same score as another of their class, and their order "
            f"decides mAP: from {worst:.3f} with false alarms first to {best:.3f} with hits "
            "first. Save scores with more digits.",
        )


def _merit(table: MatchTable) -> Indices:
    """Per detection, at how many thresholds it is a hit."""
    merit = np.zeros(len(table.score), np.int32)
    for threshold in range(len(table.protocol.thresholds)):
        merit += table.hits(threshold)
    return merit


def _rough_spread(table: MatchTable) -> float:
    """From a sample: how much precision a hit loses, on average, by going last among its equals."""
    rows = _ranking(table, spaced(len(table.score), SAMPLE_ROWS)).rows
    label, score = table.label[rows], table.score[rows]
    opens: Array = np.append(True, (label[1:] != label[:-1]) | (score[1:] != score[:-1]))
    if opens.all():
        return 0
    merit, starts = _merit(table.take(rows, rows[:0])), np.flatnonzero(opens)
    sizes = np.diff(starts, append=len(rows))
    mixed = np.minimum.reduceat(merit, starts) < np.maximum.reduceat(merit, starts)
    place = starts + sizes - np.searchsorted(label, label[starts])
    hits = np.bincount(label, merit > 0)
    share = np.add.reduceat(merit > 0, starts) / np.maximum(hits, 1)[label[starts]]
    return float((mixed * share * (sizes - 1) / place).sum() / max(np.count_nonzero(hits), 1))


def _ranking(table: MatchTable, tie_order: Indices) -> Ranking:
    rows, starts = group_rows(table.label, table.classes, tie_order)
    sort_groups(rows, starts, table.score)
    return Ranking(rows, starts)
