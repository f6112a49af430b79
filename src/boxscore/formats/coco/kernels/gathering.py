# cython: boundscheck=True
"""Reads columns out of records that are already Python objects. These loops need the GIL.

They check their indexing, since reading a value can run code that shortens a list.
"""

import cython
import numpy as np
from cython import Py_ssize_t, address, bint, cast, cfunc, double, exceptval, p_double
from cython.cimports.libc.math import NAN
from cython.cimports.libc.stdint import int32_t, int64_t


def gather_ids(records, key: str):
    """An int64 array where every id is a plain int that fits, else a list of the ids."""
    column = np.empty(len(records), np.int64)
    ids: int64_t[::1] = column
    row: Py_ssize_t
    for row in range(ids.shape[0]):
        value = records[row][key]
        if type(value) is not int:
            return [record[key] for record in records]
        try:
            ids[row] = value
        except OverflowError:
            return [record[key] for record in records]
    return column


def gather_numbers(records, key: str, width: Py_ssize_t, required: bint):
    """[N] or [N, width] float64. It raises if a value is not a number, or `width` of them."""
    column = np.empty((len(records), width))
    numbers: double[:, ::1] = column
    row: Py_ssize_t
    for row in range(numbers.shape[0]):
        record = records[row]
        value = record[key] if required or key in record else None
        if width == 1:
            numbers[row, 0] = NAN if value is None and not required else value
            continue
        if not isinstance(value, (list, tuple, np.ndarray)) or len(value) != width:
            raise TypeError(key)
        _copy_numbers(value, width, address(numbers[row, 0]))
    return column[:, 0] if width == 1 else column


def gather_lists(records, key: str, required: bint) -> tuple:
    """`(numbers, lengths)` of flat lists, or of such a list within one, as a lone polygon is.
    It raises for any other value."""
    length_array = np.empty(len(records), np.int32)
    lengths: int32_t[::1] = length_array
    lists: list = []
    total: Py_ssize_t = 0
    row: Py_ssize_t
    for row in range(lengths.shape[0]):
        value = records[row][key] if required else records[row].get(key, ())
        if type(value) is list and len(value) == 1 and type(value[0]) is list:
            value = value[0]
        if type(value) is not list and type(value) is not tuple:
            raise TypeError(key)
        lists.append(value)
        lengths[row] = len(value)
        total += lengths[row]
    number_array = np.empty(total + 1)
    numbers: double[::1] = number_array
    total = 0
    for row in range(lengths.shape[0]):
        _copy_numbers(lists[row], lengths[row], address(numbers[total]))
        total += lengths[row]
    return number_array[:total], length_array


@cfunc
@exceptval(-1)
def _copy_numbers(values, count: Py_ssize_t, out: p_double) -> cython.int:
    i: Py_ssize_t
    if type(values) is list:  # Told so, Cython reads the items directly.
        for i in range(count):
            out[i] = cast(list, values)[i]
    else:
        for i in range(count):
            out[i] = values[i]
    return 0
