from libc.stdint cimport int64_t

# The parts of a character. As an enum they are folded into the inner loops.
cdef enum:
    ZERO = 48
    MORE = 0x20
    SIGN = 0x10
    DIGIT = 0x1F

cdef unsigned char* write_run(unsigned char* out, int64_t value) noexcept nogil
