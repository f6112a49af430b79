"""The matcher. Detections, best score first, claim objects in all the lanes of a word at once."""

import cython
import numpy as np
from cython import Py_ssize_t, address, bint, cfunc, declare, double, exceptval, nogil, pointer
from cython.cimports.boxscore.support.kernels.intrinsics import (
    Bytes,
    Doubles,
    Ints,
    Matrix,
    Words,
    prefetch,
)
from cython.cimports.boxscore.support.kernels.sorting import Entry, sort_by_score
from cython.cimports.libc.stdint import int32_t, uint64_t

HIT = declare(Py_ssize_t, 0)
IGNORED = declare(Py_ssize_t, 1)
LOOK_AHEAD = declare(Py_ssize_t, 16)


@cfunc
@nogil
@exceptval(check=False)
def _only_if(condition: bint, lanes: uint64_t) -> uint64_t:
    """`lanes` or none, without a branch."""
    return lanes * cython.cast(uint64_t, condition != 0)


def start_outcomes(areas: Doubles, limits: Matrix, range_lanes: Words, outcomes: uint64_t[:, ::1]):
    """An unmatched detection is no hit, and is ignored in the size ranges that it lies outside."""
    row: Py_ssize_t
    size: Py_ssize_t
    with nogil:
        for row in range(areas.shape[0]):
            ignored: uint64_t = 0
            for size in range(limits.shape[0]):
                outside: bint = (areas[row] < limits[size, 0]) | (areas[row] > limits[size, 1])
                ignored |= _only_if(outside, range_lanes[size])
            outcomes[row, HIT] = 0
            outcomes[row, IGNORED] = ignored


@cython.final
@cython.cclass
class Claimer:
    """Applies a protocol's matching rule to batches of candidate pairs."""

    bars: Doubles
    threshold_lanes: Words
    second_choice: bint
    last_object_wins: bint
    # Per object.
    counted: Words
    reusable: Bytes
    group: Bytes
    taken: uint64_t[::1]
    # Per detection.
    scores: Doubles
    outcomes: uint64_t[:, ::1]
    # Per pair of the batch.
    target: Ints
    similarity: Doubles
    claimed: uint64_t[::1]
    # The current detection: its pairs from best to worst, and its lanes so far.
    choices: int32_t[::1]
    passing: uint64_t[::1]
    choice_count: Py_ssize_t
    hit: uint64_t
    matched: uint64_t

    def __init__(
        self,
        *,
        bars,
        threshold_lanes,
        second_choice,
        last_object_wins,
        counted,
        reusable,
        group,
        scores,
        taken,
        outcomes,
    ) -> None:
        self.bars, self.threshold_lanes = bars, threshold_lanes
        self.second_choice, self.last_object_wins = second_choice, last_object_wins
        self.counted, self.reusable, self.group, self.taken = counted, reusable, group, taken
        self.scores, self.outcomes = scores, outcomes

    def claim(self, detection: Ints, target: Ints, similarity: Doubles, claimed: uint64_t[::1]):
        """Update outcomes and taken objects, and write the lanes in which each pair matched."""
        pairs: Py_ssize_t = detection.shape[0]
        self.target, self.similarity, self.claimed = target, similarity, claimed
        self.choices, self.passing = np.empty(pairs, np.int32), np.empty(pairs, np.uint64)
        scratch: cython.uchar[::1] = np.empty((2 * pairs + 1) * cython.sizeof(Entry), np.uint8)
        entries: pointer[Entry] = cython.cast(pointer[Entry], address(scratch[0]))
        start: Py_ssize_t = 0
        with nogil:
            while start < pairs:
                end: Py_ssize_t = start + 1
                while end < pairs and detection[end] == detection[start]:
                    end += 1
                ahead: Py_ssize_t = min(end + LOOK_AHEAD, pairs - 1)
                prefetch(address(self.outcomes[detection[ahead], HIT]))
                prefetch(address(self.counted[target[ahead]]))
                prefetch(address(self.taken[target[ahead]]))
                self._order_choices(start, end, entries)
                self._match(detection[start])
                start = end

    @cfunc
    @nogil
    @exceptval(check=False)
    def _order_choices(
        self, start: Py_ssize_t, end: Py_ssize_t, scratch: pointer[Entry]
    ) -> cython.void:
        self.choice_count = end - start
        i: Py_ssize_t
        for i in range(self.choice_count):
            self.choices[i] = end - 1 - i if self.last_object_wins else start + i
        if self.choice_count > 1:
            first = address(self.choices[0])
            sort_by_score(first, self.choice_count, address(self.similarity[0]), scratch)
        for i in range(self.choice_count):
            self.passing[i] = self._lanes_passed(self.similarity[self.choices[i]])

    @cfunc
    @nogil
    @exceptval(check=False)
    def _lanes_passed(self, similarity: double) -> uint64_t:
        lanes: uint64_t = 0
        threshold: Py_ssize_t
        for threshold in range(self.bars.shape[0]):
            lanes |= _only_if(similarity >= self.bars[threshold], self.threshold_lanes[threshold])
        return lanes

    @cfunc
    @nogil
    @exceptval(check=False)
    def _match(self, row: int32_t) -> cython.void:
        self.hit = self.matched = 0
        if self.second_choice:
            self._claim_best_free()
        else:
            self._claim_best_only()
        self._join_group(row)
        self.outcomes[row, HIT] = self.hit
        self.outcomes[row, IGNORED] = (self.outcomes[row, IGNORED] | self.matched) & ~self.hit

    @cfunc
    @nogil
    @exceptval(check=False)
    def _claim_best_free(self) -> cython.void:
        """COCO's rule: the best free object that counts, else the best free one that does not."""
        i: Py_ssize_t
        target: int32_t
        for i in range(self.choice_count):
            target = self.target[self.choices[i]]
            free: uint64_t = _only_if(not self.group[target], ~self.taken[target])
            self.hit |= self._take(i, free & self.counted[target])
        for i in range(self.choice_count):
            target = self.target[self.choices[i]]
            used: uint64_t = _only_if(not self.reusable[target], self.taken[target])
            self._take(i, _only_if(not self.group[target], ~used & ~self.counted[target]))

    @cfunc
    @nogil
    @exceptval(check=False)
    def _claim_best_only(self) -> cython.void:
        """VOC's rule: the best object or nothing. One that does not count excuses every comer."""
        best: Py_ssize_t = self._best_choice(False)
        if best >= 0:
            target: int32_t = self.target[self.choices[best]]
            self.hit |= self._take(best, self.counted[target] & ~self.taken[target])
            self._take(best, ~self.counted[target])

    @cfunc
    @nogil
    @exceptval(check=False)
    def _join_group(self, row: int32_t) -> cython.void:
        """Open Images' rule: a group absorbs what is left, and its first comer is a hit."""
        best: Py_ssize_t = self._best_choice(True)
        if best >= 0:
            target: int32_t = self.target[self.choices[best]]
            may_hit: bint = self.scores[row] > 0
            first: uint64_t = _only_if(may_hit, self.counted[target] & ~self.taken[target])
            self.hit |= self._take(best, first)
            found: uint64_t = self.taken[target]
            self._take(best, ~first)
            self.taken[target] = found  # Merely absorbing a detection does not find the group.

    @cfunc
    @nogil
    @exceptval(check=False)
    def _best_choice(self, among_groups: bint) -> Py_ssize_t:
        i: Py_ssize_t
        for i in range(self.choice_count):
            if self.group[self.target[self.choices[i]]] == among_groups:
                return i
        return -1

    @cfunc
    @nogil
    @exceptval(check=False)
    def _take(self, choice: Py_ssize_t, allowed: uint64_t) -> uint64_t:
        """Claim a choice in the allowed lanes that it passes and that are still unmatched."""
        lanes: uint64_t = allowed & self.passing[choice] & ~self.matched
        pair: int32_t = self.choices[choice]
        self.matched |= lanes
        self.claimed[pair] |= lanes
        self.taken[self.target[pair]] |= lanes
        return lanes
