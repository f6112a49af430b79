"""The precision at each hit, judged without the hit's own group of images."""

import numpy as np
from cython import Py_ssize_t, double, nogil
from cython.cimports.boxscore.support.kernels.intrinsics import Bytes, Ints
from cython.cimports.libc.stdint import int32_t


def add_held_out_precisions(
    starts: Ints, hit: Bytes, alarm: Bytes, group: Ints, groups: Py_ssize_t, totals: double[::1]
):
    """Add to each class's total, for each hit, the precision of other groups' detections above it.

    Class `k` has the ranked rows `starts[k]:starts[k + 1]`. A hit with no such detection above it
    takes the precision of a pair: itself, and the first detection from another group.
    """
    group_hits: int32_t[::1] = np.zeros(groups, np.int32)
    group_seen: int32_t[::1] = np.zeros(groups, np.int32)
    label: Py_ssize_t
    row: Py_ssize_t
    with nogil:
        for label in range(starts.shape[0] - 1):
            hits: int32_t = 0
            seen: int32_t = 0
            unpaired: double = 0
            for row in range(starts[label], starts[label + 1]):
                own: int32_t = group[row]
                others: double = seen - group_seen[own]
                if others and unpaired and (hit[row] or alarm[row]):
                    totals[label] += unpaired * (1 + hit[row]) / 2
                    unpaired = 0
                if hit[row] and others:
                    totals[label] += (hits - group_hits[own]) / others
                elif hit[row]:
                    unpaired += 1
                hits += hit[row]
                seen += hit[row] | alarm[row]
                group_hits[own] += hit[row]
                group_seen[own] += hit[row] | alarm[row]
            totals[label] += unpaired
            for row in range(starts[label], starts[label + 1]):
                group_hits[group[row]] = group_seen[group[row]] = 0
