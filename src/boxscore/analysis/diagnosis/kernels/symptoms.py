"""The gate's small sums. In NumPy, their overhead would show on a call with ten images."""

import cython
import numpy as np
from cython import Py_ssize_t, declare, double, uchar
from cython.cimports.boxscore.support.kernels.intrinsics import Ints, Matrix
from cython.cimports.libc.math import fabs, sqrt
from cython.cimports.libc.stdint import int64_t, uint64_t

# So that a few stray boxes cannot pass for a drift.
MOST_SHIFT = declare(double, 0.1)
MOST_LEVER = declare(double, 4)


def count_outcomes(outcomes: cython.const[uint64_t][:, ::1], rows: Ints, bit: cython.int) -> tuple:
    """How many of the rows are hits in one lane, and how many are hits or false alarms."""
    hits: Py_ssize_t = 0
    ignored: Py_ssize_t = 0
    i: Py_ssize_t
    for i in range(rows.shape[0]):
        hits += (outcomes[rows[i], 0] >> bit) & 1
        ignored += (outcomes[rows[i], 1] >> bit) & 1
    return hits, rows.shape[0] - ignored


def failing_classes(totals, threshold: Py_ssize_t, count: Py_ssize_t, share: double) -> tuple:
    """Per class, whether its AP is undefined or at most `share` of the mean, and the number of
    objects in those classes."""
    samples: cython.const[double][:, :, :] = totals.samples
    classes: Ints = totals.classes
    objects: cython.const[int64_t][:] = totals.objects
    result = np.empty(count, np.uint8)
    failing: uchar[::1] = result
    failing[:] = True
    total: double = 0
    failed: int64_t = 0
    row: Py_ssize_t
    for row in range(classes.shape[0]):
        total += _height(samples, row, threshold)
    for row in range(classes.shape[0]):
        failing[classes[row]] = _height(samples, row, threshold) * classes.shape[0] <= share * total
        failed += failing[classes[row]] * objects[row]
    return result, failed


@cython.cfunc
@cython.exceptval(check=False)
def _height(
    samples: cython.const[double][:, :, :], row: Py_ssize_t, threshold: Py_ssize_t
) -> double:
    height: double = 0
    i: Py_ssize_t
    for i in range(samples.shape[2]):
        height += samples[row, threshold, i]
    return height


def drift(boxes: Matrix, targets: Matrix, nearest: Ints) -> tuple:
    """How many detections have an object, their mean shift from it, and that shift's share of
    their mean distance, along the worse axis."""
    count: Py_ssize_t = 0
    offset = declare(double[2], [0.0, 0.0])
    distance = declare(double[2], [0.0, 0.0])
    i: Py_ssize_t
    axis: Py_ssize_t
    for i in range(nearest.shape[0]):
        if nearest[i] >= 0:
            count += 1
            for axis in range(2):
                shift: double = _shift(boxes, i, targets, nearest[i], axis)
                offset[axis] += shift
                distance[axis] += fabs(shift)
    axis = fabs(offset[1]) > fabs(offset[0])
    worse: double = fabs(offset[axis])
    return (count, worse / count, worse / distance[axis]) if worse > 0 else (count, 0.0, 0.0)


def zoom(boxes: Matrix, targets: Matrix, nearest: Ints, among: Ints) -> tuple:
    """The mean shift of some detections to or from the origin, and how many standard errors that
    is. A wrong scale moves an object by more of its sides the further out it lies."""
    count: Py_ssize_t = 0
    offset: double = 0
    weighted: double = 0
    squares: double = 0
    i: Py_ssize_t
    axis: Py_ssize_t
    for i in among:
        if nearest[i] >= 0:
            for axis in range(2):
                shift: double = _shift(boxes, i, targets, nearest[i], axis)
                lever: double = targets[nearest[i], axis] / targets[nearest[i], axis + 2] + 0.5
                term: double = shift * min(lever, MOST_LEVER)
                count += 1
                offset += shift
                weighted += term
                squares += term * term
    return (fabs(offset) / count, fabs(weighted) / sqrt(squares)) if squares > 0 else (0.0, 0.0)


@cython.cfunc
@cython.exceptval(check=False)
def _shift(
    boxes: Matrix, row: Py_ssize_t, targets: Matrix, target: Py_ssize_t, axis: Py_ssize_t
) -> double:
    """From an object's centre to a detection's, in the object's sides."""
    side: double = targets[target, axis + 2]
    apart: double = boxes[row, axis] - targets[target, axis] + (boxes[row, axis + 2] - side) / 2
    return min(max(apart / side, -MOST_SHIFT), MOST_SHIFT)
