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
from cython.cimports.boxscore.tables.masks.kernels.runs import write_string
from cython.cimports.boxscore.tables.masks.kernels.tracing import trace_side
from cython.cimports.libc.math import isnan
from cython.cimports.libc.stdint import int32_t, int64_t, uint64_t
from cython.cimports.libc.stdlib import free, realloc
from cython.cimports.libc.string import memchr, memcmp, memcpy

Longs = cython.typedef(cython.const[int64_t][::1])

# How often one mask's polygons may cross from one pixel column to the next.
MAX_CROSSINGS = 1 << 24

CROSSING_LIMIT = declare(int64_t, MAX_CROSSINGS)
LONGEST_RUN = declare(Py_ssize_t, 8)
INSERTION_LIMIT = declare(Py_ssize_t, 24)
FIRST_ROOM = declare(Py_ssize_t, 1024)
# Background is skipped this many pixels at a time, by the C library's vectorised comparison.
STRETCH = declare(Py_ssize_t, 512)


@cfunc
@nogil
@exceptval(check=False)
def _rising_until(values: pointer[int64_t], i: Py_ssize_t, count: Py_ssize_t) -> Py_ssize_t:
    while i + 1 < count and values[i] <= values[i + 1]:
        i += 1
    return min(i + 1, count)


@cfunc
@nogil
@exceptval(check=False)
def _merge_sort(
    values: pointer[int64_t], count: Py_ssize_t, spare: pointer[int64_t]
) -> cython.void:
    """Merges the stretches that already rise, as each mask's edges do."""
    middle: Py_ssize_t = _rising_until(values, 0, count)
    while middle < count:
        start: Py_ssize_t = 0
        while middle < count:
            end: Py_ssize_t = _rising_until(values, middle, count)
            memcpy(spare, values + start, (middle - start) * cython.sizeof(int64_t))
            i: Py_ssize_t = 0
            j: Py_ssize_t = middle
            while i < middle - start:
                later: bint = j < end and values[j] < spare[i]
                values[start + i + j - middle] = values[j] if later else spare[i]
                i, j = i + 1 - later, j + later
            start, middle = end, _rising_until(values, end, count)
        middle = _rising_until(values, 0, count)


@cfunc
@nogil
@exceptval(check=False)
def _sort(values: pointer[int64_t], count: Py_ssize_t, spare: pointer[int64_t]) -> cython.void:
    i: Py_ssize_t
    if count == 2:
        values[0], values[1] = min(values[0], values[1]), max(values[0], values[1])
    elif count > INSERTION_LIMIT:
        _merge_sort(values, count, spare)
    else:
        for i in range(1, count):
            while i and values[i - 1] > values[i]:
                values[i - 1], values[i] = values[i], values[i - 1]
                i -= 1


@cfunc
@nogil
@exceptval(-1)
def _resize(memory: cython.p_void, size: Py_ssize_t) -> cython.int:
    """Reallocate the pointer at this address."""
    resized: cython.p_void = realloc(cast(cython.pp_void, memory)[0], size)
    if not resized:
        with cython.gil:
            raise MemoryError
    cast(cython.pp_void, memory)[0] = resized
    return 0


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


@cfunc
@nogil
@exceptval(check=False)
def _next_inside(pixels: Text, i: Py_ssize_t, count: Py_ssize_t) -> Py_ssize_t:
    """The first position from `i` on that is not zero, else `count`."""
    while i + STRETCH < count and not pixels[i] and not memcmp(pixels + i, pixels + i + 1, STRETCH):
        i += STRETCH
    while i + 32 <= count and not _any_of_32(pixels + i):
        i += 32
    while i + 8 <= count and not _word(pixels + i):
        i += 8
    while i < count and not pixels[i]:
        i += 1
    return i


@cfunc
@nogil
@exceptval(check=False)
def _any_of_32(at: Text) -> bint:
    return (_word(at) | _word(at + 8) | _word(at + 16) | _word(at + 24)) != 0


@cython.final
@cython.cclass
class Encoder:
    """Appends strings to one text. Each method returns the spans of those that it added."""

    output: cython.p_uchar
    length: Py_ssize_t
    output_room: Py_ssize_t
    height: int64_t
    width: int64_t
    # The current mask: where its fill flips, as x << 32 | y in any order, and then its edges.
    flips: pointer[int64_t]
    flip_count: Py_ssize_t
    edges: pointer[int64_t]
    edge_count: Py_ssize_t
    column_ends: pointer[int64_t]
    room: Py_ssize_t  # In each of those three. NumPy would take longer than a whole mask does.

    def __dealloc__(self) -> None:
        free(self.output)
        free(self.flips)
        free(self.edges)
        free(self.column_ends)

    def text(self) -> np.ndarray:
        """Everything written."""
        return np.frombuffer(self._bytes(), np.uint8)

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
                count: Py_ssize_t = spans[row, 1] - spans[row, 0]
                if count and not self._trace_polygons(address(points[spans[row, 0], 0]), count):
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

    @cfunc
    def _bytes(self) -> bytes:
        return self.output[: self.length] if self.length else b""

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
        if entries > self.room:
            room: Py_ssize_t = max(entries, 2 * self.room, FIRST_ROOM)
            size: Py_ssize_t = room * cython.sizeof(int64_t)
            _resize(address(self.flips), size)
            _resize(address(self.edges), size)
            _resize(address(self.column_ends), size)
            self.room = room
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
    def _trace_polygons(self, points: cython.p_const_double, count: Py_ssize_t) -> cython.int:
        """Find the edges of the polygons' union. False if they are too long."""
        crossings: int64_t = 0
        polygons: Py_ssize_t = 0
        start: Py_ssize_t = 0
        i: Py_ssize_t
        for i in range(count):
            if isnan(points[2 * i]):
                self._flips_to_edges()
                polygons += 1
                start = i + 1
                continue
            following: Py_ssize_t = start if isnan(points[2 * i + 2]) else i + 1
            self._reserve(self.flip_count + self.width + 1)
            added: Py_ssize_t = trace_side(
                points + 2 * i,
                points + 2 * following,
                self.height,
                self.width,
                self.flips + self.flip_count,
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
        count: Py_ssize_t = self.height * self.width
        i: Py_ssize_t = _next_inside(pixels, 0, count)
        while i < count:
            self._add_edge(i)
            outside: Text = cast(Text, memchr(pixels + i, 0, count - i))
            i = outside - pixels if outside else count
            self._add_edge(i)
            i = _next_inside(pixels, i, count)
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
        flips: pointer[int64_t] = self.flips
        ends: pointer[int64_t] = self.column_ends
        offsets: pointer[int64_t] = self.edges + self.edge_count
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
            _sort(offsets + start, ends[i] - start, flips)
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
        edges: pointer[int64_t] = self.edges
        count: Py_ssize_t = self.edge_count
        i: Py_ssize_t
        for i in range(count):
            edges[i] = 2 * edges[i] + (i & 1)
        _merge_sort(edges, count, self.flips)
        depth: Py_ssize_t = 0
        kept: Py_ssize_t = 0
        for i in range(count):
            offset: int64_t = edges[i] >> 1
            depth += 1 - 2 * (edges[i] & 1)
            settled: bint = i + 1 == count or edges[i + 1] >> 1 != offset
            if settled and (depth >= needed) != kept & 1:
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
        if room > self.output_room:
            _resize(address(self.output), 2 * room)
            self.output_room = 2 * room
        self.length += write_string(self.edges, self.edge_count, self.output + self.length)
        return self.length


@cfunc
def edges_string(
    edges: pointer[cython.const[int64_t]], count: Py_ssize_t, pixels: int64_t, needed: Py_ssize_t
) -> bytes:
    """One mask's edges as they are, or the pixels that `needed` of several masks share."""
    encoder: Encoder = Encoder()
    encoder._begin(pixels, 1)
    encoder._reserve(count + 1)
    if count:
        memcpy(encoder.edges, edges, count * cython.sizeof(int64_t))
    encoder.edge_count = count
    if needed:
        encoder._combine(needed)
    encoder._write()
    return encoder._bytes()


def encode_edges(edges: Longs, pixels: int64_t, needed: Py_ssize_t = 0) -> bytes:
    """The same, from an array."""
    count: Py_ssize_t = edges.shape[0]
    return edges_string(address(edges[0]) if count else cython.NULL, count, pixels, needed)


@cfunc
def polygons_string(
    points: cython.p_const_double, count: Py_ssize_t, height: int64_t, width: int64_t
) -> bytes:
    """One mask, from points laid out as in `Masks`."""
    encoder: Encoder = Encoder()
    encoder._begin(height, width)
    if not encoder._trace_polygons(points, count):
        raise ValueError("The outline is too long.")
    encoder._write()
    return encoder._bytes()


@cfunc
def columns_string(pixels: Text, height: int64_t, width: int64_t) -> bytes:
    """One mask, from its pixels in Fortran order."""
    encoder: Encoder = Encoder()
    encoder._begin(height, width)
    encoder._compare_neighbours(pixels)
    encoder._write()
    return encoder._bytes()
