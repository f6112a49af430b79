"""Runs the engine on two sides, and keeps who matched whom."""

from __future__ import annotations

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from boxscore.compat.pycocotools.sides import Side
from boxscore.engine import match
from boxscore.engine.matching import GeometryFactory
from boxscore.geometry import Cells, Geometry, Pairs, geometry_named
from boxscore.protocols import Protocol
from boxscore.support.arrays import Floats, Indices, Words
from boxscore.tables import Predictions, Truth


class MatchedPairs(NamedTuple):
    """Rows that met, best score first within a cell, and the [word, pair] lanes in which."""

    detection: Indices
    object: Indices
    lanes: Words


class Matches:
    """The outcome of matching two sides that share their images and classes."""

    def __init__(
        self,
        objects: Side[Truth],
        detections: Side[Predictions],
        protocol: Protocol,
        geometry: GeometryFactory | None = None,
    ) -> None:
        self.objects, self.detections = objects, detections
        self._batches: list[MatchedPairs] = []
        measure = geometry or geometry_named(protocol.geometry)
        self.table = match(
            objects.table,
            detections.table,
            protocol,
            geometry=lambda *tables: _AsAnnotated(measure(*tables), detections.area),
            observe=self._keep,
        )

    def pairs(self) -> MatchedPairs:
        """Every pair that matched in some lane."""
        none = np.empty(0, np.int32)
        batches = [(none, none, np.empty((self.table.lanes.words, 0), np.uint64)), *self._batches]
        return MatchedPairs(*(np.concatenate(parts, -1) for parts in zip(*batches, strict=True)))

    def _keep(self, pairs: Pairs, lanes: Words) -> None:
        self._batches.append(
            MatchedPairs(pairs.detection.copy(), pairs.object.copy(), lanes.copy())
        )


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
