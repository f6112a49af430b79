"""The passes over many detections that findings start from."""

import cython
import numpy as np
from cython import Py_ssize_t, declare, double, nogil
from cython.cimports.boxscore.support.kernels.intrinsics import Doubles, Ints, Words
from cython.cimports.libc.stdint import int32_t, uint64_t

MIXER = declare(uint64_t, 0x9E3779B97F4A7C15)


def count_hits(outcomes: cython.const[uint64_t][:, :, ::1], lanes: Words):
    """Per detection, in how many of each word's `lanes` it is a hit."""
    result = np.zeros(outcomes.shape[1], np.int32)
    counts: int32_t[::1] = result
    word: Py_ssize_t
    row: Py_ssize_t
    with nogil:
        for word in range(outcomes.shape[0]):
            for row in range(outcomes.shape[1]):
                hits: uint64_t = outcomes[word, row, 0] & lanes[word]
                while hits:
                    counts[row] += 1
                    hits &= hits - 1
    return result


def fingerprints(
    rows: cython.const[Py_ssize_t][::1],
    image: Ints,
    label: Ints,
    boxes: cython.const[uint64_t][:, ::1],
    scores: Words = None,
):
    """Per row, a hash of its image, its class, and the bits of its box and perhaps its score."""
    result = np.empty(rows.shape[0], np.uint64)
    keys: uint64_t[::1] = result
    with_score: cython.bint = scores is not None
    i: Py_ssize_t
    side: Py_ssize_t
    with nogil:
        for i in range(rows.shape[0]):
            key: uint64_t = _mixed(_mixed(image[rows[i]]) ^ label[rows[i]])
            for side in range(4):
                key = _mixed(key ^ boxes[rows[i], side])
            keys[i] = _mixed(key ^ scores[rows[i]]) if with_score else key
    return result


@cython.cfunc
@nogil
@cython.exceptval(check=False)
def _mixed(key: uint64_t) -> uint64_t:
    return (key ^ (key >> 32)) * MIXER


def tie_loss(rows: Ints, starts: Ints, scores: Doubles, merit: Ints) -> double:
    """How much of its precision a hit loses by going last among its equals, as a mean over each
    class's hits and then over classes. `rows` and `starts` are a ranking."""
    total: double = 0
    classes: Py_ssize_t = 0
    label: Py_ssize_t
    for label in range(starts.shape[0] - 1):
        loss: double = 0
        hits: Py_ssize_t = 0
        end: Py_ssize_t = starts[label]
        while end < starts[label + 1]:
            first: Py_ssize_t = end
            tied_hits: Py_ssize_t = 0
            unequal: cython.bint = False
            while end < starts[label + 1] and scores[rows[end]] == scores[rows[first]]:
                tied_hits += merit[rows[end]] > 0
                unequal |= merit[rows[end]] != merit[rows[first]]
                end += 1
            hits += tied_hits
            if unequal:
                loss += tied_hits * (end - first - 1.0) / (end - starts[label])
        if hits:
            total += loss / hits
            classes += 1
    return total / max(classes, 1)
