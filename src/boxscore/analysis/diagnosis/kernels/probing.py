"""Picks confident detections, and finds the object that each lies nearest to. Boxes are xywh."""

import cython
import numpy as np
from cython import Py_ssize_t, address, declare, double, nogil, sizeof
from cython.cimports.boxscore.support.kernels.intrinsics import Bytes, Doubles, Ints, Matrix
from cython.cimports.libc.math import fabs
from cython.cimports.libc.stdint import int32_t
from cython.cimports.libc.string import memmove

# Between objects with the same box, this little makes the detection's own class the nearer.
OTHER_CLASS = declare(double, 1e-9)
# From this misfit on, a detection has nothing to do with an object.
UNRELATED = declare(double, 2.0)


def best_rows(
    scores: Doubles,
    rank: Ints,
    label: Ints,
    cap: int32_t,
    count: Py_ssize_t,
    step,
    chosen: Bytes = None,
):
    """Of every `step`th row, the `count` best that are under the cap and of a chosen class.

    `chosen` is None for every class.
    """
    result = np.empty(count + 1, np.int32)
    best: int32_t[::1] = result
    any_class: cython.bint = chosen is None
    stride: Py_ssize_t = step
    kept: Py_ssize_t = 0
    row: Py_ssize_t = 0
    place: Py_ssize_t
    end: Py_ssize_t
    with nogil:
        while row < scores.shape[0] and count > 0:
            contends: cython.bint = kept < count or scores[row] > scores[best[kept - 1]]
            if contends and rank[row] < cap and (any_class or chosen[label[row]]):
                place, end = 0, kept
                while place < end:
                    middle: Py_ssize_t = (place + end) // 2
                    worse: cython.bint = scores[best[middle]] < scores[row]
                    place, end = place if worse else middle + 1, middle if worse else end
                first = address(best[place])
                memmove(first + 1, first, (kept - place) * sizeof(int32_t))
                best[place] = row
                kept = min(kept + 1, count)
            row += stride
    return result[:kept]


def unusual_sizes(sizes: Matrix) -> list:
    """The rows that differ from most: in the longer side, in the shorter, and in either. A resize
    that leaves most images alone moves one of these three sets. Empty sets are left out."""
    result = np.empty((3, sizes.shape[0]), np.int32)
    odd: int32_t[:, ::1] = result
    sets = []
    way: Py_ssize_t
    row: Py_ssize_t
    for way in range(3):
        usual: double = 0
        lead: Py_ssize_t = 0
        for row in range(sizes.shape[0]):  # Boyer and Moore's majority vote.
            key: double = _size_key(sizes[row, 0], sizes[row, 1], way)
            usual = usual if lead else key
            lead += 1 if key == usual or not lead else -1
        count: Py_ssize_t = 0
        for row in range(sizes.shape[0]):
            odd[way, count] = row
            count += fabs(_size_key(sizes[row, 0], sizes[row, 1], way) - usual) > 0  # Never NaN.
        if count:
            sets.append(result[way, :count])
    return sets


@cython.cfunc
@cython.exceptval(check=False)
def _size_key(width: double, height: double, way: Py_ssize_t) -> double:
    if way == 2:
        return width + 1e6 * height
    return max(width, height) if way == 0 else min(width, height)


def nearest_objects(detections: tuple, objects: tuple):
    """Per detection, the nearest object in its image and the misfit, or -1 and UNRELATED.

    Misfit adds up how far the four edges are apart, in the object's widths and heights. Near 0
    it is about 1 - IoU, and unlike IoU it keeps rising once boxes no longer meet.

    Args:
        detections: Their boxes, images and classes.
        objects: Their boxes and classes, their rows grouped by image, and each image's start.
    """
    boxes: Matrix = detections[0]
    image: Ints = detections[1]
    label: Ints = detections[2]
    targets: Matrix = objects[0]
    target_label: Ints = objects[1]
    rows: Ints = objects[2]
    starts: Ints = objects[3]
    found = np.empty(boxes.shape[0], np.int32), np.empty(boxes.shape[0])
    nearest: int32_t[::1] = found[0]
    misfits: double[::1] = found[1]
    i: Py_ssize_t
    j: Py_ssize_t
    axis: Py_ssize_t
    with nogil:
        for i in range(boxes.shape[0]):
            nearest[i], misfits[i] = -1, UNRELATED
            for j in range(starts[image[i]], starts[image[i] + 1]):
                row: int32_t = rows[j]
                misfit: double = OTHER_CLASS * (label[i] != target_label[row])
                for axis in range(2):
                    side: double = targets[row, axis + 2]
                    near: double = boxes[i, axis] - targets[row, axis]
                    apart: double = fabs(near) + fabs(near + boxes[i, axis + 2] - side)
                    if not apart < side * (misfits[i] - misfit):
                        break
                    misfit += apart / side
                else:
                    nearest[i], misfits[i] = row, misfit
    return found
