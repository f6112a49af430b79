"""Passes over a column of 32-bit codes. NumPy would first copy it to 64 bits."""

import numpy as np
from cython import Py_ssize_t, nogil, uchar
from cython.cimports.boxscore.support.kernels.intrinsics import Ints
from cython.cimports.libc.stdint import int32_t


def translate(codes: Ints, new_code: Ints):
    """`new_code[codes]`."""
    result = np.empty(codes.shape[0], np.int32)
    translated: int32_t[::1] = result
    row: Py_ssize_t
    with nogil:
        for row in range(codes.shape[0]):
            translated[row] = new_code[codes[row]]
    return result


def occurring(codes: Ints, count: Py_ssize_t):
    """Whether each code below `count` occurs."""
    result = np.zeros(count, np.uint8)
    occurs: uchar[::1] = result
    row: Py_ssize_t
    with nogil:
        for row in range(codes.shape[0]):
            occurs[codes[row]] = True
    return result.view(np.bool_)
