"""Reads COCO's run-length strings.

Pixels go down each column in turn, and the first run is background. From the fourth run on, the
string holds the difference from the run two before. A value takes 5 bits per character, low bits
first. A mask's *edges* are the rising offsets at which it starts and stops, so they come in pairs.
"""

import cython
import numpy as np
from cython import Py_ssize_t, address, cast, cfunc, declare, double, exceptval, nogil, pointer
from cython.cimports.boxscore.support.kernels.intrinsics import Bytes, Matrix, Text
from cython.cimports.boxscore.tables.masks.kernels.runs import DIGIT, MORE, SIGN, ZERO, Reader
from cython.cimports.libc.math import INFINITY, NAN, fabs, isnan
from cython.cimports.libc.stdint import int32_t, int64_t
from cython.cimports.libc.string import memset

Spans = cython.typedef(cython.const[int64_t][:, ::1])
Sizes = cython.typedef(cython.const[int32_t][:, ::1])

MAX_SIDE = 1 << 18
MAX_COORDINATE = 1e6
BROKEN = -1.0  # In place of an area.

COORDINATE_LIMIT = declare(double, MAX_COORDINATE)
BROKEN_AREA = declare(double, BROKEN)
VALUE_BITS = declare(cython.int, 40)  # Enough for a run of MAX_SIDE squared, and a sign.
INVALID = declare(int64_t, -(1 << 62))  # It makes any run negative.


@cfunc
@nogil
@exceptval(check=False)
def write_run(out: cython.p_uchar, value: int64_t) -> cython.p_uchar:
    """Write a run, or a difference of runs, in at most 8 characters."""
    while not -16 <= value < 16:
        out[0] = ZERO + MORE + (value & DIGIT)
        out += 1
        value >>= 5
    out[0] = ZERO + (value & DIGIT)
    return out + 1


@cfunc
@nogil
@exceptval(check=False)
def write_string(
    edges: pointer[cython.const[int64_t]], count: Py_ssize_t, out: cython.p_uchar
) -> Py_ssize_t:
    """Write the runs that end at one or more offsets, and return how many characters they took."""
    end: cython.p_uchar = write_run(out, edges[0])
    i: Py_ssize_t
    for i in range(1, count):
        earlier: int64_t = edges[i - 2] - edges[i - 3] if i > 2 else 0
        end = write_run(end, edges[i] - edges[i - 1] - earlier)
    return end - out


@cfunc
@nogil
@exceptval(check=False)
def _short_value(code: cython.uint) -> int64_t:
    """The signed 5 bits of a value's last character."""
    return cast(int64_t, code ^ SIGN) - SIGN


@cfunc
@cython.inline
@nogil
@exceptval(check=False)
def _next_value(reader: pointer[Reader]) -> int64_t:
    code: cython.uint = reader.at[0] - ZERO
    reader.at += 1
    if code < MORE:
        return _short_value(code)
    value: int64_t = 0
    shift: cython.int = 0
    while code >= MORE:
        if code >= 2 * MORE or reader.at == reader.end or shift + 5 == VALUE_BITS:
            return INVALID
        value |= cast(int64_t, code & DIGIT) << shift
        shift += 5
        code = reader.at[0] - ZERO
        reader.at += 1
    return value + _short_value(code) * (cast(int64_t, 1) << shift)


@cfunc
@nogil
@exceptval(check=False)
def measure_runs(reader: Reader, height: int64_t, width: int64_t, box: cython.p_double) -> double:
    """The area, and the tight box as xywh."""
    pixels: int64_t = height * width
    area: int64_t = 0
    offset: int64_t = 0
    y: int64_t = 0
    first: int64_t = pixels
    last: int64_t = 0
    top: int64_t = height
    bottom: int64_t = 0
    outside: int64_t = 0
    inside: int64_t = 0
    pairs: int64_t = 0
    while reader.at < reader.end:
        # Most of a mask is one run in each column, a little different from the one before.
        while pairs > 1 and area and reader.at + 1 < reader.end:
            before: cython.uint = reader.at[0] - ZERO
            length: cython.uint = reader.at[1] - ZERO
            gap: int64_t = outside + _short_value(before)
            run: int64_t = inside + _short_value(length)
            start: int64_t = y + gap - height
            if (before | length) >= MORE or (gap | start | (run - 1) | (height - start - run)) < 0:
                break
            reader.at += 2
            outside, inside, y = gap, run, start + run
            top, bottom = min(top, start), max(bottom, y)
            offset += gap + run
            last = offset
            area += run
        if reader.at == reader.end:
            break
        outside = _next_value(address(reader)) + (outside if pairs > 1 else 0)
        if reader.at == reader.end:
            inside = 0
        else:
            inside += _next_value(address(reader))
        pairs += 1
        offset += outside + inside
        if (outside | inside) < 0 or offset > pixels:
            return BROKEN_AREA
        y += outside
        if inside:
            y -= height if y >= height else 0
            if y >= height:  # Rare: a whole column was empty.
                y %= height
            top = min(top, y if y + inside <= height else 0)
            y += inside
            bottom = max(bottom, y)
            first, last = min(first, offset - inside), offset
            area += inside
    if area:
        box[0], box[1] = first // height, top
        box[2], box[3] = (last - 1) // height + 1 - box[0], min(bottom, height) - top
    return area if offset == pixels else BROKEN_AREA


@cfunc
@nogil
@exceptval(check=False)
def _measure_polygons(points: Matrix, start: int64_t, end: int64_t, box: cython.p_double) -> double:
    """The extent of the points. The area is not known until they are rasterised."""
    left: double = INFINITY
    top: double = INFINITY
    right: double = -INFINITY
    bottom: double = -INFINITY
    i: int64_t
    for i in range(start, end):
        x: double = points[i, 0]
        y: double = points[i, 1]
        if not isnan(x):
            if not (fabs(x) <= COORDINATE_LIMIT and fabs(y) <= COORDINATE_LIMIT):
                return BROKEN_AREA
            left, top, right, bottom = min(left, x), min(top, y), max(right, x), max(bottom, y)
    if left <= right:
        box[0], box[1], box[2], box[3] = left, top, right - left, bottom - top
    return NAN


def measure(
    text: Bytes,
    points: Matrix,
    spans: Spans,
    sizes: Sizes,
    areas: double[::1],
    boxes: double[:, ::1],
) -> None:
    """Fill in the areas, and the boxes that are not empty."""
    row: Py_ssize_t
    with nogil:
        for row in range(spans.shape[0]):
            box: cython.p_double = address(boxes[row, 0])
            if sizes[row, 0] < 0:
                areas[row] = _measure_polygons(points, spans[row, 0], spans[row, 1], box)
            else:
                reader: Reader = _reader(text, spans, row)
                areas[row] = measure_runs(reader, sizes[row, 0], sizes[row, 1], box)


@cfunc
@nogil
@exceptval(check=False)
def _reader(text: Bytes, spans: Spans, row: Py_ssize_t) -> Reader:
    if spans[row, 0] == spans[row, 1]:
        return Reader(cython.NULL, cython.NULL)
    start: Text = address(text[spans[row, 0]])
    return Reader(start, start + (spans[row, 1] - spans[row, 0]))


def read_edges(text: Bytes, spans: Spans, sizes: Sizes) -> tuple:
    """`(edges, starts)`: mask `m` has `edges[starts[m]:starts[m + 1]]`."""
    edge_array = np.empty(np.diff(spans).sum() + 1, np.int64)
    start_array = np.zeros(spans.shape[0] + 1, np.int64)
    edges: int64_t[::1] = edge_array
    starts: int64_t[::1] = start_array
    row: Py_ssize_t
    with nogil:
        for row in range(spans.shape[0]):
            pixels: int64_t = cast(int64_t, sizes[row, 0]) * sizes[row, 1]
            out: pointer[int64_t] = address(edges[starts[row]])
            count: Py_ssize_t = read_string(_reader(text, spans, row), pixels, out)
            starts[row + 1] = starts[row] + max(count, 0)
    return edge_array[: starts[spans.shape[0]]], start_array


@cfunc
@nogil
@exceptval(check=False)
def read_string(reader: Reader, pixels: int64_t, out: pointer[int64_t]) -> Py_ssize_t:
    """Write at most one edge per character, and return how many. -1 if the string is broken."""
    count: Py_ssize_t = 0
    offset: int64_t = 0
    outside: int64_t = 0
    inside: int64_t = 0
    while reader.at < reader.end:
        outside = _next_value(address(reader)) + (outside if count > 2 else 0)
        if reader.at == reader.end:
            return count if outside >= 0 and offset + outside == pixels else -1
        inside += _next_value(address(reader))
        if (outside | inside) < 0 or offset > pixels:
            return -1
        out[count] = offset + outside
        offset += outside + inside
        out[count + 1] = offset
        count += 2
    return count if offset == pixels else -1


@cfunc
@nogil
@exceptval(check=False)
def paint_edges(
    edges: pointer[cython.const[int64_t]], count: Py_ssize_t, pixels: cython.p_uchar
) -> cython.void:
    i: Py_ssize_t
    for i in range(0, count, 2):
        memset(pixels + edges[i], 1, edges[i + 1] - edges[i])


def paint(edges: cython.const[int64_t][::1], pixels: cython.uchar[::1]) -> None:
    """Set one mask's pixels to 1."""
    if edges.shape[0] and pixels.shape[0]:
        paint_edges(address(edges[0]), edges.shape[0], address(pixels[0]))
