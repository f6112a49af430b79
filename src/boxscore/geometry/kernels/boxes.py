"""Box IoU, and the search for overlapping pairs within each cell."""

import cython
import numpy as np
from cython import Py_ssize_t, address, bint, cfunc, declare, double, exceptval, nogil
from cython.cimports.boxscore.geometry.kernels.indexing import Box, BoxIndex
from cython.cimports.boxscore.support.kernels.intrinsics import (
    Bytes,
    Ints,
    Matrix,
    Text,
    prefetch,
)
from cython.cimports.libc.math import fabs
from cython.cimports.libc.stdint import int32_t

from boxscore.geometry.kernels.indexing import BOX

# Below these sizes, trying every pair in a cell is quicker than building its index.
INDEX_FROM_OBJECTS = declare(Py_ssize_t, 12)
INDEX_FROM_DETECTIONS = declare(Py_ssize_t, 8)
LOOK_AHEAD = declare(Py_ssize_t, 24)
ROUNDING_SLACK = declare(double, 0.99)


@cfunc
@nogil
@exceptval(check=False)
def _box(numbers: cython.p_const_double, corners: bint, pixel: double) -> Box:
    """A box from xyxy (`corners`) or xywh. `pixel` is 1 where both ends are inside, else 0."""
    box = declare(Box)
    box.left, box.top = numbers[0], numbers[1]
    if corners:
        box.right, box.bottom = numbers[2], numbers[3]
        box.area = (box.right - box.left + pixel) * (box.bottom - box.top + pixel)
    else:
        box.right, box.bottom = box.left + numbers[2], box.top + numbers[3]
        box.area = (numbers[2] + pixel) * (numbers[3] + pixel)
    return box


@cfunc
@nogil
@exceptval(check=False)
def _load(boxes: Matrix, row: Py_ssize_t, corners: bint, pixel: double) -> Box:
    return _box(address(boxes[row, 0]), corners, pixel)


@cfunc
@nogil
@exceptval(check=False)
def _fetch_ahead(boxes: Matrix, rows: Ints, position: Py_ssize_t) -> cython.void:
    """Rows are scattered over the table, and waiting for each would take most of the time."""
    row: int32_t = rows[min(position + LOOK_AHEAD, rows.shape[0] - 1)]
    prefetch(address(boxes[row, 0]))
    prefetch(address(boxes[row, 3]))


@cfunc
@nogil
@exceptval(check=False)
def _at_least_zero(value: double) -> double:
    """Exact, and unlike `max` it does not compile to a branch."""
    return 0.5 * (value + fabs(value))


@cfunc
@nogil
@exceptval(check=False)
def _iou(detection: Box, target: Box, is_region: bint, pixel: double) -> double:
    """The references' operations in their order, so that every bit agrees."""
    width: double = min(detection.right, target.right) - max(detection.left, target.left) + pixel
    height: double = min(detection.bottom, target.bottom) - max(detection.top, target.top) + pixel
    shared: double = _at_least_zero(width) * _at_least_zero(height)
    divisor: double = detection.area if is_region else detection.area + target.area - shared
    return shared / divisor if divisor > 0 else 0.0


@cfunc
@nogil
@exceptval(check=False)
def fill_iou_row(
    a: cython.p_const_double,
    b: cython.p_const_double,
    count: Py_ssize_t,
    regions: Text,
    out: cython.p_double,
) -> cython.void:
    """One xywh box against `count` others."""
    box: Box = _box(a, False, 0)
    j: Py_ssize_t
    for j in range(count):
        out[j] = _iou(box, _box(b + 4 * j, False, 0), regions[j], 0)


def fill_iou_matrix(
    a: Matrix, b: Matrix, regions: Bytes, corners: bint, pixel: double, out: double[:, ::1]
):
    i: Py_ssize_t
    j: Py_ssize_t
    with nogil:
        for i in range(a.shape[0]):
            box: Box = _load(a, i, corners, pixel)
            for j in range(b.shape[0]):
                out[i, j] = _iou(box, _load(b, j, corners, pixel), regions[j], pixel)


@cython.final
@cython.cclass
class PairFinder:
    """Walks the cells, filling a batch with pairs and resuming where it stopped."""

    finished = declare(bint, visibility="readonly")
    object_boxes: Matrix
    detection_boxes: Matrix
    regions: Bytes
    objects: Ints
    object_starts: Ints
    detections: Ints
    detection_starts: Ints
    corners: bint
    pixel: double
    floor: double
    pair_detection: int32_t[::1]
    pair_object: int32_t[::1]
    pair_similarity: double[::1]

    cell: Py_ssize_t
    position: Py_ssize_t  # In `detections`.
    count: Py_ssize_t  # Pairs in the batch.
    loaded: Box[::1]  # The current cell's objects.
    loaded_cell: Py_ssize_t
    index: BoxIndex  # None if no cell is crowded.
    indexed: bint
    neighbours: int32_t[::1]

    def __init__(
        self,
        object_boxes,
        detection_boxes,
        regions,
        cells,
        most_objects,
        corners,
        pixel,
        floor,
        batch,
    ) -> None:
        self.object_boxes, self.detection_boxes = object_boxes, detection_boxes
        self.regions = regions
        self.objects, self.object_starts, self.detections, self.detection_starts = cells
        self.corners, self.pixel, self.floor = corners, pixel, floor
        self.pair_detection, self.pair_object, self.pair_similarity = batch
        self.loaded = np.empty(most_objects, BOX)
        self.loaded_cell = -1
        if most_objects >= INDEX_FROM_OBJECTS:
            self.index = BoxIndex(most_objects, pixel)
            self.neighbours = np.empty(most_objects, np.int32)

    def fill(self) -> int:
        """Write the next batch and return its length."""
        self.count = 0
        cells: Py_ssize_t = self.object_starts.shape[0] - 1
        with nogil:
            while self.cell < cells and self._search_cell():
                self.cell += 1
        self.finished = self.cell == cells
        return self.count

    @cfunc
    @nogil
    @exceptval(check=False)
    def _search_cell(self) -> bint:
        """False if the batch filled up first."""
        end: Py_ssize_t = self.detection_starts[self.cell + 1]
        if self.position == end:
            return True
        first: Py_ssize_t = self.object_starts[self.cell]
        size: Py_ssize_t = self.object_starts[self.cell + 1] - first
        if self.loaded_cell != self.cell:
            self._load_cell(first, size, end - self.position)
        i: Py_ssize_t
        while self.position < end:
            if self.count + size > self.pair_object.shape[0]:
                return False
            _fetch_ahead(self.detection_boxes, self.detections, self.position)
            row: int32_t = self.detections[self.position]
            box: Box = _load(self.detection_boxes, row, self.corners, self.pixel)
            if self.indexed:
                for i in range(self.index.find(self._reach(box), address(self.neighbours[0]))):
                    self._try_pair(row, box, first, self.neighbours[i])
            else:
                for i in range(size):
                    self._try_pair(row, box, first, i)
            self.position += 1
        return True

    @cfunc
    @nogil
    @exceptval(check=False)
    @cython.inline
    def _try_pair(self, row: int32_t, box: Box, first: Py_ssize_t, i: Py_ssize_t) -> cython.void:
        target: int32_t = self.objects[first + i]
        similarity: double = _iou(box, self.loaded[i], self.regions[target], self.pixel)
        # Always write, and keep by counting: the outcome is too random to branch on.
        self.pair_detection[self.count] = row
        self.pair_object[self.count] = target
        self.pair_similarity[self.count] = similarity
        self.count += similarity >= self.floor

    @cfunc
    @nogil
    @exceptval(check=False)
    def _load_cell(
        self, first: Py_ssize_t, size: Py_ssize_t, detections: Py_ssize_t
    ) -> cython.void:
        i: Py_ssize_t
        for i in range(size):
            _fetch_ahead(self.object_boxes, self.objects, first + i)
            row: int32_t = self.objects[first + i]
            self.loaded[i] = _load(self.object_boxes, row, self.corners, self.pixel)
        self.loaded_cell = self.cell
        self.indexed = (
            size >= INDEX_FROM_OBJECTS and detections >= INDEX_FROM_DETECTIONS and self.floor > 0
        )
        if self.indexed:
            self.index.build(address(self.loaded[0]), size)

    @cfunc
    @nogil
    @exceptval(check=False)
    def _reach(self, box: Box) -> Box:
        """To reach the floor, an object must cover that share of a detection, and of each side."""
        shared: double = ROUNDING_SLACK * self.floor * box.area
        width: double = shared / (box.bottom - box.top + self.pixel)
        height: double = shared / (box.right - box.left + self.pixel)
        right: double = box.right + self.pixel - width
        return Box(box.left + width, box.top + height, right, box.bottom + self.pixel - height, 0)
