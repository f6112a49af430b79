"""Ranks each image's detections, and gathers those that have an object of their class to meet."""

import cython
import numpy as np
from cython import Py_ssize_t, bint, cfunc, declare, exceptval, nogil
from cython.cimports.boxscore.support.kernels.intrinsics import Bytes, Ints
from cython.cimports.libc.stdint import int32_t

# Cell 0 is a sink for the detections that meet nothing, so that counting them needs no branch.
NO_CELL = declare(int32_t, 0)


@cython.final
@cython.cclass
class CellBuilder:
    """Builds the `Cells` of a run of images.

    Each side comes as `(rows, starts, labels)`: rows grouped by image, where each image's rows
    start, and the class of every row of the table. Detections are in order of falling score.
    """

    objects: Ints
    object_starts: Ints
    object_label: Ints
    detections: Ints
    detection_starts: Ints
    detection_label: Ints
    scored: Bytes
    all_scored: bint
    cap: int32_t
    cap_per_image: bint
    unscored: int32_t
    rank: int32_t[::1]

    # Per class, for the current image.
    cell_of: int32_t[::1]
    seen: int32_t[::1]
    # Entry c first counts cell c's rows, then is its cursor, and so ends at the cell's end.
    cell_object_ends: int32_t[::1]
    cell_detection_ends: int32_t[::1]
    cell_objects: int32_t[::1]
    cell_detections: int32_t[::1]
    last_cell: int32_t
    live_rows: int32_t[::1]  # The current image's detections that are in a cell.

    def __init__(
        self, objects, detections, scored, classes, cap, cap_per_image, unscored, rank
    ) -> None:
        self.objects, self.object_starts, self.object_label = objects
        self.detections, self.detection_starts, self.detection_label = detections
        self.scored, self.all_scored = scored, scored is None
        self.cap, self.cap_per_image, self.unscored, self.rank = cap, cap_per_image, unscored, rank
        images: Py_ssize_t = self.object_starts.shape[0] - 1
        object_count = self.object_starts[images] - self.object_starts[0]
        detection_count = self.detection_starts[images] - self.detection_starts[0]
        self.cell_of, self.seen = np.zeros((2, classes), np.int32)
        self.cell_object_ends, self.cell_detection_ends = np.zeros((2, object_count + 1), np.int32)
        self.cell_objects = np.empty(object_count, np.int32)
        self.cell_detections, self.live_rows = np.empty((2, detection_count), np.int32)

    def build(self) -> tuple:
        """Write every detection's rank, and return the four arrays of `Cells`."""
        image: Py_ssize_t
        with nogil:
            for image in range(self.object_starts.shape[0] - 1):
                first_cell: int32_t = self.last_cell + 1
                self._open_cells(image)
                live: Py_ssize_t = self._rank_detections(image)
                self._start_cursors(first_cell)
                self._place_rows(image, live)
                self._forget_image(image)
        return (
            np.asarray(self.cell_objects),
            np.asarray(self.cell_object_ends)[: self.last_cell + 1],
            np.asarray(self.cell_detections)[: self.cell_detection_ends[self.last_cell]],
            np.asarray(self.cell_detection_ends)[: self.last_cell + 1],
        )

    @cfunc
    @nogil
    @exceptval(check=False)
    def _open_cells(self, image: Py_ssize_t) -> cython.void:
        i: Py_ssize_t
        for i in range(self.object_starts[image], self.object_starts[image + 1]):
            label: int32_t = self.object_label[self.objects[i]]
            if self.cell_of[label] == NO_CELL:
                self.last_cell += 1
                self.cell_of[label] = self.last_cell
            self.cell_object_ends[self.cell_of[label]] += 1

    @cfunc
    @nogil
    @exceptval(check=False)
    def _rank_detections(self, image: Py_ssize_t) -> Py_ssize_t:
        """Returns how many are under the cap and in a cell."""
        start: Py_ssize_t = self.detection_starts[image]
        live: Py_ssize_t = 0
        i: Py_ssize_t
        for i in range(start, self.detection_starts[image + 1]):
            row: int32_t = self.detections[i]
            if not self.all_scored and not self.scored[row]:
                self.rank[row] = self.unscored
                continue
            label: int32_t = self.detection_label[row]
            place: int32_t = i - start if self.cap_per_image else self.seen[label]
            self.seen[label] += 1
            self.rank[row] = place
            cell: int32_t = self.cell_of[label] * (place < self.cap)
            self.cell_detection_ends[cell] += cell != NO_CELL
            self.live_rows[live] = row
            live += cell != NO_CELL
        return live

    @cfunc
    @nogil
    @exceptval(check=False)
    def _start_cursors(self, first_cell: int32_t) -> cython.void:
        objects: int32_t = self.cell_object_ends[first_cell - 1]
        detections: int32_t = self.cell_detection_ends[first_cell - 1]
        cell: int32_t
        for cell in range(first_cell, self.last_cell + 1):
            objects, self.cell_object_ends[cell] = objects + self.cell_object_ends[cell], objects
            size: int32_t = self.cell_detection_ends[cell]
            detections, self.cell_detection_ends[cell] = detections + size, detections

    @cfunc
    @nogil
    @exceptval(check=False)
    def _place_rows(self, image: Py_ssize_t, live: Py_ssize_t) -> cython.void:
        i: Py_ssize_t
        cell: int32_t
        for i in range(self.object_starts[image], self.object_starts[image + 1]):
            cell = self.cell_of[self.object_label[self.objects[i]]]
            self.cell_objects[self.cell_object_ends[cell]] = self.objects[i]
            self.cell_object_ends[cell] += 1
        for i in range(live):
            cell = self.cell_of[self.detection_label[self.live_rows[i]]]
            self.cell_detections[self.cell_detection_ends[cell]] = self.live_rows[i]
            self.cell_detection_ends[cell] += 1

    @cfunc
    @nogil
    @exceptval(check=False)
    def _forget_image(self, image: Py_ssize_t) -> cython.void:
        i: Py_ssize_t
        for i in range(self.object_starts[image], self.object_starts[image + 1]):
            self.cell_of[self.object_label[self.objects[i]]] = NO_CELL
        for i in range(self.detection_starts[image], self.detection_starts[image + 1]):
            self.seen[self.detection_label[self.detections[i]]] = 0
