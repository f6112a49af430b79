"""Passes over rows of points."""

import cython
import numpy as np
from cython import Py_ssize_t, bint, double, nogil
from cython.cimports.libc.math import INFINITY


def extents(points: cython.const[double][:, :, ::1], labelled_only: bint):
    """[N, 4] xywh, all zero for a row without points. A labelled point's third number is > 0."""
    result = np.zeros((points.shape[0], 4))
    boxes: double[:, ::1] = result
    row: Py_ssize_t
    i: Py_ssize_t
    with nogil:
        for row in range(points.shape[0]):
            left: double = INFINITY
            top: double = INFINITY
            right: double = -INFINITY
            bottom: double = -INFINITY
            for i in range(points.shape[1]):
                if not labelled_only or points[row, i, 2] > 0:
                    left, right = min(left, points[row, i, 0]), max(right, points[row, i, 0])
                    top, bottom = min(top, points[row, i, 1]), max(bottom, points[row, i, 1])
            if left <= right:
                boxes[row, 0], boxes[row, 1] = left, top
                boxes[row, 2], boxes[row, 3] = right - left, bottom - top
    return result


def unlabelled(points: cython.const[double][:, :, ::1]) -> np.ndarray:
    """Per row, whether no point is labelled."""
    result = np.ones(points.shape[0], np.uint8)
    flags: cython.uchar[::1] = result
    row: Py_ssize_t
    i: Py_ssize_t
    with nogil:
        for row in range(points.shape[0]):
            for i in range(points.shape[1]):
                if points[row, i, 2] > 0:
                    flags[row] = False
                    break
    return result.view(np.bool_)
