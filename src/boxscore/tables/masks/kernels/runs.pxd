from libc.stdint cimport int64_t

# The parts of a character. As an enum they are folded into the inner loops.
cdef enum:
    ZERO = 48
    MORE = 0x20
    SIGN = 0x10
    DIGIT = 0x1F

cdef struct Reader:
    const unsigned char* at
    const unsigned char* end

cdef unsigned char* write_run(unsigned char* out, int64_t value) noexcept nogil
cdef Py_ssize_t write_string(const int64_t* edges, Py_ssize_t count, unsigned char* out) noexcept nogil
cdef double measure_runs(Reader reader, int64_t height, int64_t width, double* box) noexcept nogil
cdef Py_ssize_t read_string(Reader reader, int64_t pixels, int64_t* out) noexcept nogil
cdef void paint_edges(const int64_t* edges, Py_ssize_t count, unsigned char* pixels) noexcept nogil
