# cython: boundscheck=True
"""Copies masks out of plain Python objects. This needs the GIL, and checks what it reads."""

import cython
import numpy as np
from cython import Py_ssize_t, address, bint, cast, cfunc, declare, double, exceptval
from cython.cimports.cpython.bytearray import PyByteArray_AS_STRING, PyByteArray_Resize
from cython.cimports.cpython.unicode import PyUnicode_AsUTF8AndSize
from cython.cimports.libc.math import NAN, isnan
from cython.cimports.libc.stdint import int32_t, int64_t
from cython.cimports.libc.string import memcpy

from boxscore.tables.masks.kernels.runs import MAX_SIDE

SIDE_LIMIT = declare(Py_ssize_t, MAX_SIDE)
POINT_BYTES = declare(Py_ssize_t, 16)


def gather_masks(masks: list, make_plain) -> tuple:
    """The text, points, spans and sizes of `Masks`.

    A plain mask is a dict with a string, or a list of flat lists of Python numbers.
    `make_plain(row, mask)` is called for any other.
    """
    span_array, size_array = (
        np.empty((len(masks), 2), np.int64),
        np.empty((len(masks), 2), np.int32),
    )
    spans: int64_t[:, ::1] = span_array
    sizes: int32_t[:, ::1] = size_array
    strings, points = [], bytearray()
    characters: Py_ssize_t = 0
    row: Py_ssize_t
    for row in range(spans.shape[0]):
        mask = masks[row]
        span: cython.pointer[int64_t] = address(spans[row, 0])
        size: cython.pointer[int32_t] = address(sizes[row, 0])
        if not (_add_rle(mask, strings, size) or _add_polygons(mask, points, span, size, True)):
            mask = make_plain(row, mask)
            if not (
                _add_rle(mask, strings, size) or _add_polygons(mask, points, span, size, False)
            ):
                raise AssertionError(row)
        if size[0] >= 0:
            span[0] = characters
            span[1] = characters = characters + len(strings[len(strings) - 1])
    return (
        _joined(strings, characters),
        np.frombuffer(points).reshape(-1, 2),
        span_array,
        size_array,
    )


@cfunc
def _joined(strings: list, characters: Py_ssize_t) -> object:
    """Into NumPy's memory, which comes in huge pages and so fills several times faster."""
    result = np.empty(characters + 1, np.uint8)
    text: cython.uchar[::1] = result
    used: Py_ssize_t = 0
    length: Py_ssize_t = 0
    start: cython.p_const_char
    for string in strings:
        if type(string) is bytes:
            start, length = cast(bytes, string), len(string)
        else:
            start = PyUnicode_AsUTF8AndSize(string, address(length))
        memcpy(address(text[used]), start, length)
        used += length
    return result[:characters]


@cfunc
def _room(store: bytearray, count: Py_ssize_t) -> cython.p_char:
    """Where `count` more bytes go."""
    used: Py_ssize_t = len(store)
    PyByteArray_Resize(store, used + count)
    return PyByteArray_AS_STRING(store) + used


@cfunc
@exceptval(-1)
def _add_rle(mask, strings: list, size: cython.pointer[int32_t]) -> bint:
    if type(mask) is not dict:
        return False
    counts, sides = mask.get("counts"), mask.get("size")
    if (type(sides) is not list and type(sides) is not tuple) or len(sides) != 2:
        return False
    i: Py_ssize_t
    for i in range(2):
        if type(sides[i]) is not int or not 0 <= sides[i] <= SIDE_LIMIT:
            return False
        size[i] = sides[i]
    if type(counts) is not bytes and not (type(counts) is str and counts.isascii()):
        return False
    strings.append(counts)
    return True


@cfunc
@exceptval(-1)
def _add_polygons(
    mask,
    points: bytearray,
    span: cython.pointer[int64_t],
    size: cython.pointer[int32_t],
    may_be_pixels: bint,
) -> bint:
    if type(mask) is not list:
        return False
    used: Py_ssize_t = len(points)
    plain: bint = True
    may_be_pixels &= len(mask) > 1
    i: Py_ssize_t
    for polygon in mask:
        if type(polygon) is not list or len(polygon) % 2:
            plain = False
            break
        count: Py_ssize_t = len(polygon)
        out: cython.p_double = cast(cython.p_double, _room(points, 8 * count + POINT_BYTES))
        out[count] = out[count + 1] = NAN
        for i in range(count):
            out[i] = _number(cast(list, polygon)[i])
            plain &= not isnan(out[i])
            may_be_pixels &= out[i] == 0 or out[i] == 1
    if may_be_pixels or not plain:
        PyByteArray_Resize(points, used)
        return False
    span[0], span[1], size[0], size[1] = used // POINT_BYTES, len(points) // POINT_BYTES, -1, -1
    return True


@cfunc
def _number(value) -> double:
    """NaN unless it is a float, or an int that fits one."""
    if type(value) is float:
        return value
    try:
        return value if type(value) is int else NAN
    except OverflowError:
        return NAN
