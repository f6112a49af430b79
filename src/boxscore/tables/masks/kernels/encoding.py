"""Writes run-length strings from polygons, pixels, counts and other masks' edges."""

import cython
import numpy as np
from cython import (
    Py_ssize_t,
    address,
    bint,
    cast,
    cfunc,
    declare,
    exceptval,
    nogil,
    pointer,
)
from cython.cimports.boxscore.support.kernels.intrinsics import Matrix, Text
from cython.cimports.boxscore.tables.masks.kernels.runs import write_run
from cython.cimports.boxscore.tables.masks.kernels.tracing import trace_side
from cython.cimports.libc.math import isnan
from cython.cimports.libc.stdint import int32_t, int64_t, uint64_t
from cython.cimports.libc.stdlib import qsort
from cython.cimports.libc.string import memcmp, memcpy

Longs = cython.typedef(cython.const[int64_t][::1])

# How often one mask's polygons may cross from one pixel column to the next.
MAX_CROSSINGS = 1 << 24

CROSSING_LIMIT = declare(int64_t, MAX_CROSSINGS)
LONGEST_RUN = declare(Py_ssize_t, 8)
INSERTION_LIMIT = declare(Py_ssize_t, 24)


@cfunc
@nogil
@exceptval(check=False)
def _compare(a: cython.p_const_void, b: cython.p_const_void) -> cython.int:
    difference: int64_t = cast(pointer[int64_t], a)[0] - cast(pointer[int64_t], b)[0]
    return (difference > 0) - (difference < 0)


@cfunc
@nogil
@exceptval(check=False)
def _sort(values: pointer[int64_t], count: Py_ssize_t) -> cython.void:
    if count == 2:
        values[0], values[1] = min(values[0], values[1]), max(values[0], values[1])
        return
    if count > INSERTION_LIMIT:
        qsort(values, count, cython.sizeof(int64_t), _compare)
        return
    i: Py_ssize_t
    for i in range(1, count):
        while i and values[i - 1] > values[i]:
            values[i - 1], values[i] = values[i], values[i - 1]
            i -= 1


@cfunc
@nogil
@exceptval(check=False)
def _word(at: Text) -> uint64_t:
    word: uint64_t = 0
    memcpy(address(word), at, 8)
    return word


@cfunc
@nogil
@exceptval(check=False)
def _next_difference(a: Text, b: Text, i: Py_ssize_t, count: Py_ssize_t) -> Py_ssize_t:
    """The first position from `i` on where just one of two bytes is zero, else `count`."""
    while True:
        while i + 8 <= count and _word(a + i) == _word(b + i):
            i += 8
        stop: Py_ssize_t = min(i + 8, count)
        while i < stop:
            if (a[i] == 0) != (b[i] == 0):
                return i
            i += 1
        if i == count:
            return count


@cython.final
@cython.cclass
class Encoder:
    """Appends strings to one text. Each method returns the spans of those that it added."""

    output: cython.uchar[::1]
    length: Py_ssize_t
    height: int64_t
    width: int64_t
    # The current mask: where its fill flips, as x << 32 | y in any order, and then its edges.
    flips: int64_t[::1]
    flip_count: Py_ssize_t
    edges: int64_t[::1]
    edge_count: Py_ssize_t
    column_ends: int64_t[::1]

    def __init__(self) -> None:
        self.output = np.empty(1 << 12, np.uint8)
        self.flips, self.edges, self.column_ends = np.empty((3, 1 << 10), np.int64)

    def text(self) -> np.ndarray:
        """Everything written."""
        return np.array(self.output[: self.length])

    def add_polygons(
        self,
        points: Matrix,
        spans: cython.const[int64_t][:, ::1],
        sizes: cython.const[int32_t][:, ::1],
    ):
        """Rasterise masks, stopping before one whose outline is too long."""
        written: int64_t[:, ::1] = np.empty((spans.shape[0], 2), np.int64)
        row: Py_ssize_t = 0
        with nogil:
            while row < spans.shape[0]:
                self._begin(sizes[row, 0], sizes[row, 1])
                if not self._trace_polygons(points, spans[row, 0], spans[row, 1]):
                    break
                written[row, 0] = self.length
                written[row, 1] = self._write()
                row += 1
        return np.asarray(written)[:row]

    def add_rows(self, pixels: cython.const[cython.uchar][:, :, ::1]):
        """Encode [N, H, W] pixels, of which there is at least one."""
        written: int64_t[:, ::1] = np.empty((pixels.shape[0], 2), np.int64)
        row: Py_ssize_t
        with nogil:
            for row in range(pixels.shape[0]):
                self._begin(pixels.shape[1], pixels.shape[2])
                self._compare_rows(address(pixels[row, 0, 0]))
                self._flips_to_edges()
                written[row, 0] = self.length
                written[row, 1] = self._write()
        return np.asarray(written)

    def add_columns(self, pixels: cython.const[cython.uchar][:, :, ::1]):
        """The same for [N, W, H]."""
        written: int64_t[:, ::1] = np.empty((pixels.shape[0], 2), np.int64)
        row: Py_ssize_t
        with nogil:
            for row in range(pixels.shape[0]):
                self._begin(pixels.shape[2], pixels.shape[1])
                self._compare_neighbours(address(pixels[row, 0, 0]))
                written[row, 0] = self.length
                written[row, 1] = self._write()
        return np.asarray(written)

    def add_edges(self, edges: Longs, pixels: int64_t, needed: Py_ssize_t = 0) -> tuple:
        """One mask's edges as they are, or the pixels that `needed` of several masks share."""
        self._begin(pixels, 1)
        i: Py_ssize_t
        for i in range(edges.shape[0]):
            self._add_edge(edges[i])
        if needed:
            self._combine(needed)
        start = self.length
        return start, self._write()

    @cfunc
    @nogil
    @exceptval(check=False)
    def _begin(self, height: int64_t, width: int64_t) -> cython.void:
        self.height, self.width, self.flip_count, self.edge_count = height, width, 0, 0

    @cfunc
    @nogil
    @exceptval(-1)
    def _reserve(self, entries: Py_ssize_t) -> cython.int:
        """Make the three working arrays at least this long."""
        if entries > self.edges.shape[0]:
            self._grow_arrays(entries)
        return 0

    # Growing has functions of its own: Cython takes the GIL on leaving any that holds an object.
    @cfunc
    @cython.with_gil
    @exceptval(-1)
    def _grow_arrays(self, entries: Py_ssize_t) -> cython.int:
        grown = np.empty((3, 2 * entries), np.int64)
        grown[0, : self.flip_count] = self.flips[: self.flip_count]
        grown[1, : self.edge_count] = self.edges[: self.edge_count]
        self.flips, self.edges, self.column_ends = grown
        return 0

    @cfunc
    @cython.with_gil
    @exceptval(-1)
    def _grow_output(self, room: Py_ssize_t) -> cython.int:
        grown = np.empty(2 * room, np.uint8)
        grown[: self.length] = self.output[: self.length]
        self.output = grown
        return 0

    @cfunc
    @nogil
    @exceptval(-1)
    def _add_edge(self, offset: int64_t) -> cython.int:
        self._reserve(self.edge_count + 1)
        self.edges[self.edge_count] = offset
        self.edge_count += 1
        return 0

    @cfunc
    @nogil
    @exceptval(check=False)
    def _flip(self, x: int64_t, y: int64_t) -> cython.void:
        self.flips[self.flip_count] = x << 32 | y
        self.flip_count += 1

    @cfunc
    @nogil
    @exceptval(-1)
    def _trace_polygons(self, points: Matrix, start: Py_ssize_t, end: Py_ssize_t) -> cython.int:
        """Find the edges of the polygons' union. False if they are too long."""
        crossings: int64_t = 0
        polygons: Py_ssize_t = 0
        i: Py_ssize_t
        for i in range(start, end):
            if isnan(points[i, 0]):
                self._flips_to_edges()
                polygons += 1
                start = i + 1
                continue
            following: Py_ssize_t = start if isnan(points[i + 1, 0]) else i + 1
            self._reserve(self.flip_count + self.width + 1)
            added: Py_ssize_t = trace_side(
                address(points[i, 0]),
                address(points[following, 0]),
                self.height,
                self.width,
                address(self.flips[self.flip_count]),
            )
            self.flip_count += added
            crossings += added
            if crossings > CROSSING_LIMIT:
                return False
        if polygons > 1:
            self._combine(1)
        return True

    @cfunc
    @nogil
    @exceptval(-1)
    def _compare_rows(self, pixels: Text) -> cython.int:
        """Flip wherever a pixel differs from the one above, with background all around."""
        width: Py_ssize_t = self.width
        x: Py_ssize_t
        y: Py_ssize_t
        self._reserve(2 * width)
        for x in range(width):
            if pixels[x]:
                self._flip(x, 0)
            if pixels[(self.height - 1) * width + x]:
                self._flip(x, self.height)
        for y in range(1, self.height):
            line: Text = pixels + y * width
            if memcmp(line, line - width, width):
                self._reserve(self.flip_count + width)
                x = _next_difference(line, line - width, 0, width)
                while x < width:
                    self._flip(x, y)
                    x = _next_difference(line, line - width, x + 1, width)
        return 0

    @cfunc
    @nogil
    @exceptval(-1)
    def _compare_neighbours(self, pixels: Text) -> cython.int:
        gaps: Py_ssize_t = self.height * self.width - 1
        if pixels[0]:
            self._add_edge(0)
        i: Py_ssize_t = _next_difference(pixels, pixels + 1, 0, gaps)
        while i < gaps:
            self._add_edge(i + 1)
            i = _next_difference(pixels, pixels + 1, i + 1, gaps)
        return 0

    @cfunc
    @nogil
    @exceptval(-1)
    def _flips_to_edges(self) -> cython.int:
        """Sort the flips, by column and then within each. Two at one offset cancel."""
        count: Py_ssize_t = self.flip_count
        if not count:
            return 0
        left: int64_t = self.width
        right: int64_t = 0
        i: Py_ssize_t
        for i in range(count):
            left, right = min(left, self.flips[i] >> 32), max(right, self.flips[i] >> 32)
        columns: Py_ssize_t = right - left + 1
        self._reserve(max(self.edge_count + count, columns + 1))
        flips: pointer[int64_t] = address(self.flips[0])
        ends: pointer[int64_t] = address(self.column_ends[0])
        offsets: pointer[int64_t] = address(self.edges[self.edge_count])
        for i in range(columns + 1):
            ends[i] = 0
        for i in range(count):
            ends[(flips[i] >> 32) - left + 1] += 1
        for i in range(columns):
            ends[i + 1] += ends[i]
        for i in range(count):
            x: int64_t = flips[i] >> 32
            offsets[ends[x - left]] = x * self.height + cast(int32_t, flips[i])
            ends[x - left] += 1
        start: int64_t = 0
        for i in range(columns):
            _sort(offsets + start, ends[i] - start)
            start = ends[i]
        kept: Py_ssize_t = 0
        for i in range(count):
            if kept and offsets[kept - 1] == offsets[i]:
                kept -= 1
            else:
                offsets[kept] = offsets[i]
                kept += 1
        self.flip_count, self.edge_count = 0, self.edge_count + kept
        return 0

    @cfunc
    @nogil
    @exceptval(check=False)
    def _combine(self, needed: Py_ssize_t) -> cython.void:
        """Replace several masks' edges by those of the pixels that at least `needed` cover."""
        edges: pointer[int64_t] = address(self.edges[0])
        count: Py_ssize_t = self.edge_count
        i: Py_ssize_t
        for i in range(count):
            edges[i] = 2 * edges[i] + i % 2
        _sort(edges, count)
        depth: Py_ssize_t = 0
        kept: Py_ssize_t = 0
        for i in range(count):
            offset: int64_t = edges[i] >> 1
            depth += 1 - 2 * (edges[i] & 1)
            settled: bint = i + 1 == count or edges[i + 1] >> 1 != offset
            if settled and (depth >= needed) != kept % 2:
                edges[kept] = offset
                kept += 1
        self.edge_count = kept

    @cfunc
    @nogil
    @exceptval(-1)
    def _write(self) -> Py_ssize_t:
        """Write the edges as a string, and return where it ends."""
        pixels: int64_t = self.height * self.width
        if not self.edge_count or self.edges[self.edge_count - 1] < pixels:
            self._add_edge(pixels)
        room: Py_ssize_t = self.length + LONGEST_RUN * self.edge_count
        if room > self.output.shape[0]:
            self._grow_output(room)
        edges: pointer[int64_t] = address(self.edges[0])
        start: cython.p_uchar = address(self.output[self.length])
        out: cython.p_uchar = write_run(start, edges[0])
        i: Py_ssize_t
        for i in range(1, self.edge_count):
            earlier: int64_t = edges[i - 2] - edges[i - 3] if i > 2 else 0
            out = write_run(out, edges[i] - edges[i - 1] - earlier)
        self.length += out - start
        return self.length
