"""Box IoU, and the search for overlapping pairs within each cell."""

import cython
import numpy as np
from cython import Py_ssize_t, address, bint, cfunc, declare, double, exceptval, nogil, pointer
from cython.cimports.boxscore.support.kernels.intrinsics import (
    Bytes,
    Ints,
    Matrix,
    prefetch,
    trailing_zeros,
)
from cython.cimports.libc.math import fabs
from cython.cimports.libc.stdint import int32_t, uint64_t

Box = cython.struct(left=double, top=double, right=double, bottom=double, area=double)
Axis = cython.struct(origin=double, bins_per_unit=double)

# Below these sizes, trying every pair in a cell is quicker than building its index.
INDEX_FROM_OBJECTS = declare(Py_ssize_t, 12)
INDEX_FROM_DETECTIONS = declare(Py_ssize_t, 8)
LOOK_AHEAD = declare(Py_ssize_t, 24)
ROUNDING_SLACK = declare(double, 0.99)
BINS = declare(Py_ssize_t, 32)
# The index's four tables.
LEFTS = declare(Py_ssize_t, 0)
TOPS = declare(Py_ssize_t, 1)
RIGHTS = declare(Py_ssize_t, 2)
BOTTOMS = declare(Py_ssize_t, 3)


@cfunc
@nogil
@exceptval(check=False)
def _load(boxes: Matrix, row: Py_ssize_t, corners: bint, pixel: double) -> Box:
    """A box from xyxy (`corners`) or xywh. `pixel` is 1 where both ends are inside, else 0."""
    box = declare(Box)
    box.left, box.top = boxes[row, 0], boxes[row, 1]
    if corners:
        box.right, box.bottom = boxes[row, 2], boxes[row, 3]
        box.area = (box.right - box.left + pixel) * (box.bottom - box.top + pixel)
    else:
        box.right, box.bottom = box.left + boxes[row, 2], box.top + boxes[row, 3]
        box.area = (boxes[row, 2] + pixel) * (boxes[row, 3] + pixel)
    return box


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


@cfunc
@nogil
@exceptval(check=False)
def _axis(lowest: double, highest: double) -> Axis:
    return Axis(lowest, BINS / (highest - lowest) if highest > lowest else 0.0)


@cfunc
@nogil
@exceptval(check=False)
def _bin(axis: Axis, value: double) -> Py_ssize_t:
    """Never falls as `value` rises, which is all that the index relies on."""
    position: double = (value - axis.origin) * axis.bins_per_unit
    return cython.cast(Py_ssize_t, min(position, BINS - 1.0)) if position > 0 else 0


@cython.final
@cython.cclass
class PairFinder:
    """Walks the cells, filling a batch with pairs and resuming where it stopped.

    A crowded cell gets an index. For each of 32 bins along each axis, it holds a bit set of the
    objects that start in or before the bin, and one of those that end in or after it. The objects
    that can meet a detection are then the intersection of four sets.
    """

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
    index: uint64_t[:, :, ::1]  # [table, bin, word]
    across: Axis
    down: Axis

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
        self.loaded = np.empty(most_objects, "f8,f8,f8,f8,f8")
        self.index = np.empty((4, BINS, most_objects // 64 + 1), np.uint64)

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
        i: Py_ssize_t
        for i in range(size):
            _fetch_ahead(self.object_boxes, self.objects, first + i)
            row: int32_t = self.objects[first + i]
            self.loaded[i] = _load(self.object_boxes, row, self.corners, self.pixel)
        indexed: bint = (
            size >= INDEX_FROM_OBJECTS
            and end - self.position >= INDEX_FROM_DETECTIONS
            and self.floor > 0
        )
        if indexed:
            self._build_index(size)
        while self.position < end:
            if self.count + size > self.pair_object.shape[0]:
                return False
            _fetch_ahead(self.detection_boxes, self.detections, self.position)
            row = self.detections[self.position]
            box: Box = _load(self.detection_boxes, row, self.corners, self.pixel)
            if indexed:
                self._try_neighbours(row, box, first, size)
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
    def _try_neighbours(
        self, row: int32_t, box: Box, first: Py_ssize_t, size: Py_ssize_t
    ) -> cython.void:
        # To reach the floor, an object must cover that share of the detection, and so of each side.
        shared: double = ROUNDING_SLACK * self.floor * box.area
        width: double = shared / (box.bottom - box.top + self.pixel)
        height: double = shared / (box.right - box.left + self.pixel)
        lefts = self._bit_set(LEFTS, _bin(self.across, box.right + self.pixel - width))
        tops = self._bit_set(TOPS, _bin(self.down, box.bottom + self.pixel - height))
        rights = self._bit_set(RIGHTS, _bin(self.across, box.left + width))
        bottoms = self._bit_set(BOTTOMS, _bin(self.down, box.top + height))
        word: Py_ssize_t
        for word in range((size + 63) // 64):
            near: uint64_t = lefts[word] & tops[word] & rights[word] & bottoms[word]
            while near:
                self._try_pair(row, box, first, 64 * word + trailing_zeros(near))
                near &= near - 1

    @cfunc
    @nogil
    @exceptval(check=False)
    def _bit_set(self, table: Py_ssize_t, place: Py_ssize_t) -> pointer[uint64_t]:
        return address(self.index[table, place, 0])

    @cfunc
    @nogil
    @exceptval(check=False)
    def _build_index(self, size: Py_ssize_t) -> cython.void:
        self._fit_axes(size)
        words: Py_ssize_t = (size + 63) // 64
        table: Py_ssize_t
        place: Py_ssize_t
        word: Py_ssize_t
        for table in range(4):
            for place in range(BINS):
                for word in range(words):
                    self.index[table, place, word] = 0
        i: Py_ssize_t
        for i in range(size):
            box: Box = self.loaded[i]
            bit: uint64_t = cython.cast(uint64_t, 1) << (i % 64)
            self.index[LEFTS, _bin(self.across, box.left), i // 64] |= bit
            self.index[TOPS, _bin(self.down, box.top), i // 64] |= bit
            self.index[RIGHTS, _bin(self.across, box.right + self.pixel), i // 64] |= bit
            self.index[BOTTOMS, _bin(self.down, box.bottom + self.pixel), i // 64] |= bit
        for place in range(1, BINS):
            back: Py_ssize_t = BINS - 1 - place
            for word in range(words):
                self.index[LEFTS, place, word] |= self.index[LEFTS, place - 1, word]
                self.index[TOPS, place, word] |= self.index[TOPS, place - 1, word]
                self.index[RIGHTS, back, word] |= self.index[RIGHTS, back + 1, word]
                self.index[BOTTOMS, back, word] |= self.index[BOTTOMS, back + 1, word]

    @cfunc
    @nogil
    @exceptval(check=False)
    def _fit_axes(self, size: Py_ssize_t) -> cython.void:
        hull: Box = self.loaded[0]
        i: Py_ssize_t
        for i in range(1, size):
            box: Box = self.loaded[i]
            hull.left, hull.right = min(hull.left, box.left), max(hull.right, box.right)
            hull.top, hull.bottom = min(hull.top, box.top), max(hull.bottom, box.bottom)
        self.across = _axis(hull.left, hull.right)
        self.down = _axis(hull.top, hull.bottom)
