"""A match table's curves, laid out as pycocotools lays them out."""

from __future__ import annotations

from functools import cached_property

import numpy as np

from boxscore.engine import MatchTable, RangeTotals, accumulate, rank
from boxscore.support.arrays import Floats

UNDEFINED = -1.0


class CocoArrays:
    """pycocotools' `precision`, `recall` and `scores`, each built when it is first read.

    The axes are T thresholds, R recalls, K classes, A size ranges and M caps, in the order of the
    table and its protocol. A class without an object in a size range is -1 there.
    """

    def __init__(self, table: MatchTable) -> None:
        self.table = table
        self._totals: dict[int, list[RangeTotals]] = {}

    def totals(self, cap: int = -1) -> list[RangeTotals]:
        """Each size range's curves, under the cap at this position."""
        limit = self.table.protocol.caps[cap]
        if limit not in self._totals:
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
            for size, totals in enumerate(self.totals(cap)):
                values = np.moveaxis(getattr(totals, field), 0, -1)
                curves[..., size, cap][..., totals.classes] = values
        return curves

    def _undefined(self, *recalls: int) -> Floats:
        protocol = self.table.protocol
        cells = self.table.classes, len(protocol.size_ranges), len(protocol.caps)
        return np.full((len(protocol.thresholds), *recalls, *cells), UNDEFINED)
