"""The accumulator: sweeps ranked outcomes into precision-recall points, and integrates them."""

import cython
import numpy as np
from cython import Py_ssize_t, bint, cfunc, double, exceptval, nogil
from cython.cimports.boxscore.engine.kernels.integrating import Integrator
from cython.cimports.boxscore.support.kernels.intrinsics import Doubles, Ints, trailing_zeros
from cython.cimports.libc.stdint import int32_t, int64_t, uint64_t

Outcome = cython.struct(hit=uint64_t, ignored=uint64_t)
# A detection whose outcome depends on the threshold, with the plain false alarms ranked above it.
Event = cython.struct(hit=uint64_t, ignored=uint64_t, alarms=int32_t, position=int32_t)
# A hit, with the number of detections admitted up to it.
Point = cython.struct(admitted=int32_t, position=int32_t)
OUTCOME, EVENT, POINT = map(np.dtype, ("u8,u8", "u8,u8,i4,i4", "i4,i4"))


@cython.final
@cython.cclass
class Sweeper:
    """Builds and integrates the curves of a run of classes.

    Only hits shape the envelope, and most detections are false alarms at every threshold. So each
    size range first condenses a class to its events, and each lane then visits only those.
    """

    integrator: Integrator
    caps: Ints
    rows: Ints  # Table rows in ranked order. Positions count along these.
    starts: Ints
    first_class: Py_ssize_t
    rank: Ints
    score: Doubles

    outcomes: Outcome[::1]  # Per position.
    events: Event[::1]
    event_count: Py_ssize_t
    plain_alarms: int32_t
    points: Point[::1]
    # The `RangeTotals` being filled.
    samples: double[:, :, :]
    hits: int64_t[:, :, ::1]
    scores: double[:, :, ::1]
    with_scores: bint

    def __init__(self, integrator, caps, ranked, columns) -> None:
        self.integrator, self.caps = integrator, caps
        self.rows, self.starts, self.first_class = ranked
        self.rank, self.score = columns
        room = int(np.diff(self.starts).max(initial=0)) + 1
        self.outcomes = np.empty(self.rows.shape[0], OUTCOME)
        self.events, self.points = np.empty(room, EVENT), np.empty(room, POINT)
        self.integrator.recall, self.integrator.precision = np.empty(room), np.empty(room)

    def gather(self, outcomes: cython.const[uint64_t][:, ::1]) -> None:
        """Copy one word of the table's outcomes into ranked order."""
        position: Py_ssize_t
        with nogil:
            for position in range(self.rows.shape[0]):
                row: int32_t = self.rows[position]
                self.outcomes[position] = Outcome(outcomes[row, 0], outcomes[row, 1])

    def sweep(self, range_lanes: uint64_t, offset: Py_ssize_t, totals) -> None:
        """Fill `totals` for one size range's lanes. Bit `b` is threshold `b - offset`."""
        classes: Ints = totals.classes
        objects: cython.const[int64_t][::1] = totals.objects
        self.samples, self.hits, self.scores = totals.samples, totals.hits, totals.scores
        self.with_scores = totals.scores is not None
        slot: Py_ssize_t = totals.classes.searchsorted(np.int32(self.first_class))
        end_class: Py_ssize_t = self.first_class + self.starts.shape[0] - 1
        with nogil:
            while slot < classes.shape[0] and classes[slot] < end_class:
                start: Py_ssize_t = self.starts[classes[slot] - self.first_class]
                end: Py_ssize_t = self.starts[classes[slot] - self.first_class + 1]
                self._condense(start, end, range_lanes)
                if self.caps.shape[0] > 1:
                    self._count_under_lower_caps(slot, offset)
                lanes: uint64_t = range_lanes if end > start else 0
                while lanes:
                    bit: cython.int = trailing_zeros(lanes)
                    self._sweep_lane(bit, slot, bit - offset, objects[slot], start)
                    lanes &= lanes - 1
                slot += 1

    @cfunc
    @nogil
    @exceptval(check=False)
    def _condense(self, start: Py_ssize_t, end: Py_ssize_t, lanes: uint64_t) -> cython.void:
        alarms: int32_t = 0
        count: Py_ssize_t = 0
        position: Py_ssize_t
        for position in range(start, end):
            hit: uint64_t = self.outcomes[position].hit & lanes
            ignored: uint64_t = self.outcomes[position].ignored & lanes
            plain: bint = (hit | ignored) == 0
            # Always write, and keep by counting: outcomes are too random to branch on.
            self.events[count] = Event(hit, ignored, alarms, position)
            count += (not plain) & (ignored != lanes)
            alarms += plain
        self.event_count, self.plain_alarms = count, alarms

    @cfunc
    @nogil
    @exceptval(check=False)
    def _sweep_lane(
        self,
        bit: cython.int,
        slot: Py_ssize_t,
        threshold: Py_ssize_t,
        objects: double,
        start: Py_ssize_t,
    ) -> cython.void:
        hits: Py_ssize_t = 0
        admitted: int32_t = 0  # Events that are hits or false alarms in this lane.
        i: Py_ssize_t
        for i in range(self.event_count):
            event: Event = self.events[i]
            admitted += (~event.ignored >> bit) & 1
            self.points[hits] = Point(admitted + event.alarms, event.position)
            hits += (event.hit >> bit) & 1
        found: int32_t  # Narrow, so that the compiler can vectorise the loop.
        for found in range(hits):
            self.integrator.recall[found] = found + 1
            self.integrator.precision[found] = self.points[found].admitted
        admitted += self.plain_alarms
        written: Py_ssize_t = self.integrator.apply_to_counts(hits, objects, admitted)
        for i in range(written):
            self.samples[slot, threshold, i] = self.integrator.samples[i]
        self.hits[slot, threshold, self.caps.shape[0] - 1] = hits
        if self.with_scores:
            self._record_scores(slot, threshold, written, start)

    @cfunc
    @nogil
    @exceptval(check=False)
    def _count_under_lower_caps(self, slot: Py_ssize_t, offset: Py_ssize_t) -> cython.void:
        i: Py_ssize_t
        for i in range(self.event_count):
            rank: int32_t = self.rank[self.rows[self.events[i].position]]
            cap: Py_ssize_t = self.caps.shape[0] - 2
            while cap >= 0 and rank < self.caps[cap]:
                lanes: uint64_t = self.events[i].hit
                while lanes:
                    self.hits[slot, trailing_zeros(lanes) - offset, cap] += 1
                    lanes &= lanes - 1
                cap -= 1

    @cfunc
    @nogil
    @exceptval(check=False)
    def _record_scores(
        self, slot: Py_ssize_t, threshold: Py_ssize_t, reached: Py_ssize_t, start: Py_ssize_t
    ) -> cython.void:
        step: Py_ssize_t
        for step in range(self.integrator.grid.shape[0]):
            position: Py_ssize_t = start  # The top detection reaches a recall of 0, hit or not.
            if self.integrator.grid[step] > 0:
                if step >= reached:
                    return
                position = self.points[self.integrator.reached_at[step]].position
            self.scores[slot, threshold, step] = self.score[self.rows[position]]
