"""Turns ranked outcomes into precision-recall curves, and integrates them."""

from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np

from boxscore.engine.kernels.curves import Sweeper
from boxscore.engine.kernels.integrating import Integrator
from boxscore.engine.ranking import Ranking
from boxscore.engine.table import MatchTable
from boxscore.protocols.integrals import METHODS
from boxscore.support.arrays import Counts, Floats, Indices
from boxscore.support.errors import InputError, choose
from boxscore.support.progress import begin_stage
from boxscore.support.threads import ROWS_PER_TASK, group_tasks, parallel_map, thread_count
from boxscore.tables import Origin
from boxscore.tables.conversion import float_column

# Each part of a split class gathers its rows again, which pays only for a large one.
SPLIT_FROM_ROWS = 8 * ROWS_PER_TASK


class RangeTotals(NamedTuple):
    """One size range's curves. Only the classes with an object in the range have a row.

    Attributes:
        classes: Those classes' positions, rising.
        objects: [row] objects that have to be found.
        samples: [row, threshold, sample] what the protocol's integral takes from each curve.
        hits: [row, threshold, cap] hits under each of the protocol's caps.
        scores: Like `samples`: the score at which each sampled recall is reached, if asked for.
    """

    classes: Indices
    objects: Counts
    samples: Floats
    hits: Counts
    scores: Floats | None

    @property
    def recall(self) -> Floats:
        """[row, threshold, cap]."""
        return self.hits / self.objects[:, None, None]


def average_precision(recall: Any, precision: Any, method: str = "all-point") -> float:
    """The area under a precision-recall curve, after raising each precision to the best one
    at the same or a higher recall.

    Args:
        recall: [N] from 0 to 1, never falling: the recall after each detection, best score first.
        precision: [N] from 0 to 1: the precision at the same points.
        method: "all-point" (VOC 2010 on) takes the exact area. "11-point" (VOC 2007) and
            "101-point" (COCO) average the curve at evenly spaced recalls.

    >>> average_precision([0.5, 0.5, 1.0], [1.0, 0.5, 0.5])
    0.75
    """
    integral, origin = choose("method", method, METHODS), Origin("the curve", unit="point")
    recalls = float_column(recall, "recall", (-1,), origin)
    precisions = float_column(precision, "precision", recalls.shape, origin)
    for name, values in ("recall", recalls), ("precision", precisions):
        if len(outside := np.flatnonzero((values < 0) | (values > 1))):
            raise origin.error(outside[0], f"{name} lies from 0 to 1, not {values[outside[0]]}.")
    if (np.diff(recalls) < 0).any():
        raise InputError("Recall must never fall along the curve. Give the best score first.")
    samples = np.zeros(integral.samples)
    Integrator(integral).integrate(recalls, precisions, samples)
    return float(integral.average(samples))


def accumulate(
    table: MatchTable,
    ranking: Ranking,
    *,
    size_ranges: Sequence[int] | None = None,
    with_scores: bool = False,
) -> list[RangeTotals]:
    """The curves of every class, in each size range.

    Args:
        size_ranges: Positions of the ranges wanted. Default: all.
        with_scores: Also record the score at each sampled recall.
    """
    protocol, lanes = table.protocol, table.lanes
    wanted = range(lanes.size_ranges) if size_ranges is None else size_ranges
    totals = {size: _empty_totals(table, size, with_scores) for size in wanted}
    caps = np.array(protocol.caps, np.int32)
    advance = begin_stage("Accumulating", len(ranking.rows) * len(wanted))

    def sweep(task: tuple[range, Sequence[int]]) -> None:
        classes, sizes = task
        starts = ranking.starts[classes.start : classes.stop + 1]
        rows = ranking.rows[starts[0] : starts[-1]]
        sweeper = Sweeper(
            Integrator(protocol.integral, protocol.precision_epsilon),
            caps,
            (rows, starts - starts[0], classes.start),
            (table.rank, table.score),
        )
        for word in range(lanes.words):
            present = [size for size in sizes if lanes.by_range[word, size]]
            if present:
                sweeper.gather(table.outcomes[word])
            for size in present:
                # The bit that threshold 0 has in this word, or would have if it reached back.
                first_word, first_bit = lanes.locate(size, 0)
                offset = first_bit + 64 * (first_word - word)
                sweeper.sweep(lanes.by_range[word, size], offset, totals[size])
        advance(len(rows) * len(sizes))

    parallel_map(sweep, _tasks(ranking, wanted))
    return list(totals.values())


def _empty_totals(table: MatchTable, size_range: int, with_scores: bool) -> RangeTotals:
    protocol = table.protocol
    objects = table.objects(size_range)
    classes = np.flatnonzero(objects).astype(np.int32)
    curves = len(classes), len(protocol.thresholds)
    # Laid out as pycocotools does, with classes innermost, its summary means need no copy.
    samples = np.zeros((curves[1], protocol.integral.samples, len(classes))).transpose(2, 0, 1)
    return RangeTotals(
        classes,
        objects[classes],
        samples,
        np.zeros((*curves, len(protocol.caps)), np.int64),
        np.zeros(samples.shape) if with_scores else None,
    )


def _tasks(ranking: Ranking, sizes: Sequence[int]) -> list[tuple[range, Sequence[int]]]:
    """Runs of classes. One that would keep the other threads waiting is split by size range."""
    fair_share = max(len(ranking.rows) // thread_count(), SPLIT_FROM_ROWS)
    tasks: list[tuple[range, Sequence[int]]] = []
    for classes in group_tasks(ranking.starts):
        rows = ranking.starts[classes.stop] - ranking.starts[classes.start]
        tasks += [(classes, [size]) for size in sizes] if rows > fair_share else [(classes, sizes)]
    return tasks
