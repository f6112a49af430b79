"""Keeps each detection's most similar object of its own class, and of another."""

from cython import Py_ssize_t, double, nogil
from cython.cimports.boxscore.support.kernels.intrinsics import Doubles, Ints
from cython.cimports.libc.stdint import int32_t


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
