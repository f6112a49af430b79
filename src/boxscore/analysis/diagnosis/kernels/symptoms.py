"""The gate's small sums. In NumPy, their overhead would show on a call with ten images."""

import cython
import numpy as np
from cython import Py_ssize_t, declare, double, uchar
from cython.cimports.boxscore.support.kernels.intrinsics import Ints, Matrix
from cython.cimports.libc.math import fabs
from cython.cimports.libc.stdint import int64_t, uint64_t

# So that a few stray boxes cannot pass for a drift.
MOST_SHIFT = declare(double, 0.1)


def count_outcomes(outcomes: cython.const[uint64_t][:, ::1], rows: Ints, bit: cython.int) -> tuple:
    """How many of the rows are hits in one lane, and how many are ignored."""
    hits: Py_ssize_t = 0
    ignored: Py_ssize_t = 0
    i: Py_ssize_t
    for i in range(rows.shape[0]):
        hits += (outcomes[rows[i], 0] >> bit) & 1
        ignored += (outcomes[rows[i], 1] >> bit) & 1
    return hits, ignored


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
    """How many detections have an object, their mean offset from it, and that offset's share of
    their mean distance. Offsets are of centres, in the object's sides, along the worse axis."""
    count: Py_ssize_t = 0
    offset = declare(double[2], [0.0, 0.0])
    distance = declare(double[2], [0.0, 0.0])
    i: Py_ssize_t
    axis: Py_ssize_t
    for i in range(boxes.shape[0]):
        if nearest[i] >= 0:
            count += 1
            for axis in range(2):
                side: double = targets[nearest[i], axis + 2]
                near: double = boxes[i, axis] - targets[nearest[i], axis]
                shift: double = (near + (boxes[i, axis + 2] - side) / 2) / side
                shift = min(max(shift, -MOST_SHIFT), MOST_SHIFT)
                offset[axis] += shift
                distance[axis] += fabs(shift)
    axis = fabs(offset[1]) > fabs(offset[0])
    worse: double = fabs(offset[axis])
    return (count, worse / count, worse / distance[axis]) if worse > 0 else (count, 0.0, 0.0)
