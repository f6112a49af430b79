"""Curves and IoUs, laid out as pycocotools lays them out."""

import copy
from collections.abc import Sequence
from dataclasses import replace
from functools import cached_property

import numpy as np

from boxscore.engine import MatchTable, RangeTotals, accumulate, match, rank
from boxscore.geometry import Pairs
from boxscore.protocols import Protocol
from boxscore.support.arrays import Floats, Indices, Words
from boxscore.tables import Predictions, Truth

UNDEFINED = -1.0


class CocoArrays:
    """pycocotools' `precision`, `recall` and `scores`, each built when it is first read.

    The axes are T thresholds, R recalls, K classes, A size ranges and M caps, in the order of the
    table and its protocol. A class without an object in a size range is -1 there.
    `totals` spares accumulating under the last cap again, where a result already has.
    """

    def __init__(self, table: MatchTable, totals: Sequence[RangeTotals] | None = None) -> None:
        self.table = table
        self._totals = {table.protocol.caps[-1]: totals} if totals else {}

    def totals(self, cap: int = -1, with_scores: bool = False) -> Sequence[RangeTotals]:
        """Each size range's curves, under the cap at this position."""
        limit = self.table.protocol.caps[cap]
        if limit not in self._totals or (with_scores and self._totals[limit][0].scores is None):
            self._totals[limit] = accumulate(self.table, rank(self.table, limit), with_scores=True)
        return self._totals[limit]

    @cached_property
    def precision(self) -> Floats:
        """[T, R, K, A, M] the best precision at each recall or beyond."""
        return self._curves("samples")

    @cached_property
    def scores(self) -> Floats:
        """[T, R, K, A, M] the score at which each recall is reached."""
        return self._curves("scores")

    @cached_property
    def recall(self) -> Floats:
        """[T, K, A, M] the recall of all the detections under each cap."""
        recall = self._undefined()
        for size, totals in enumerate(self.totals()):
            recall[:, :, size][:, totals.classes] = np.moveaxis(totals.recall, 0, 1)
        return recall

    def _curves(self, field: str) -> Floats:
        protocol = self.table.protocol
        curves = self._undefined(protocol.integral.samples)
        for cap in range(len(protocol.caps)):
            for size, totals in enumerate(self.totals(cap, with_scores=field == "scores")):
                lay_out(getattr(totals, field), totals.classes, curves[..., size, cap])
        return curves

    def _undefined(self, *recalls: int) -> Floats:
        protocol = self.table.protocol
        cells = self.table.classes, len(protocol.size_ranges), len(protocol.caps)
        return np.full((len(protocol.thresholds), *recalls, *cells), UNDEFINED)


def lay_out(values: Floats, classes: Indices, out: Floats) -> None:
    """Put the engine's [row, ...] values for some classes into [..., class]."""
    out[..., classes] = np.moveaxis(values, 0, -1)


def iou_matrices(
    truth: Truth, predictions: Predictions, protocol: Protocol
) -> dict[tuple[int, int], Floats]:
    """pycocotools' `ious`, for tables that share their images and classes.

    Each image position and class position with rows on both sides has a matrix. Its rows are the
    detections under the cap, best score first, and its columns are the objects in their order.
    """
    batches: list[Pairs] = []

    def keep(pairs: Pairs, lanes: Words) -> None:
        batches.append(copy.deepcopy(pairs))

    everything = replace(protocol, thresholds=(0.0,), size_ranges=protocol.size_ranges[:1])
    table = match(truth, predictions, everything, observe=keep)
    if not sum(len(batch.object) for batch in batches):
        return {}
    detection, target, similarity = map(np.concatenate, zip(*batches, strict=True))
    cell = truth.image[target].astype(np.int64) * table.classes + truth.label[target]
    order = np.argsort(cell, kind="stable")  # Each cell's own pairs are already row by row.
    cell, similarity = cell[order], similarity[order]
    starts = np.flatnonzero(np.diff(cell, prepend=-1))
    ends = [*starts[1:].tolist(), len(cell)]
    rows = table.rank[detection[order[np.subtract(ends, 1)]]] + 1
    return {
        divmod(key, table.classes): similarity[start:end].reshape(count, -1)
        for key, start, end, count in zip(
            cell[starts].tolist(), starts.tolist(), ends, rows.tolist(), strict=True
        )
    }
