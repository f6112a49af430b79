"""Reads the values whose length varies: lists of numbers, polygons and RLEs.

The scanner has checked that each span is valid JSON. A reader returns NULL at anything unusual.
"""

import cython
import numpy as np
from cython import (
    NULL,
    Py_ssize_t,
    address,
    cast,
    cfunc,
    declare,
    double,
    exceptval,
    nogil,
    pointer,
)
from cython.cimports.boxscore.formats.coco.kernels.numbers import read_number
from cython.cimports.boxscore.formats.coco.kernels.tokens import skip_space
from cython.cimports.boxscore.support.kernels.intrinsics import Bytes, Spans, Text
from cython.cimports.boxscore.tables.masks.kernels.runs import write_run
from cython.cimports.libc.math import NAN, floor, isnan
from cython.cimports.libc.stdint import int32_t, int64_t
from cython.cimports.libc.string import memchr, memcmp, memcpy

from boxscore.tables.masks.kernels.runs import MAX_SIDE

# Where the next numbers and the next characters go.
Output = cython.struct(numbers=cython.p_double, text=cython.p_uchar)

NOT_NUMBERS = -1  # In place of a list's length.

NO_LENGTH = declare(int32_t, NOT_NUMBERS)
SIDE_LIMIT = declare(double, MAX_SIDE)
# A count takes at least 2 bytes of JSON, and at most 8 characters of an RLE string.
STRING_GROWTH = declare(Py_ssize_t, 4)


@cfunc
@nogil
@exceptval(check=False)
def _next_item(at: Text) -> Text:
    """From the end of an item to the next one, or to the closing bracket."""
    if at[0] <= ord(" "):
        at = skip_space(at)
    if at[0] != ord(","):
        return at
    # Branches, unlike arithmetic on the position, let the next number start without waiting.
    if at[1] > ord(" "):
        return at + 1
    return at + 2 if at[1] == ord(" ") and at[2] > ord(" ") else skip_space(at + 1)


@cfunc
@nogil
@exceptval(check=False)
def _read_flat(at: Text, out: pointer[Output]) -> Text:
    if at[0] != ord("["):
        return NULL
    numbers: cython.p_double = out.numbers
    at = _next_item(at + 1)
    while at[0] != ord("]"):
        at = read_number(at, numbers)
        if at == NULL:
            return NULL
        numbers += 1
        at = _next_item(at)
    out.numbers = numbers
    return at + 1


@cfunc
@nogil
@exceptval(check=False)
def _read_nested(at: Text, out: pointer[Output], as_polygons: cython.bint) -> Text:
    """A list of lists. Polygons must hold pairs, and each is ended by a pair of NaN."""
    if at[0] != ord("["):
        return NULL
    at = _next_item(at + 1)
    while at[0] != ord("]"):
        start: cython.p_double = out.numbers
        at = _read_flat(at, out)
        if at == NULL or (as_polygons and (out.numbers - start) % 2):
            return NULL
        if as_polygons:
            out.numbers[0] = out.numbers[1] = NAN
            out.numbers += 2
        at = _next_item(at)
    return at + 1


@cfunc
@exceptval(check=False)
def _total_length(spans: Spans) -> Py_ssize_t:
    total: Py_ssize_t = 0
    row: Py_ssize_t
    for row in range(spans.shape[0]):
        total += spans[row, 1]
    return total


def read_lists(text: Bytes, spans: Spans) -> tuple:
    """`(numbers, lengths)` of lists, or of lists of lists, flattened. Null has the length 0."""
    number_array = np.empty(_total_length(spans) // 2 + 1)
    length_array = np.zeros(spans.shape[0], np.int32)
    numbers: double[::1] = number_array
    lengths: int32_t[::1] = length_array
    out: Output = Output(address(numbers[0]), NULL)
    row: Py_ssize_t
    with nogil:
        for row in range(spans.shape[0]):
            at: Text = address(text[spans[row, 0]])
            start: cython.p_double = out.numbers
            if not spans[row, 1] or at[0] == ord("n"):
                continue
            if _read_flat(at, address(out)) or _read_nested(at, address(out), False):
                lengths[row] = out.numbers - start
            else:
                lengths[row], out.numbers = NO_LENGTH, start
    return number_array[: out.numbers - address(numbers[0])], length_array


@cfunc
@nogil
@exceptval(check=False)
def _copy_string(at: Text, end: Text, out: pointer[Output]) -> Text:
    """The only escape that an RLE needs is the backslash's own."""
    at += 1
    close: Text = cast(Text, memchr(at, ord('"'), end - at))
    while True:
        escape: Text = cast(Text, memchr(at, ord("\\"), close - at))
        length: Py_ssize_t = close - at if escape == NULL else escape + 1 - at
        memcpy(out.text, at, length)
        out.text += length
        if escape == NULL:
            return close + 1
        if escape[1] != ord("\\"):
            return NULL
        at = escape + 2


@cfunc
@nogil
@exceptval(check=False)
def _is_whole(value: double, limit: double) -> cython.bint:
    return 0 <= value <= limit and value == floor(value)


@cfunc
@nogil
@exceptval(check=False)
def _compress_counts(at: Text, out: pointer[Output]) -> Text:
    counts: cython.p_double = out.numbers
    at = _read_flat(at, out)
    i: Py_ssize_t
    for i in range(out.numbers - counts):
        if not _is_whole(counts[i], SIDE_LIMIT * SIDE_LIMIT):
            return NULL
        out.text = write_run(out.text, cast(int64_t, counts[i] - (counts[i - 2] if i > 2 else 0)))
    out.numbers = counts
    return at


@cfunc
@nogil
@exceptval(check=False)
def _read_size(at: Text, out: pointer[Output], size: pointer[int32_t]) -> Text:
    sides: cython.p_double = out.numbers
    at = _read_flat(at, out)
    if out.numbers - sides != 2:
        return NULL
    if not (_is_whole(sides[0], SIDE_LIMIT) and _is_whole(sides[1], SIDE_LIMIT)):
        return NULL
    size[0], size[1], out.numbers = cast(int32_t, sides[0]), cast(int32_t, sides[1]), sides
    return at


@cfunc
@nogil
@exceptval(check=False)
def _value_of(key: cython.p_const_char, length: Py_ssize_t, at: Text) -> Text:
    """Where the value starts, if `key` is next."""
    return NULL if memcmp(at, key, length) else skip_space(skip_space(at + length) + 1)


@cfunc
@nogil
@exceptval(check=False)
def _read_rle(at: Text, end: Text, out: pointer[Output], size: pointer[int32_t]) -> Text:
    has_counts: cython.bint = False
    at = _next_item(at + 1)
    while at[0] != ord("}"):
        value: Text = _value_of(b'"size"', 6, at)
        if value != NULL:
            at = _read_size(value, out, size)
        else:
            value = _value_of(b'"counts"', 8, at)
            if value == NULL or has_counts:
                return NULL
            has_counts = True
            if value[0] == ord('"'):
                at = _copy_string(value, end, out)
            else:
                at = _compress_counts(value, out)
        if at == NULL:
            return NULL
        at = _next_item(at)
    return at + 1 if has_counts and size[0] >= 0 else NULL


@cfunc
@nogil
@exceptval(check=False)
def _read_polygons(at: Text, out: pointer[Output]) -> Text:
    """Lists of nothing but 0 and 1 are unusual, since they may be lines of pixels."""
    numbers: cython.p_double = out.numbers
    at = _read_nested(at, out, True)
    i: Py_ssize_t
    for i in range(out.numbers - numbers):
        if numbers[i] != 0 and numbers[i] != 1 and not isnan(numbers[i]):
            return at
    return at if out.numbers == numbers else NULL


def read_masks(text: Bytes, spans: Spans) -> tuple:
    """The text, points, spans and sizes of a `Masks`, and the rows left empty as unusual."""
    room = _total_length(spans) + 2
    string_array = np.empty(STRING_GROWTH * room, np.uint8)
    number_array = np.empty(2 * room // len("[],") + 2)  # Empty polygons are the densest case.
    span_array = np.zeros((spans.shape[0], 2), np.int64)
    size_array = np.full((spans.shape[0], 2), -1, np.int32)
    strings: cython.uchar[::1] = string_array
    numbers: double[::1] = number_array
    written: int64_t[:, ::1] = span_array
    sizes: int32_t[:, ::1] = size_array
    unusual: cython.uchar[::1] = np.zeros(spans.shape[0], np.uint8)
    first: Output = Output(address(numbers[0]), address(strings[0]))
    out: Output = first
    row: Py_ssize_t
    with nogil:
        for row in range(spans.shape[0]):
            at: Text = address(text[spans[row, 0]])
            end: Text = at + spans[row, 1]
            start: Output = out
            if at[0] == ord("{") and _read_rle(at, end, address(out), address(sizes[row, 0])):
                written[row, 0], written[row, 1] = start.text - first.text, out.text - first.text
            elif _read_polygons(at, address(out)):
                written[row, 0] = (start.numbers - first.numbers) // 2
                written[row, 1] = (out.numbers - first.numbers) // 2
            else:
                out, unusual[row], sizes[row, 0], sizes[row, 1] = start, True, -1, -1
    points = number_array[: out.numbers - first.numbers].reshape(-1, 2)
    packed = string_array[: out.text - first.text], points, span_array, size_array
    return packed, np.flatnonzero(unusual)
