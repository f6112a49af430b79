"""Stable sorts of row numbers: by group, and by falling score."""

import cython
import numpy as np
from cython import Py_ssize_t, cfunc, declare, double, exceptval, nogil, pointer, sizeof
from cython.cimports.boxscore.support.kernels.intrinsics import Doubles, Ints, leading_zeros
from cython.cimports.boxscore.support.kernels.sorting import Entry
from cython.cimports.libc.stdint import int32_t, uint64_t
from cython.cimports.libc.string import memcpy, memset

INSERTION_LIMIT = declare(Py_ssize_t, 24)
MOST_BUCKET_BITS = declare(cython.int, 11)  # `_sort_entries` has room for 2**11 buckets.
SIGN_BIT = declare(uint64_t, 1 << 63)


def group_rows(group: Ints, groups: Py_ssize_t, visit: Ints = None):
    """Counting sort. Returns `(rows, starts)`: group `g` has `rows[starts[g]:starts[g + 1]]`.

    Rows keep their order within a group, or follow `visit`, which may also leave rows out.
    """
    in_order: cython.bint = visit is None
    count: Py_ssize_t = group.shape[0] if in_order else visit.shape[0]
    rows_array, starts_array = np.empty(count, np.int32), np.zeros(groups + 2, np.int32)
    rows: int32_t[::1] = rows_array
    starts: int32_t[::1] = starts_array
    i: Py_ssize_t
    row: int32_t
    with nogil:
        for i in range(count):
            starts[group[i if in_order else visit[i]] + 2] += 1
        for i in range(groups):
            starts[i + 2] += starts[i + 1]
        # Entry g + 1 is group g's cursor. It ends where group g + 1 starts.
        for i in range(count):
            row = i if in_order else visit[i]
            rows[starts[group[row] + 1]] = row
            starts[group[row] + 1] += 1
    return rows_array, starts_array[: groups + 1]


def sort_groups(rows: int32_t[::1], starts: Ints, scores: Doubles):
    """Order each run `rows[starts[g]:starts[g + 1]]` by falling score, in place."""
    longest: Py_ssize_t = 1
    g: Py_ssize_t
    for g in range(starts.shape[0] - 1):
        longest = max(longest, starts[g + 1] - starts[g])
    scratch: cython.uchar[::1] = np.empty(2 * longest * sizeof(Entry), np.uint8)
    entries: pointer[Entry] = cython.cast(pointer[Entry], cython.address(scratch[0]))
    with nogil:
        for g in range(starts.shape[0] - 1):
            if starts[g + 1] - starts[g] > 1:
                sort_by_score(
                    cython.address(rows[starts[g]]),
                    starts[g + 1] - starts[g],
                    cython.address(scores[0]),
                    entries,
                )


@cfunc
@nogil
@exceptval(check=False)
def sort_by_score(
    rows: pointer[int32_t],
    count: Py_ssize_t,
    scores: pointer[cython.const[double]],
    scratch: pointer[Entry],
) -> cython.void:
    """`scratch` holds `2 * count` entries."""
    i: Py_ssize_t
    for i in range(count):
        scratch[i].key = _falling_key(scores[rows[i]])
        scratch[i].row = rows[i]
    _sort_entries(scratch, scratch + count, count)
    for i in range(count):
        rows[i] = scratch[i].row


@cfunc
@nogil
@exceptval(check=False)
def _falling_key(score: double) -> uint64_t:
    """An integer that rises as the score falls."""
    bits: uint64_t = 0
    score += 0.0  # Makes -0.0 tie with 0.0.
    memcpy(cython.address(bits), cython.address(score), sizeof(double))
    return bits if bits & SIGN_BIT else ~bits ^ SIGN_BIT


@cfunc
@nogil
@exceptval(check=False)
def _sort_entries(entries: pointer[Entry], spare: pointer[Entry], count: Py_ssize_t) -> cython.void:
    """Spread entries over buckets that span their own range of keys, and recur into full ones.

    Each level uses up at least 5 of the 64 key bits, so the time is linear for any scores.
    """
    if count <= INSERTION_LIMIT:
        _insertion_sort(entries, count)
        return
    lowest: uint64_t = entries[0].key
    highest: uint64_t = lowest
    descents: Py_ssize_t = 0
    i: Py_ssize_t
    for i in range(1, count):
        lowest = min(lowest, entries[i].key)
        highest = max(highest, entries[i].key)
        descents += entries[i].key < entries[i - 1].key
    if descents == 0:
        return

    bucket_bits: cython.int = min(MOST_BUCKET_BITS, 65 - leading_zeros(count))
    shift: cython.int = max(0, 64 - leading_zeros(highest - lowest) - bucket_bits)
    buckets: Py_ssize_t = ((highest - lowest) >> shift) + 1
    ends = declare(int32_t[2049])
    memset(ends, 0, (buckets + 1) * sizeof(int32_t))
    for i in range(count):
        ends[((entries[i].key - lowest) >> shift) + 1] += 1
    for i in range(buckets):
        ends[i + 1] += ends[i]
    for i in range(count):
        bucket: Py_ssize_t = (entries[i].key - lowest) >> shift
        spare[ends[bucket]] = entries[i]
        ends[bucket] += 1
    memcpy(entries, spare, count * sizeof(Entry))

    start: Py_ssize_t = 0
    for i in range(buckets):
        if ends[i] - start > INSERTION_LIMIT:
            _sort_entries(entries + start, spare + start, ends[i] - start)
        start = ends[i]
    _insertion_sort(entries, count)  # Finishes all the small buckets in one pass.


@cfunc
@nogil
@exceptval(check=False)
def _insertion_sort(entries: pointer[Entry], count: Py_ssize_t) -> cython.void:
    i: Py_ssize_t
    for i in range(1, count):
        if entries[i - 1].key > entries[i].key:
            moving: Entry = entries[i]
            place: Py_ssize_t = i
            while place > 0 and entries[place - 1].key > moving.key:
                entries[place] = entries[place - 1]
                place -= 1
            entries[place] = moving
