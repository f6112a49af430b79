"""Counts objects, and one lane's outcomes, per class."""

import cython
from cython import Py_ssize_t, bint, double, nogil
from cython.cimports.boxscore.support.kernels.intrinsics import Bytes, Doubles, Ints
from cython.cimports.libc.stdint import int32_t, int64_t, uint64_t


def tally_objects(label: Ints, counted: Bytes, counts: int64_t[::1]):
    """Add each counted object to its class."""
    row: Py_ssize_t
    with nogil:
        for row in range(label.shape[0]):
            counts[label[row]] += counted[row]


def tally_outcomes(
    label: Ints,
    score: Doubles,
    rank: Ints,
    outcomes: cython.const[uint64_t][:, ::1],
    bit: cython.int,
    cap: int32_t,
    unscored: int32_t,
    cutoff: double,
    counts: int64_t[:, ::1],
):
    """Add to the three rows of `counts`: detections, hits and false alarms."""
    row: Py_ssize_t
    with nogil:
        for row in range(label.shape[0]):
            admitted: bint = (rank[row] < cap) & (score[row] >= cutoff)
            hit: uint64_t = outcomes[row, 0] >> bit
            ignored: uint64_t = outcomes[row, 1] >> bit
            counts[0, label[row]] += rank[row] != unscored
            counts[1, label[row]] += admitted & hit
            counts[2, label[row]] += admitted & ~(hit | ignored)
