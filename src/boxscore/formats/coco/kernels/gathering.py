# cython: boundscheck=True
"""Reads columns out of records that are already Python objects. These loops need the GIL.

They check their indexing, since reading a value can run code that shortens a list.
"""

import numpy as np
from cython import Py_ssize_t, bint, double
from cython.cimports.libc.math import NAN
from cython.cimports.libc.stdint import int64_t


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
    i: Py_ssize_t
    for row in range(numbers.shape[0]):
        record = records[row]
        value = record[key] if required or key in record else None
        if width == 1:
            numbers[row, 0] = NAN if value is None and not required else value
            continue
        if not isinstance(value, (list, tuple, np.ndarray)) or len(value) != width:
            raise TypeError(key)
        for i in range(width):
            numbers[row, i] = value[i]
    return column[:, 0] if width == 1 else column
