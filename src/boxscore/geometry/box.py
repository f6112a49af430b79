"""Axis-aligned boxes."""

from collections.abc import Iterator
from typing import Any

import numpy as np

from boxscore.geometry.interface import Cells, Geometry, OverlapRules, Pairs
from boxscore.geometry.kernels.boxes import PairFinder, fill_iou_matrix
from boxscore.support.arrays import Floats
from boxscore.tables import Instances, Origin, Predictions, Truth
from boxscore.tables.conversion import float_column
from boxscore.tables.layouts import check_sizes, convert, layout_named, sides

PAIRS_PER_BATCH = 1 << 15


def iou(a: Any, b: Any, layout: str = "xyxy", *, inclusive_pixels: bool = False) -> Floats:
    """Intersection over union of every box in `a` with every box in `b`.

    Args:
        a: [N, 4] boxes, as a list, an array or a tensor.
        b: [M, 4] boxes.
        layout: "xyxy" (two corners), "xywh" (a corner and a size) or "cxcywh" (centre and size).
        inclusive_pixels: Count both ends as inside the box, as PASCAL VOC does.

    Returns:
        [N, M] float64. Boxes that only touch, or have no area, give 0.

    >>> iou([[0, 0, 10, 10]], [[0, 0, 10, 5], [20, 20, 30, 30]]).tolist()
    [[0.5, 0.0]]
    """
    form = "xyxy" if layout_named(layout).form == "xyxy" else "xywh"
    both = []
    for given, origin in (a, Origin("a", unit="row")), (b, Origin("b", unit="row")):
        boxes = float_column(given, "boxes", (-1, 4), origin, copy=False)
        check_sizes(boxes, layout, origin)
        both.append(convert(boxes, layout, form))
    matrix = np.empty((len(both[0]), len(both[1])))
    no_regions = np.zeros(len(both[1]), np.uint8)
    fill_iou_matrix(both[0], both[1], no_regions, form == "xyxy", float(inclusive_pixels), matrix)
    return matrix


class BoxGeometry(Geometry):
    """Box IoU. Other geometries can use its pairs to rule out shapes whose boxes do not meet."""

    def __init__(self, truth: Truth, predictions: Predictions, rules: OverlapRules) -> None:
        super().__init__(truth, predictions, rules)
        self._objects = convert(truth.boxes, truth.layout, rules.box_form)
        self._detections = convert(predictions.boxes, predictions.layout, rules.box_form)

    def object_areas(self) -> Floats:
        return _areas(self.truth, slice(None))

    def detection_areas(self, rows: slice) -> Floats:
        if self.predictions.mask_area is not None:
            return self.predictions.mask_area[rows]  # As pycocotools sizes masks scored as boxes.
        return _areas(self.predictions, rows)

    def pairs(self, cells: Cells, floor: float) -> Iterator[Pairs]:
        most_objects = int(np.diff(cells.object_starts).max(initial=0))
        room = most_objects + min(PAIRS_PER_BATCH, most_objects * len(cells.detections))
        batch = Pairs(np.empty(room, np.int32), np.empty(room, np.int32), np.empty(room))
        finder = PairFinder(
            self._objects,
            self._detections,
            self.rules.regions.view(np.uint8),
            cells,
            most_objects,
            self.rules.box_form == "xyxy",
            float(self.rules.inclusive_pixels),
            floor,
            batch,
        )
        while not finder.finished:
            count = finder.fill()
            yield Pairs(batch.detection[:count], batch.object[:count], batch.similarity[:count])


def _areas(table: Instances, rows: slice) -> Floats:
    width, height = sides(table.boxes[rows], table.layout)
    with np.errstate(over="ignore"):  # An infinite area is outside every size range.
        return width * height
