"""Runs the engine on two sides."""

from __future__ import annotations

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from boxscore.compat.pycocotools.sides import Side
from boxscore.engine import Lanes, MatchTable, match
from boxscore.engine.matching import GeometryFactory, PairObserver
from boxscore.geometry import Cells, Geometry, Pairs, geometry_named
from boxscore.protocols import Protocol
from boxscore.support.arrays import Floats, Indices, Words
from boxscore.tables import Predictions, Truth


class MatchedPairs(NamedTuple):
    """Candidate rows, best score first within a cell, and the [word, pair] lanes that they won."""

    detection: Indices
    object: Indices
    lanes: Words


class Matching(NamedTuple):
    """Two sides that share their images and classes, and the rules that they meet under."""

    objects: Side[Truth]
    detections: Side[Predictions]
    protocol: Protocol
    geometry: GeometryFactory | None = None

    def match(self, observe: PairObserver | None = None) -> MatchTable:
        """Run the engine."""
        measure = self.geometry or geometry_named(self.protocol.geometry)
        return match(
            self.objects.table,
            self.detections.table,
            self.protocol,
            geometry=lambda *tables: _AsAnnotated(measure(*tables), self.detections.area),
            observe=observe,
        )

    def match_with_pairs(self) -> tuple[MatchTable, MatchedPairs]:
        """The same, and who matched whom, which a match table does not record."""
        none = np.empty(0, np.int32)
        batches = [(none, none, np.empty((Lanes.of(self.protocol).words, 0), np.uint64))]

        def keep(pairs: Pairs, lanes: Words) -> None:
            batches.append((pairs.detection.copy(), pairs.object.copy(), lanes.copy()))

        table = self.match(keep)
        columns = (np.concatenate(parts, -1) for parts in zip(*batches, strict=True))
        return table, MatchedPairs(*columns)


class _AsAnnotated(Geometry):
    """Another geometry's pairs. A detection's stored area wins over that of its shape, and only
    an object's flags can make it ignored."""

    def __init__(self, inner: Geometry, areas: Floats | None) -> None:
        self.inner, self.areas = inner, areas
        super().__init__(inner.truth, inner.predictions, inner.rules)
        vars(self)["ROWS_PER_TASK"] = inner.ROWS_PER_TASK

    def object_areas(self) -> Floats:
        return self.inner.object_areas()

    def detection_areas(self, rows: slice) -> Floats:
        areas = self.inner.detection_areas(rows) if self.areas is None else self.areas[rows]
        if (missing := np.isnan(areas)).any():
            areas = np.where(missing, self.inner.detection_areas(rows), areas)
        return abs(areas)  # A negative area would lie in no range, and so forgive a false alarm.

    def pairs(self, cells: Cells, floor: float) -> Iterator[Pairs]:
        return self.inner.pairs(cells, floor)
