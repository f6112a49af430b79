"""The accumulator: sweeps ranked outcomes into precision-recall points, and integrates them."""

import cython
import numpy as np
from cython import Py_ssize_t, bint, cfunc, double, exceptval, nogil
from cython.cimports.boxscore.support.kernels.intrinsics import Doubles, Ints, trailing_zeros
from cython.cimports.libc.stdint import int32_t, int64_t, uint64_t

Outcome = cython.struct(hit=uint64_t, ignored=uint64_t)
# A detection whose outcome depends on the threshold, with the plain false alarms ranked above it.
Event = cython.struct(
    hit=uint64_t, ignored=uint64_t, alarms=int64_t, weight=int32_t, position=int32_t
)
# A hit, with the running counts that include it.
Point = cython.struct(hits=int64_t, admitted=int64_t, event=int64_t)


@cython.final
@cython.cclass
class Integrator:
    """Applies an `Integral` to a curve whose recall never falls."""

    grid: Doubles
    interpolated: bint
    sloped_tail: bint
    recall: double[::1]
    precision: double[::1]
    samples: double[::1]
    reached_at: int32_t[::1]  # Per grid point, the first point of the curve that reaches it.

    def __init__(self, integral) -> None:
        self.grid = integral.recalls
        self.interpolated, self.sloped_tail = integral.interpolated, integral.sloped_tail
        self.samples = np.empty(integral.samples)
        self.reached_at = np.empty(integral.samples, np.int32)

    def integrate(self, recall: double[::1], precision: double[::1], samples: double[::1]) -> None:
        """Fill `samples`, which start as zeros. `precision` is overwritten by its envelope."""
        self.recall, self.precision, self.samples = recall, precision, samples
        count: Py_ssize_t = recall.shape[0]
        self._integrate(count, precision[count - 1] if count else 0)

    @cfunc
    @nogil
    @exceptval(check=False)
    def _integrate(self, count: Py_ssize_t, final_precision: double) -> Py_ssize_t:
        """Returns how many samples were written. The rest are 0."""
        best: double = 0
        i: Py_ssize_t
        for i in range(count - 1, -1, -1):
            best = max(best, self.precision[i])
            self.precision[i] = best
        if self.grid.shape[0] == 0:
            self.samples[0] = self._area(count)
            return 1
        reached: Py_ssize_t = self._sample(count)
        if self.sloped_tail and count:
            self._slope_to_zero(reached, self.recall[count - 1], final_precision)
            return self.grid.shape[0]
        return reached

    @cfunc
    @nogil
    @exceptval(check=False)
    def _area(self, count: Py_ssize_t) -> double:
        area: double = 0
        previous: double = 0
        i: Py_ssize_t
        for i in range(count):
            area += (self.recall[i] - previous) * self.precision[i]
            previous = self.recall[i]
        return area

    @cfunc
    @nogil
    @exceptval(check=False)
    def _sample(self, count: Py_ssize_t) -> Py_ssize_t:
        i: Py_ssize_t = 0
        step: Py_ssize_t
        for step in range(self.grid.shape[0]):
            wanted: double = self.grid[step]
            while i < count and (
                self.recall[i] <= wanted if self.interpolated else self.recall[i] < wanted
            ):
                i += 1
            if i == count:
                return step
            self.samples[step] = self.precision[i]
            self.reached_at[step] = i
        return self.grid.shape[0]

    @cfunc
    @nogil
    @exceptval(check=False)
    def _slope_to_zero(self, first: Py_ssize_t, recall: double, precision: double) -> cython.void:
        step: Py_ssize_t
        for step in range(first, self.grid.shape[0]):
            left: double = (1 - self.grid[step]) / (1 - recall) if recall < 1 else 0
            self.samples[step] = precision * left


@cython.final
@cython.cclass
class Sweeper:
    """Builds and integrates the curves of a run of classes.

    Only hits shape the envelope, and most detections are false alarms at every threshold. So each
    size range first condenses a class to its events, and each lane then visits only those.
    """

    integrator: Integrator
    epsilon: double
    caps: Ints
    rows: Ints  # Table rows in ranked order. Positions count along these.
    starts: Ints
    first_class: Py_ssize_t
    rank: Ints
    score: Doubles
    weights: Ints  # Per position.
    weighted: bint

    outcomes: Outcome[::1]  # Per position.
    events: Event[::1]
    event_count: Py_ssize_t
    event_rank: int32_t[::1]
    plain_alarms: int64_t
    points: Point[::1]
    # The `RangeTotals` being filled.
    samples: double[:, :, ::1]
    hits: int64_t[:, :, ::1]
    scores: double[:, :, ::1]
    with_scores: bint

    def __init__(self, integrator, epsilon, caps, ranked, columns) -> None:
        self.integrator, self.epsilon, self.caps = integrator, epsilon, caps
        self.rows, self.starts, self.first_class = ranked
        self.rank, self.score, weights = columns
        self.weights, self.weighted = weights, weights is not None
        room = int(np.diff(self.starts).max(initial=0)) + 1
        self.outcomes = np.empty(self.rows.shape[0], "u8,u8")
        self.events, self.points = np.empty(room, "u8,u8,i8,i4,i4"), np.empty(room, "i8,i8,i8")
        self.event_rank = np.empty(room, np.int32)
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
        alarms: int64_t = 0
        count: Py_ssize_t = 0
        position: Py_ssize_t
        for position in range(start, end):
            hit: uint64_t = self.outcomes[position].hit & lanes
            ignored: uint64_t = self.outcomes[position].ignored & lanes
            weight: int32_t = self.weights[position] if self.weighted else 1
            plain: bint = (hit | ignored) == 0
            # Always write, and keep by counting: outcomes are too random to branch on.
            self.events[count] = Event(hit, ignored, alarms, weight, position)
            count += (not plain) & (ignored != lanes) & (weight != 0)
            alarms += plain * weight
        self.event_count, self.plain_alarms = count, alarms
        if self.caps.shape[0] > 1:
            for position in range(count):
                self.event_rank[position] = self.rank[self.rows[self.events[position].position]]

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
        hits: int64_t = 0
        admitted: int64_t = 0  # Events that are hits or false alarms in this lane.
        count: Py_ssize_t = 0
        i: Py_ssize_t
        for i in range(self.event_count):
            event: Event = self.events[i]
            is_hit: int64_t = (event.hit >> bit) & 1
            hits += is_hit * event.weight
            admitted += ((~event.ignored >> bit) & 1) * event.weight
            self.points[count] = Point(hits, admitted + event.alarms, i)
            count += is_hit
        for i in range(count):
            self.integrator.recall[i] = self.points[i].hits / objects
            self.integrator.precision[i] = self._precision(
                self.points[i].hits, self.points[i].admitted
            )
        final: double = self._precision(hits, max(admitted + self.plain_alarms, 1))
        written: Py_ssize_t = self.integrator._integrate(count, final)
        for i in range(written):
            self.samples[slot, threshold, i] = self.integrator.samples[i]
        self._count_under_caps(slot, threshold, count, hits)
        if self.with_scores:
            self._record_scores(slot, threshold, written, start)

    @cfunc
    @nogil
    @exceptval(check=False)
    def _precision(self, hits: double, admitted: double) -> double:
        return hits / (admitted + self.epsilon)

    @cfunc
    @nogil
    @exceptval(check=False)
    def _count_under_caps(
        self, slot: Py_ssize_t, threshold: Py_ssize_t, count: Py_ssize_t, hits: int64_t
    ) -> cython.void:
        last: Py_ssize_t = self.caps.shape[0] - 1
        self.hits[slot, threshold, last] = hits
        cap: Py_ssize_t
        i: Py_ssize_t
        for cap in range(last):
            under: int64_t = 0
            for i in range(count):
                event: int64_t = self.points[i].event
                under += (self.event_rank[event] < self.caps[cap]) * self.events[event].weight
            self.hits[slot, threshold, cap] = under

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
                point: Point = self.points[self.integrator.reached_at[step]]
                position = self.events[point.event].position
            self.scores[slot, threshold, step] = self.score[self.rows[position]]
