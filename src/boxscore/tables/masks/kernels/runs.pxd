from libc.stdint cimport int64_t

cdef unsigned char* write_run(unsigned char* out, int64_t value) noexcept nogil
