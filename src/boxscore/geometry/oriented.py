"""Oriented boxes, compared as exact polygons."""

from typing import Any

import numpy as np

from boxscore.geometry.interface import OverlapRules
from boxscore.geometry.kernels.overlaps import overlap_ratios
from boxscore.geometry.kernels.quads import measure, shared_areas
from boxscore.geometry.shaped import (
    Extents,
    OverlapGeometry,
    every_pair,
    in_tasks,
    shapes_of,
)
from boxscore.support.arrays import Floats, Indices
from boxscore.support.threads import parallel_map, row_tasks
from boxscore.tables import Instances, Origin, Predictions, Quads, Truth
from boxscore.tables.conversion import float_column

# A shape that fills less of its upright box than this is a line, whose corners have no order.
SLIVER = 1e-9
ORDER_SAMPLE = 10_000


def oriented_iou(a: Any, b: Any) -> Floats:
    """Intersection over union of every oriented box in `a` with every one in `b`.

    Args:
        a, b: [N, 4, 2] or [N, 8] corners in either winding, or [N, 5] centre, size and radians.

    Returns:
        [N, M] float64. Shapes without area give 0.

    >>> round(oriented_iou([[0, 0, 2, 2, 0]], [[0, 0, 2, 2, np.pi / 4]]).item(), 3)
    0.707
    """
    both = []
    for given, origin in (a, Origin("a", unit="row")), (b, Origin("b", unit="row")):
        numbers = float_column(given, "oriented boxes", None, origin, copy=False)
        quads = (Quads.of_rotated if numbers.shape[1:] == (5,) else Quads.of)(numbers, origin)
        both.append((quads.corners, measure(quads.corners)[0]))
    (first, first_areas), (second, second_areas) = both
    rows, columns = every_pair(len(first), len(second))
    shared = in_tasks(lambda i, j: shared_areas(first, i, second, j), rows, columns)
    no_regions = np.zeros(len(rows), np.uint8)
    flat: Floats = overlap_ratios(shared, first_areas[rows], second_areas[columns], no_regions)
    return flat.reshape(len(first), len(second))


class OrientedGeometry(OverlapGeometry):
    """Polygon IoU. Scaling an axis does not change it, so normalised corners need no size."""

    SHAPES = Quads

    def __init__(self, truth: Truth, predictions: Predictions, rules: OverlapRules) -> None:
        self._true, self._found = shapes_of(truth, Quads), shapes_of(predictions, Quads)
        super().__init__(truth, predictions, rules, _extents(self._true), _extents(self._found))

    def shared_areas(self, detections: Indices, objects: Indices) -> Floats:
        shared: Floats = shared_areas(self._found.corners, detections, self._true.corners, objects)
        return shared


def check_corner_order(table: Instances) -> None:
    """Refuse a table whose outlines mostly cross themselves. A model may cross a few."""
    if not isinstance(quads := table.shapes, Quads):
        return
    step = len(quads) // ORDER_SAMPLE + 1
    quads = quads[::step]
    areas, crossed = measure(quads.corners)
    rows = np.flatnonzero(crossed)
    rows = rows[areas[rows] > SLIVER * quads[rows].hulls()[:, 2:].prod(axis=1)]
    if 2 * len(rows) > len(quads):
        raise table.origin.error(
            rows[0] * step,
            f"the outline {quads.corners[rows[0]].tolist()} crosses itself, as most do. "
            "List the corners in order around the box, each as x then y.",
        )


def _extents(quads: Quads) -> Extents:
    areas = parallel_map(lambda rows: measure(quads.corners[rows])[0], row_tasks(len(quads)))
    return Extents(quads.hulls(), np.concatenate([[], *areas]))
