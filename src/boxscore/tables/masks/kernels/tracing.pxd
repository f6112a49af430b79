from libc.stdint cimport int64_t

cdef Py_ssize_t trace_side(
    const double* start, const double* end, int64_t height, int64_t width, int64_t* flips
) noexcept nogil
