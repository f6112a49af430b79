from libc.stdint cimport int64_t

# Column c's middle lies between the fine coordinate FINE * c + MIDDLE and the next.
# As an enum they are known to the compiler, which then needs no division.
cdef enum:
    FINE = 5
    MIDDLE = 2

cdef Py_ssize_t trace_side(
    const double* start, const double* end, int64_t height, int64_t width, int64_t* flips
) noexcept nogil
