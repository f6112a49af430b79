cimport cython
from libc.stdint cimport int32_t

from boxscore.support.kernels.intrinsics cimport Doubles

@cython.final
cdef class Integrator:
    cdef Doubles grid
    cdef double epsilon
    cdef bint interpolated
    cdef bint sloped_tail
    cdef double[::1] recall
    cdef double[::1] precision
    cdef double[::1] samples
    cdef int32_t[::1] reached_at  # Per grid point, the first point of the curve that reaches it.

    cdef Py_ssize_t apply_to_counts(
        self, Py_ssize_t count, double objects, double all_admitted
    ) noexcept nogil
    cdef Py_ssize_t _apply(self, Py_ssize_t count, double final_precision) noexcept nogil
    cdef double _area(self, Py_ssize_t count) noexcept nogil
    cdef Py_ssize_t _sample(self, Py_ssize_t count) noexcept nogil
    cdef void _slope_to_zero(self, Py_ssize_t first, double recall, double precision) noexcept nogil
