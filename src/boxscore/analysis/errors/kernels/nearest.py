"""Picks the detections to measure, and keeps each one's most similar objects."""

import numpy as np
from cython import Py_ssize_t, double, nogil
from cython.cimports.boxscore.support.kernels.intrinsics import Bytes, Doubles, Ints
from cython.cimports.libc.stdint import int32_t


def chosen_rows(chosen: Bytes, image: Ints, chosen_image: Bytes):
    """The rows that are chosen, and on a chosen image."""
    rows_array = np.empty(chosen.shape[0], np.int32)
    rows: int32_t[::1] = rows_array
    count: Py_ssize_t = 0
    row: Py_ssize_t
    with nogil:
        for row in range(chosen.shape[0]):
            rows[count] = row
            count += chosen[row] & chosen_image[image[row]]
    return rows_array[:count]


def keep_nearest(
    detection: Ints,
    target: Ints,
    similarity: Doubles,
    label: Ints,
    object_label: Ints,
    nearest: int32_t[:, ::1],
    overlap: double[:, ::1],
):
    """Update [own class or another, detection] arrays from a batch of pairs."""
    pair: Py_ssize_t
    with nogil:
        for pair in range(detection.shape[0]):
            row: int32_t = detection[pair]
            side: Py_ssize_t = label[row] != object_label[target[pair]]
            if similarity[pair] > overlap[side, row]:
                overlap[side, row] = similarity[pair]
                nearest[side, row] = target[pair]
