"""Looks up what a federated dataset says about each detection's class on its image."""

import cython
import numpy as np
from cython import Py_ssize_t, nogil
from cython.cimports.boxscore.support.kernels.intrinsics import Bytes, Ints


def look_up_verdicts(
    label_starts: Ints,
    label_class: Ints,
    label_verdict: Bytes,
    detection_starts: Ints,
    detections: Ints,
    detection_class: Ints,
    classes: Py_ssize_t,
    verdicts: cython.uchar[::1],
):
    """Give each detection the highest verdict that its image has for its class, or 0.

    Labels, and the rows in `detections`, are grouped by image, over the same run of images.
    """
    of_class: cython.uchar[::1] = np.zeros(classes, np.uint8)
    image: Py_ssize_t
    i: Py_ssize_t
    with nogil:
        for image in range(label_starts.shape[0] - 1):
            for i in range(label_starts[image], label_starts[image + 1]):
                of_class[label_class[i]] = max(of_class[label_class[i]], label_verdict[i])
            for i in range(detection_starts[image], detection_starts[image + 1]):
                verdicts[detections[i]] = of_class[detection_class[detections[i]]]
            for i in range(label_starts[image], label_starts[image + 1]):
                of_class[label_class[i]] = 0
