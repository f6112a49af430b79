from libc.stdint cimport int32_t, uint64_t

cdef struct Entry:
    uint64_t key
    int32_t row

cdef void sort_by_score(
    int32_t* rows, Py_ssize_t count, const double* scores, Entry* scratch
) noexcept nogil
