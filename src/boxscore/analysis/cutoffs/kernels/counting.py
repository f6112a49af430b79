"""Searches many sorted runs of scores in one call."""

from cython import Py_ssize_t, nogil
from cython.cimports.boxscore.support.kernels.intrinsics import Doubles, Ints
from cython.cimports.libc.stdint import int64_t


def count_admitted(
    scores: Doubles, starts: Ints, parts: Ints, cutoffs: Doubles, counts: int64_t[::1]
):
    """Count the scores that reach each cut-off, in its part's run of falling scores.

    Each search walks on from the last, so a part's cut-offs should come together and in order.
    """
    end: Py_ssize_t = 0
    i: Py_ssize_t
    with nogil:
        for i in range(parts.shape[0]):
            start: Py_ssize_t = starts[parts[i]]
            stop: Py_ssize_t = starts[parts[i] + 1]
            end = min(max(end, start), stop)
            while end < stop and scores[end] >= cutoffs[i]:
                end += 1
            while end > start and not scores[end - 1] >= cutoffs[i]:
                end -= 1
            counts[i] = end - start
