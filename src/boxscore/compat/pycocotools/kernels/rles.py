# cython: boundscheck=True
"""The `mask` functions on plain dicts and lists. One NumPy call takes longer than most of these.

Anything unusual or broken raises one of `UNUSUAL`, and is left to `Masks` to convert or explain.
"""

from typing import Any

import cython
import numpy as np
from cython import Py_ssize_t, bint, cast, cfunc, declare, double, exceptval, pointer
from cython.cimports.boxscore.compat.pycocotools.kernels.buffers import data_of
from cython.cimports.boxscore.geometry.kernels.boxes import fill_iou_row
from cython.cimports.boxscore.geometry.kernels.overlaps import overlap_ratio, shared_length
from cython.cimports.boxscore.support.kernels.intrinsics import Text
from cython.cimports.boxscore.tables.masks.kernels.encoding import (
    columns_string,
    edges_string,
    polygons_string,
)
from cython.cimports.boxscore.tables.masks.kernels.runs import (
    Reader,
    measure_runs,
    paint_edges,
    read_string,
)
from cython.cimports.cpython.buffer import PyBUF_F_CONTIGUOUS, PyBUF_SIMPLE
from cython.cimports.cpython.bytes import PyBytes_FromStringAndSize
from cython.cimports.cpython.exc import PyErr_CheckSignals
from cython.cimports.libc.float import DBL_MAX
from cython.cimports.libc.math import NAN, fabs, isfinite
from cython.cimports.libc.stdint import UINT32_MAX, int64_t, uint32_t
from cython.cimports.libc.string import memcpy

from boxscore.tables.masks.kernels.runs import MAX_COORDINATE, MAX_SIDE

UNUSUAL = LookupError, TypeError, ValueError, OverflowError, RuntimeError

SIDE_LIMIT = declare(Py_ssize_t, MAX_SIDE)
COORDINATE_LIMIT = declare(double, MAX_COORDINATE)
_ndarray = declare(object, np.ndarray)
_empty = declare(object, np.empty)
_zeros = declare(object, np.zeros)
_uint8 = declare(object, np.dtype(np.uint8))
_float64 = declare(object, np.dtype(np.float64))
_uint32 = declare(object, np.dtype(np.uint32))

Size = cython.struct(height=int64_t, width=int64_t)


@cfunc
def _scratch(words: Py_ssize_t) -> bytes:
    """Room for some 8-byte numbers, which Python frees."""
    return PyBytes_FromStringAndSize(cython.NULL, 8 * words + 8)


@cfunc
def _start(memory: bytes) -> cython.p_void:
    return cast(cython.p_char, memory)


@cfunc
def _listed(values) -> list:
    if type(values) is list:
        return values
    if type(values) is _ndarray and values.dtype.kind in "biuf":
        return values.tolist()
    if type(values) is not tuple:
        raise TypeError
    return list(values)


@cfunc
@exceptval(-1)
def _read_numbers(values, count: Py_ssize_t, limit: double, out: cython.p_double) -> cython.int:
    numbers: list = _listed(values)
    if len(numbers) != count:
        raise ValueError
    i: Py_ssize_t
    for i in range(count):
        out[i] = numbers[i]
        if not fabs(out[i]) <= limit:
            raise ValueError
    return 0


@cfunc
def _size(height: Py_ssize_t, width: Py_ssize_t) -> Size:
    if not (0 <= height <= SIDE_LIMIT and 0 <= width <= SIDE_LIMIT):
        raise ValueError
    return Size(height, width)


@cfunc
def _size_of(rle: dict) -> Size:
    height, width = rle["size"]
    return _size(height, width)


@cfunc
def _string_of(rle: dict) -> bytes:
    counts = rle["counts"]
    if counts is None:
        raise TypeError
    return cast(str, counts).encode() if type(counts) is str else counts


@cfunc
def _reader(string: bytes) -> Reader:
    start: Text = string
    return Reader(start, start + len(string))


@cfunc
def _rle(size: Size, counts: bytes) -> dict:
    return {"size": [size.height, size.width], "counts": counts}


@cython.final
@cython.cclass
class _Edges:
    """RLEs of one size. The `m`th has the edges from `starts[m]` up to `starts[m + 1]`."""

    memory: bytes
    edges: pointer[int64_t]
    starts: pointer[int64_t]
    masks: Py_ssize_t
    size: Size
    pixels: int64_t

    @cfunc
    @exceptval(check=False)
    def first(self, m: Py_ssize_t) -> pointer[int64_t]:
        return self.edges + self.starts[m]

    @cfunc
    @exceptval(check=False)
    def shared(self, a: Py_ssize_t, b: Py_ssize_t) -> int64_t:
        """The pixels in both of two masks that are not empty."""
        start: int64_t = max(self.first(a)[0], self.first(b)[0])
        if min(self.edges[self.starts[a + 1] - 1], self.edges[self.starts[b + 1] - 1]) <= start:
            return 0
        return shared_length(self.first(a), self.count(a), self.first(b), self.count(b))

    @cfunc
    @exceptval(check=False)
    def count(self, m: Py_ssize_t) -> int64_t:
        return self.starts[m + 1] - self.starts[m]

    @cfunc
    @exceptval(check=False)
    def area(self, m: Py_ssize_t) -> int64_t:
        area: int64_t = 0
        i: int64_t
        for i in range(self.starts[m], self.starts[m + 1], 2):
            area += self.edges[i + 1] - self.edges[i]
        return area


@cfunc
def _read(rles: list) -> _Edges:
    strings: list = [_string_of(rle) for rle in rles]
    read: _Edges = _Edges.__new__(_Edges)
    read.masks, read.size = len(strings), _size_of(rles[0])
    read.pixels = read.size.height * read.size.width
    characters: Py_ssize_t = 0
    for string in strings:
        characters += len(string)
    read.memory = _scratch(read.masks + 1 + characters)
    read.starts = cast(pointer[int64_t], _start(read.memory))
    read.edges, read.starts[0] = read.starts + read.masks + 1, 0
    m: Py_ssize_t
    for m in range(read.masks):
        size: Size = _size_of(rles[m]) if m else read.size
        count: Py_ssize_t = read_string(_reader(strings[m]), read.pixels, read.first(m))
        if count < 0 or size.height != read.size.height or size.width != read.size.width:
            raise ValueError
        read.starts[m + 1] = read.starts[m] + count
    return read


# Indexing this is several times quicker than calling `np.uint32`.
_one_area = declare(object, np.zeros(1, np.uint32))
ONE_AREA = declare(pointer[uint32_t], cast(pointer[uint32_t], data_of(_one_area, PyBUF_SIMPLE)))


@cfunc
@exceptval(-1)
def _measure(rle: dict, box: cython.p_double) -> int64_t:
    """The area, and the box unless it is empty."""
    size: Size = _size_of(rle)
    string: bytes = _string_of(rle)
    pixels: double = measure_runs(_reader(string), size.height, size.width, box)
    if pixels < 0:
        raise ValueError
    return cast(int64_t, pixels)


@cfunc
@exceptval(-1)
def _area(rle: dict) -> int64_t:
    unused_box = declare(double[4])
    return _measure(rle, unused_box)


def area(given) -> Any:
    """uint32, as in pycocotools, unless an area needs more."""
    if type(given) is dict:
        pixels: int64_t = _area(given)
        ONE_AREA[0] = pixels
        return _one_area[0] if pixels <= UINT32_MAX else np.uint64(pixels)
    return area_array([_area(rle) for rle in _listed(given)])


def area_array(areas: list):
    return np.array(areas, _uint32 if not areas or max(areas) <= UINT32_MAX else np.uint64)


def boxes(given, areas=None) -> Any:
    """`areas` is a list that gains each one's area."""
    rles: list = [given] if type(given) is dict else _listed(given)
    count: Py_ssize_t = len(rles)
    found = _zeros(4) if type(given) is dict else _zeros((count, 4))
    out: cython.p_double = cast(cython.p_double, data_of(found, PyBUF_SIMPLE))
    m: Py_ssize_t
    for m in range(count):
        pixels: int64_t = _measure(rles[m], out + 4 * m)
        if areas is not None:
            areas.append(pixels)
    return found


def decode(given) -> Any:
    read: _Edges = _read([given] if type(given) is dict else _listed(given))
    shape: tuple = read.size.height, read.size.width, read.masks
    pixels = _zeros(shape[:2] if type(given) is dict else shape, _uint8, "F")
    out: cython.p_uchar = cast(cython.p_uchar, data_of(pixels, PyBUF_F_CONTIGUOUS))
    m: Py_ssize_t
    for m in range(read.masks):
        paint_edges(read.first(m), read.count(m), out + m * read.pixels)
    return pixels


def encode(pixels) -> Any:
    """From bytes in Fortran order."""
    if type(pixels) is not _ndarray or pixels.dtype.char not in "B?" or not 2 <= pixels.ndim <= 3:
        raise TypeError
    shape: tuple = pixels.shape
    size: Size = _size(shape[0], shape[1])
    first: Text = cast(Text, data_of(pixels, PyBUF_F_CONTIGUOUS))
    pixel_count: int64_t = size.height * size.width
    rles = [
        _rle(
            size, columns_string(first + cast(Py_ssize_t, m) * pixel_count, size.height, size.width)
        )
        for m in range(shape[2] if len(shape) == 3 else 1)
    ]
    return rles if len(shape) == 3 else rles[0]


def merge(given, intersect: bint):
    rles: list = _listed(given)
    read: _Edges = _read(rles)
    if read.masks == 1:
        return _rle(read.size, _string_of(rles[0]))
    needed: Py_ssize_t = read.masks if intersect else 1
    return _rle(read.size, edges_string(read.edges, read.starts[read.masks], read.pixels, needed))


def compress(rle: dict):
    """From an RLE with a list of counts."""
    size: Size = _size_of(rle)
    runs: list = _listed(rle["counts"])
    count: Py_ssize_t = len(runs)
    memory: bytes = _scratch(count)
    edges: pointer[int64_t] = cast(pointer[int64_t], _start(memory))
    offset: int64_t = 0
    i: Py_ssize_t
    for i in range(count):
        run: Py_ssize_t = runs[i]
        if not 0 <= run <= size.height * size.width - offset:
            raise ValueError
        edges[i] = offset = offset + run
    if offset != size.height * size.width:
        raise ValueError
    return _rle(size, edges_string(edges, count, offset, 0))


def rasterise(polygons: list, height: Py_ssize_t, width: Py_ssize_t):
    """The union of flat polygons."""
    size: Size = _size(height, width)
    parts: list = [_listed(polygon) for polygon in polygons]
    lengths: list = [len(part) for part in parts]
    memory: bytes = _scratch(sum(lengths) + 2 * len(parts))
    points: cython.p_double = cast(cython.p_double, _start(memory))
    end: Py_ssize_t = 0
    length: Py_ssize_t
    for part, length in zip(parts, lengths):  # noqa: B905
        if length % 2:
            raise ValueError
        _read_numbers(part, length, COORDINATE_LIMIT, points + end)
        end += length + 2
        points[end - 2] = points[end - 1] = NAN
    return _rle(size, polygons_string(points, end // 2, height, width))


def iou(detections, objects, crowds) -> Any:
    """Of RLEs, or of xywh boxes."""
    matrix = _empty((len(detections), len(objects)))
    rows: Py_ssize_t
    columns: Py_ssize_t
    rows, columns = matrix.shape
    flags: bytes = _flags(_listed(crowds), columns)
    out: cython.p_double = cast(cython.p_double, data_of(matrix, PyBUF_SIMPLE))
    if type(detections) is not _ndarray and type(detections[0]) is dict:
        _fill_mask_ious(_read(_listed(detections) + _listed(objects)), rows, columns, flags, out)
        return matrix
    memory: bytes = _scratch(4 * (rows + columns))
    found: cython.p_double = cast(cython.p_double, _start(memory))
    _read_boxes(detections, rows, found)
    _read_boxes(objects, columns, found + 4 * rows)
    i: Py_ssize_t
    for i in range(rows):
        fill_iou_row(found + 4 * i, found + 4 * rows, columns, flags, out + i * columns)
    return matrix


@cfunc
def _flags(given: list, count: Py_ssize_t) -> bytes:
    if len(given) != count:
        raise ValueError
    flags: bytes = _scratch(count // 8)
    i: Py_ssize_t
    for i in range(count):
        flag: double = given[i]
        if not isfinite(flag):
            raise ValueError
        cast(cython.p_uchar, _start(flags))[i] = flag != 0
    return flags


@cfunc
@exceptval(-1)
def _read_boxes(given, count: Py_ssize_t, out: cython.p_double) -> cython.int:
    i: Py_ssize_t
    if type(given) is _ndarray and given.dtype is _float64 and given.shape == (count, 4):
        memcpy(out, data_of(given, PyBUF_SIMPLE), 4 * count * cython.sizeof(double))
        for i in range(4 * count):
            if not isfinite(out[i]):
                raise ValueError
    else:
        rows: list = _listed(given)
        for i in range(count):
            _read_numbers(rows[i], 4, DBL_MAX, out + 4 * i)
    return 0


@cfunc
@exceptval(-1)
def _fill_mask_ious(
    read: _Edges, rows: Py_ssize_t, columns: Py_ssize_t, is_crowd: Text, out: cython.p_double
) -> cython.int:
    """`read` has the detections, and then the objects."""
    if read.masks != rows + columns:
        raise ValueError
    memory: bytes = _scratch(read.masks)
    areas: cython.p_double = cast(cython.p_double, _start(memory))
    a: Py_ssize_t
    b: Py_ssize_t
    for a in range(read.masks):
        areas[a] = read.area(a)
    for a in range(rows):
        PyErr_CheckSignals()
        for b in range(rows, read.masks):
            shared: double = read.shared(a, b) if areas[a] and areas[b] else 0
            ratio: double = overlap_ratio(shared, areas[a], areas[b], is_crowd[b - rows])
            out[a * columns + b - rows] = ratio
    return 0
