"""What the geometries other than boxes share."""

import sys
from abc import abstractmethod
from collections.abc import Callable, Iterator
from typing import NamedTuple

import numpy as np

from boxscore.geometry.box import BoxGeometry
from boxscore.geometry.interface import Cells, Geometry, OverlapRules, Pairs
from boxscore.geometry.kernels.overlaps import overlap_ratios, promising_pairs
from boxscore.support.arrays import Floats, Indices
from boxscore.support.errors import InputError
from boxscore.support.threads import parallel_map, row_tasks
from boxscore.tables import Instances, Predictions, Shapes, Truth
from boxscore.tables.catalogs import ADD_SIZES

ANY_OVERLAP = sys.float_info.min


class Extents(NamedTuple):
    """One side's upright boxes, as xywh, and its shapes' own areas."""

    boxes: Floats
    areas: Floats


class OverlapGeometry(Geometry):
    """IoU of shapes that cover an area. A pair is measured only if its boxes leave it a chance."""

    def __init__(
        self,
        truth: Truth,
        predictions: Predictions,
        rules: OverlapRules,
        objects: Extents,
        detections: Extents,
    ) -> None:
        super().__init__(truth, predictions, rules)
        self._objects, self._detections = objects, detections
        self._boxes = BoxGeometry(
            truth.replace(boxes=objects.boxes, layout="xywh"),
            predictions.replace(boxes=detections.boxes, layout="xywh"),
            OverlapRules(rules.regions),
        )

    @abstractmethod
    def shared_areas(self, detections: Indices, objects: Indices) -> Floats:
        """Per pair, the area of the intersection."""

    def object_areas(self) -> Floats:
        return self._objects.areas

    def detection_areas(self, rows: slice) -> Floats:
        return self._detections.areas[rows]

    def pairs(self, cells: Cells, floor: float) -> Iterator[Pairs]:
        regions = self.rules.regions.view(np.uint8)
        for near in self._boxes.pairs(cells, min(floor, ANY_OVERLAP)):
            detections, objects = promising_pairs(
                near, self._detections, self._objects, regions, floor
            )
            similarity = overlap_ratios(
                np.array(self.shared_areas(detections, objects), np.float64).reshape(len(objects)),
                self._detections.areas[detections],
                self._objects.areas[objects],
                regions[objects],
            )
            yield reaching(Pairs(detections, objects, similarity), floor)


def reaching(pairs: Pairs, floor: float) -> Pairs:
    """The pairs whose similarity is `floor` or more."""
    kept = np.flatnonzero(pairs.similarity >= floor)
    return Pairs(pairs.detection[kept], pairs.object[kept], pairs.similarity[kept])


def every_pair(first: int, second: int) -> tuple[Indices, Indices]:
    """The row and the column of each entry of a matrix."""
    rows, columns = np.indices((first, second), np.int32).reshape(2, -1)
    return rows, columns


def in_tasks(
    measure: Callable[[Indices, Indices], Floats], rows: Indices, columns: Indices
) -> Floats:
    """Measure pairs in parallel, in pieces short enough for an interrupt to get through."""
    parts = parallel_map(lambda task: measure(rows[task], columns[task]), row_tasks(len(rows)))
    return np.concatenate([np.empty(0), *parts])


def shapes_of[S: Shapes](table: Instances, kind: type[S]) -> S:
    """A table's shapes, which must be of this kind unless it has no rows."""
    if isinstance(table.shapes, kind):
        return table.shapes
    if not len(table):
        return kind.of([])
    held = "only boxes" if table.shapes is None else f"{table.shapes.GEOMETRY} shapes"
    raise InputError(
        f"{table.origin.name} holds {held}, so it cannot be scored with the {kind.GEOMETRY} "
        f'geometry. If its source has those shapes, read it with geometry="{kind.GEOMETRY}".'
    )


def require_pixels(table: Instances, purpose: str) -> None:
    """Refuse a table that is still in fractions of its images."""
    if table.normalised and len(table):
        raise InputError(
            f"{table.origin.name} has normalised coordinates, but {purpose} in pixels. {ADD_SIZES}"
        )
