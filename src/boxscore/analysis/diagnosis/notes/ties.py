"""How far the order of equal scores can move AP."""

from collections.abc import Iterator

import numpy as np

from boxscore.analysis.diagnosis.kernels.screening import tie_loss
from boxscore.analysis.diagnosis.rescoring import headline, thresholds_hit
from boxscore.analysis.diagnosis.sampling import spaced
from boxscore.engine import MatchTable, Ranking
from boxscore.results import Finding, Result
from boxscore.support.arrays import Indices
from boxscore.support.kernels.sorting import group_rows, sort_groups

SAMPLE_ROWS = 10_000
NOTICEABLE = 0.005


def score_ties(result: Result) -> Iterator[Finding]:
    """Hits and false alarms share scores, so the order of the input decides their ranks."""
    table = result.matches
    sample = table
    if len(table.score) > 2 * SAMPLE_ROWS:
        sample = table.take(spaced(len(table.score), SAMPLE_ROWS), np.empty(0, np.intp))
    if tie_loss(*_ranking(sample), sample.score, thresholds_hit(sample)) < NOTICEABLE / 4:
        return
    merit = thresholds_hit(table)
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


def _ranking(table: MatchTable, tie_order: Indices | None = None) -> Ranking:
    rows, starts = group_rows(table.label, table.classes, tie_order)
    sort_groups(rows, starts, table.score)
    return Ranking(rows, starts)
