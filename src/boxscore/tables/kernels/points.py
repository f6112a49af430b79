"""Passes over rows of points."""

import cython
import numpy as np
from cython import Py_ssize_t, bint, double, nogil
from cython.cimports.boxscore.support.kernels.intrinsics import Matrix
from cython.cimports.libc.math import INFINITY, cos, sin
from cython.cimports.libc.stdint import int64_t

Points = cython.typedef(cython.const[double][:, :, ::1])
Pairs = cython.typedef(cython.const[double][:, :])


def fill_extents(points: Points, labelled_only: bint, boxes: double[:, ::1]) -> None:
    """Write xywh, but not for a row without points. A labelled point's third number is above 0."""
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


def unlabelled(points: Points) -> np.ndarray:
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


def fill_corners(boxes: Matrix, corners: double[:, :, ::1]) -> None:
    """Write the corners of rectangles given by their centre, size and angle."""
    row: Py_ssize_t
    i: Py_ssize_t
    with nogil:
        for row in range(boxes.shape[0]):
            cosine: double = cos(boxes[row, 4])
            sine: double = sin(boxes[row, 4])
            for i in range(4):
                along: double = boxes[row, 2] * (0.5 if i == 1 or i == 2 else -0.5)
                across: double = boxes[row, 3] * (0.5 if i >= 2 else -0.5)
                corners[row, i, 0] = boxes[row, 0] + (along * cosine - across * sine)
                corners[row, i, 1] = boxes[row, 1] + (along * sine + across * cosine)


def moved_runs(
    points: Matrix, spans: cython.const[int64_t][:, ::1], scale: Pairs, shift: Pairs
) -> np.ndarray:
    """Each row's run of points as `point * scale + shift`, end to end. Only x and y change."""
    result = np.empty((np.diff(spans).sum(), points.shape[1]))
    moved: double[:, ::1] = result
    count: Py_ssize_t = 0
    row: Py_ssize_t
    i: Py_ssize_t
    extra: Py_ssize_t
    with nogil:
        for row in range(spans.shape[0]):
            for i in range(spans[row, 0], spans[row, 1]):
                moved[count, 0] = points[i, 0] * scale[row, 0] + shift[row, 0]
                moved[count, 1] = points[i, 1] * scale[row, 1] + shift[row, 1]
                for extra in range(2, points.shape[1]):
                    moved[count, extra] = points[i, extra]
                count += 1
    return result
