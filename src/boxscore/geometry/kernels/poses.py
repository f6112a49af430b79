"""Object keypoint similarity, in pycocotools' order of operations."""

import cython
import numpy as np
from cython import Py_ssize_t, address, cfunc, declare, double, exceptval, nogil
from cython.cimports.boxscore.support.kernels.intrinsics import Doubles, Ints, Matrix
from cython.cimports.libc.math import exp

Points = cython.typedef(cython.const[double][:, :, ::1])
Numbers = cython.typedef(cython.pointer[cython.const[double]])

AREA_EPSILON = declare(double, 2.0**-52)
# Leaves room for rounding, so that no pair is ruled out in error.
MARGIN = declare(double, 1 - 1e-9)
# exp(-e) never exceeds the greater of 1 - CHORD_SLOPE * e and CHORD_END, which is far cheaper.
CHORD_SLOPE = declare(double, 0.43)
CHORD_END = declare(double, 0.14)
# The shape of NumPy's pairwise sum.
LANES = declare(Py_ssize_t, 8)
BLOCK = declare(Py_ssize_t, 128)


@cfunc
@nogil
@exceptval(check=False)
def _sum(terms: cython.p_double, count: Py_ssize_t) -> double:
    """Adds in the order of `np.sum`, and overwrites the terms."""
    if count > BLOCK:
        half: Py_ssize_t = (count // 2) & -LANES
        return _sum(terms, half) + _sum(terms + half, count - half)
    whole: Py_ssize_t = count & -LANES
    total: double = 0
    i: Py_ssize_t
    if whole:
        for i in range(LANES, whole):
            terms[i & (LANES - 1)] += terms[i]
        total = (terms[0] + terms[1]) + (terms[2] + terms[3])
        total += (terms[4] + terms[5]) + (terms[6] + terms[7])
    for i in range(whole, count):
        total += terms[i]
    return total


@cfunc
@nogil
@exceptval(check=False)
def _labelled_errors(
    found: Numbers, true: Numbers, variances: Doubles, out: cython.p_double
) -> Py_ssize_t:
    """Squared distances to the labelled points, over their variances. Returns how many."""
    count: Py_ssize_t = 0
    k: Py_ssize_t
    for k in range(variances.shape[0]):
        dx: double = found[3 * k] - true[3 * k]
        dy: double = found[3 * k + 1] - true[3 * k + 1]
        out[count] = (dx * dx + dy * dy) / variances[k]
        count += true[3 * k + 2] > 0
    return count


@cfunc
@nogil
@exceptval(check=False)
def _outside(value: double, start: double, length: double) -> double:
    return max(0.0, (start - length) - value) + max(0.0, value - (start + length * 2))


@cfunc
@nogil
@exceptval(check=False)
def _region_errors(
    found: Numbers, box: Numbers, variances: Doubles, out: cython.p_double
) -> Py_ssize_t:
    """The same for an object without labelled points: distances to its box, tripled in size."""
    k: Py_ssize_t
    for k in range(variances.shape[0]):
        dx: double = _outside(found[3 * k], box[0], box[2])
        dy: double = _outside(found[3 * k + 1], box[1], box[3])
        out[k] = (dx * dx + dy * dy) / variances[k]
    return variances.shape[0]


@cfunc
@nogil
@exceptval(check=False)
def _similarity(terms: cython.p_double, count: Py_ssize_t, area: double, floor: double) -> double:
    fall: double = CHORD_SLOPE / (area + AREA_EPSILON) / 2
    ceiling: double = 0
    k: Py_ssize_t
    for k in range(count):
        ceiling += max(1 - fall * terms[k], CHORD_END)
    if ceiling < MARGIN * floor * count:
        return 0
    for k in range(count):
        terms[k] = exp(-(terms[k] / (area + AREA_EPSILON) / 2))
    return _sum(terms, count) / count


def similarities(
    found: Points,
    detections: Ints,
    true: Points,
    objects: Ints,
    boxes: Matrix,
    areas: Doubles,
    variances: Doubles,
    floor: double,
):
    """Per pair, its OKS, or possibly 0 where that is below `floor`. Boxes are xywh."""
    result = np.empty(detections.shape[0])
    oks: double[::1] = result
    scratch: double[::1] = np.empty(variances.shape[0])
    terms: cython.p_double = address(scratch[0])
    pair: Py_ssize_t
    with nogil:
        for pair in range(detections.shape[0]):
            pose: Numbers = address(found[detections[pair], 0, 0])
            row: Py_ssize_t = objects[pair]
            count: Py_ssize_t = _labelled_errors(pose, address(true[row, 0, 0]), variances, terms)
            if not count:
                count = _region_errors(pose, address(boxes[row, 0]), variances, terms)
            oks[pair] = _similarity(terms, count, areas[row], floor)
    return result
