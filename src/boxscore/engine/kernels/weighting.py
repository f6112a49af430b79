"""Sweeps ranked outcomes whose images have weights, for several sets of weights at once."""

import cython
import numpy as np
from cython import Py_ssize_t, address, cfunc, declare, double, exceptval, nogil, pointer
from cython.cimports.boxscore.engine.kernels.integrating import Integrator
from cython.cimports.boxscore.support.kernels.intrinsics import Doubles, Ints, trailing_zeros
from cython.cimports.libc.math import NAN
from cython.cimports.libc.stdint import int32_t, int64_t, uint64_t

WIDTH = 16  # Resamples in a batch. One image's weights then fill one cache line.
BATCH = declare(Py_ssize_t, WIDTH)

# An event that one resample drew, with the weight of the plain false alarms ranked above it.
Drawn = cython.struct(hit=uint64_t, admitted=uint64_t, weight=int64_t, alarms=int64_t)
DRAWN = np.dtype("u8,u8,i8,i8")


@cython.final
@cython.cclass
class WeightedSweeper:
    """Most detections are false alarms at every threshold. One pass adds up their weights for a
    whole batch of resamples, and each resample and lane then visits only the other detections."""

    integrator: Integrator
    shares: Doubles
    object_images: Ints
    object_starts: Ints
    images: Ints
    starts: Ints
    events: Ints
    event_starts: Ints
    event_outcomes: cython.const[uint64_t][:, ::1]

    weights: int32_t[:, ::1]  # [image, resample]
    objects: int64_t[::1]  # Per resample, for the current class.
    alarms: int64_t[:, ::1]  # [resample, event of the current class, then its end]
    drawn: Drawn[::1]
    drawn_count: Py_ssize_t

    def __init__(self, integrator, shares, objects, ranked) -> None:
        self.integrator, self.shares = integrator, shares
        self.object_images, self.object_starts = objects
        self.images, self.starts = ranked[:2]
        self.events, self.event_starts, self.event_outcomes = ranked[2:]
        room = int(np.diff(self.event_starts).max(initial=0)) + 1
        self.objects, self.alarms = np.empty(BATCH, np.int64), np.empty((BATCH, room), np.int64)
        self.drawn = np.empty(room, DRAWN)
        self.integrator.recall, self.integrator.precision = np.empty((2, room))

    def add_aps(self, weights, aps: double[:, ::1]) -> None:
        """Add these lanes' share of [resample, class] AP, for [resample, image] weights."""
        by_image = np.zeros((weights.shape[1], BATCH), np.int32)
        self.weights = by_image
        first: Py_ssize_t
        slot: Py_ssize_t
        resample: Py_ssize_t
        for first in range(0, aps.shape[0], BATCH):
            count: Py_ssize_t = min(BATCH, aps.shape[0] - first)
            by_image[:, :count] = weights[first : first + count].T
            with nogil:
                for slot in range(aps.shape[1]):
                    self._weigh_class(slot)
                    for resample in range(count):
                        aps[first + resample, slot] += self._class_ap(slot, resample)

    @cfunc
    @nogil
    @exceptval(check=False)
    def _weigh_class(self, slot: Py_ssize_t) -> cython.void:
        """Fill `objects` and `alarms`."""
        alarms = declare(int64_t[16])
        resample: Py_ssize_t
        for resample in range(BATCH):
            alarms[resample] = self.objects[resample] = 0
        start: Py_ssize_t = self.object_starts[slot]
        end: Py_ssize_t = self.object_starts[slot + 1]
        self._add_weights(self.object_images, start, end, address(self.objects[0]))

        first_event: Py_ssize_t = self.event_starts[slot]
        events: Py_ssize_t = self.event_starts[slot + 1] - first_event
        start = self.starts[slot]
        i: Py_ssize_t
        for i in range(events + 1):
            end = self.events[first_event + i] if i < events else self.starts[slot + 1]
            self._add_weights(self.images, start, end, alarms)
            for resample in range(BATCH):
                self.alarms[resample, i] = alarms[resample]
            start = end + 1

    @cfunc
    @cython.inline
    @nogil
    @exceptval(check=False)
    def _add_weights(
        self, images: Ints, start: Py_ssize_t, end: Py_ssize_t, totals: pointer[int64_t]
    ) -> cython.void:
        i: Py_ssize_t
        resample: Py_ssize_t
        for i in range(start, end):
            weights: pointer[int32_t] = address(self.weights[images[i], 0])
            for resample in range(16):  # A literal, so that the compiler vectorises it.
                totals[resample] += weights[resample]

    @cfunc
    @nogil
    @exceptval(check=False)
    def _class_ap(self, slot: Py_ssize_t, resample: Py_ssize_t) -> double:
        if self.objects[resample] == 0:
            return NAN
        first_event: Py_ssize_t = self.event_starts[slot]
        events: Py_ssize_t = self.event_starts[slot + 1] - first_event
        count: Py_ssize_t = 0
        lanes: uint64_t = 0  # Those with a hit. In the others, AP is 0.
        i: Py_ssize_t
        for i in range(events):
            event: Py_ssize_t = first_event + i
            weight: int32_t = self.weights[self.images[self.events[event]], resample]
            hit: uint64_t = self.event_outcomes[event, 0]
            admitted: uint64_t = ~self.event_outcomes[event, 1]
            self.drawn[count] = Drawn(hit, admitted, weight, self.alarms[resample, i])
            count += weight != 0
            lanes |= hit
        self.drawn_count = count
        ap: double = 0
        while lanes:
            bit: cython.int = trailing_zeros(lanes)
            ap += self._lane_ap(bit, self.objects[resample], self.alarms[resample, events])
            lanes &= lanes - 1
        return ap

    @cfunc
    @nogil
    @exceptval(check=False)
    def _lane_ap(self, bit: cython.int, objects: double, plain_alarms: int64_t) -> double:
        recall: pointer[double] = address(self.integrator.recall[0])
        precision: pointer[double] = address(self.integrator.precision[0])
        hits: int64_t = 0
        admitted: int64_t = 0
        count: Py_ssize_t = 0
        i: Py_ssize_t
        for i in range(self.drawn_count):
            event: Drawn = self.drawn[i]
            is_hit: int64_t = (event.hit >> bit) & 1
            hits += is_hit * event.weight
            admitted += ((event.admitted >> bit) & 1) * event.weight
            recall[count], precision[count] = hits, admitted + event.alarms
            count += is_hit
        ap: double = 0
        for i in range(self.integrator.apply_to_counts(count, objects, admitted + plain_alarms)):
            ap += self.integrator.samples[i] * self.shares[i]
        return ap
