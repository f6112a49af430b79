"""The one integral: turns the points of a precision-recall curve into samples."""

import cython
import numpy as np
from cython import Py_ssize_t, cfunc, double, exceptval, nogil


@cython.final
@cython.cclass
class Integrator:
    """Applies an `Integral` to a curve whose recall never falls."""

    def __init__(self, integral, epsilon=0.0) -> None:
        """`epsilon` is what the reference adds to precision's divisor."""
        self.grid, self.epsilon = integral.recalls, epsilon
        self.interpolated, self.sloped_tail = integral.interpolated, integral.sloped_tail
        self.samples = np.empty(integral.samples)
        self.reached_at = np.empty(integral.samples, np.int32)

    def integrate(self, recall: double[::1], precision: double[::1], samples: double[::1]) -> None:
        """Fill `samples`, which start as zeros. `precision` is overwritten by its envelope."""
        self.recall, self.precision, self.samples = recall, precision, samples
        count: Py_ssize_t = recall.shape[0]
        self._apply(count, precision[count - 1] if count else 0)

    @cfunc
    @nogil
    @exceptval(check=False)
    def apply_to_counts(
        self, count: Py_ssize_t, objects: double, all_admitted: double
    ) -> Py_ssize_t:
        """Integrate points that are still counts: hits in `recall`, and detections admitted in
        `precision`. Returns how many samples were written. The rest are 0."""
        recall: cython.p_double = cython.address(self.recall[0])
        precision: cython.p_double = cython.address(self.precision[0])
        epsilon: double = self.epsilon
        final: double = recall[count - 1] / (all_admitted + epsilon) if count else 0
        i: Py_ssize_t
        for i in range(count):
            precision[i] = recall[i] / (precision[i] + epsilon)
            recall[i] /= objects
        return self._apply(count, final)

    @cfunc
    @nogil
    @exceptval(check=False)
    def _apply(self, count: Py_ssize_t, final_precision: double) -> Py_ssize_t:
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
