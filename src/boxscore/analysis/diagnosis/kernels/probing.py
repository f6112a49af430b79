"""Picks confident detections, and finds the object that each lies nearest to. Boxes are xywh."""

import numpy as np
from cython import Py_ssize_t, declare, double, nogil
from cython.cimports.boxscore.support.kernels.intrinsics import Bytes, Doubles, Ints, Matrix
from cython.cimports.libc.math import fabs
from cython.cimports.libc.stdint import int32_t

# Between objects with the same box, this little makes the detection's own class the nearer.
OTHER_CLASS = declare(double, 1e-9)
# From this misfit on, a detection has nothing to do with an object.
UNRELATED = declare(double, 2.0)
# So that a few stray boxes cannot pass for a drift.
MOST_SHIFT = declare(double, 0.1)


def best_rows(
    scores: Doubles, rank: Ints, label: Ints, chosen: Bytes, cap: int32_t, count: Py_ssize_t, step
):
    """Of every `step`th row, the `count` best that are under the cap and of a chosen class."""
    result = np.empty(count + 1, np.int32)
    best: int32_t[::1] = result
    stride: Py_ssize_t = step
    kept: Py_ssize_t = 0
    row: Py_ssize_t = 0
    place: Py_ssize_t
    with nogil:
        while row < scores.shape[0] and count > 0:
            if chosen[label[row]] and rank[row] < cap:
                place = kept
                while place > 0 and scores[best[place - 1]] < scores[row]:
                    best[place] = best[place - 1]
                    place -= 1
                best[place] = row
                kept = min(kept + 1, count)
            row += stride
    return result[:kept]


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
