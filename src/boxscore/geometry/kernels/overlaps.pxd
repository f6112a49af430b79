from libc.stdint cimport int64_t

cdef double overlap_ratio(double shared, double own, double other, bint is_region) noexcept nogil
cdef int64_t shared_length(
    const int64_t* a, int64_t a_count, const int64_t* b, int64_t b_count
) noexcept nogil
