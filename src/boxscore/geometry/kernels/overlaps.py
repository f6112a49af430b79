"""What masks and quadrilaterals share: IoU from areas, and a bound on it. Also masks' overlap."""

import cython
import numpy as np
from cython import Py_ssize_t, address, bint, cfunc, declare, double, exceptval, nogil, pointer
from cython.cimports.boxscore.support.kernels.intrinsics import Bytes, Doubles, Ints, Matrix
from cython.cimports.libc.stdint import int32_t, int64_t

Longs = cython.typedef(cython.const[int64_t][::1])

# Leaves room for rounding, so that no pair is ruled out in error.
MARGIN = declare(double, 1 - 1e-6)


@cfunc
@nogil
@exceptval(check=False)
def overlap_ratio(shared: double, own: double, other: double, is_region: bint) -> double:
    """The shared area over the union, or over `own` where the other shape is a region."""
    shared = min(shared, own, other)  # Rounding must not take it past 1.
    return shared / (own if is_region else own + other - shared) if shared > 0 else 0.0


def overlap_ratios(shared: Doubles, own: Doubles, other: Doubles, regions: Bytes) -> np.ndarray:
    """The same for each pair."""
    result = np.empty(shared.shape[0])
    ratios: double[::1] = result
    pair: Py_ssize_t
    with nogil:
        for pair in range(shared.shape[0]):
            ratios[pair] = overlap_ratio(shared[pair], own[pair], other[pair], regions[pair])
    return result


def promising_pairs(pairs, detection_side, object_side, regions: Bytes, floor: double) -> tuple:
    """The `(detections, objects)` that could reach `floor`, given each side's xywh boxes and areas.

    Two shapes share no more than their boxes do, and no more than the smaller one's area.
    """
    detections: Ints = pairs[0]
    objects: Ints = pairs[1]
    a: Matrix = detection_side[0]
    a_areas: Doubles = detection_side[1]
    b: Matrix = object_side[0]
    b_areas: Doubles = object_side[1]
    result = np.empty((2, detections.shape[0]), np.int32)
    kept: int32_t[:, ::1] = result
    count: Py_ssize_t = 0
    pair: Py_ssize_t
    with nogil:
        for pair in range(detections.shape[0]):
            i: int32_t = detections[pair]
            j: int32_t = objects[pair]
            width: double = min(a[i, 0] + a[i, 2], b[j, 0] + b[j, 2]) - max(a[i, 0], b[j, 0])
            height: double = min(a[i, 1] + a[i, 3], b[j, 1] + b[j, 3]) - max(a[i, 1], b[j, 1])
            shared: double = max(width, 0.0) * max(height, 0.0)
            kept[0, count], kept[1, count] = i, j
            count += overlap_ratio(shared, a_areas[i], b_areas[j], regions[j]) >= MARGIN * floor
    return result[0, :count], result[1, :count]


def shared_pixels(a_side, b_side) -> np.ndarray:
    """Per pair, the pixels in both masks. Each side is `(edges, starts, each pair's mask)`."""
    a_edges: Longs = a_side[0]
    a_starts: Longs = a_side[1]
    a_masks: Ints = a_side[2]
    b_edges: Longs = b_side[0]
    b_starts: Longs = b_side[1]
    b_masks: Ints = b_side[2]
    result = np.zeros(a_masks.shape[0])
    shared: double[::1] = result
    pair: Py_ssize_t
    with nogil:
        for pair in range(a_masks.shape[0]):
            a: int64_t = a_starts[a_masks[pair]]
            b: int64_t = b_starts[b_masks[pair]]
            a_count: int64_t = a_starts[a_masks[pair] + 1] - a
            b_count: int64_t = b_starts[b_masks[pair] + 1] - b
            if a_count and b_count:
                shared[pair] = shared_length(
                    address(a_edges[a]), a_count, address(b_edges[b]), b_count
                )
    return result


@cfunc
@nogil
@exceptval(check=False)
def shared_length(
    a: pointer[cython.const[int64_t]],
    a_count: int64_t,
    b: pointer[cython.const[int64_t]],
    b_count: int64_t,
) -> int64_t:
    """The pixels in both of two masks, from their edges."""
    total: int64_t = 0
    i: int64_t
    j: int64_t = 0
    for i in range(0, a_count, 2):
        while j < b_count and b[j + 1] <= a[i]:
            j += 2
        # Usually there is one run per column on each side, so these branches repeat.
        k: int64_t = j
        while k < b_count and b[k] < a[i + 1]:
            total += min(a[i + 1], b[k + 1]) - max(a[i], b[k])
            k += 2
    return total
