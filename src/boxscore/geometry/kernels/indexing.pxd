cimport cython
from libc.stdint cimport int32_t, uint64_t

from boxscore.support.kernels.sorting cimport Entry

cdef struct Box:
    double left
    double top
    double right
    double bottom
    double area

cdef struct Axis:
    double origin
    double bins_per_unit

# Bit sets over some boxes, as [table, bin, word].
cdef struct Grid:
    Axis across
    Axis down
    Py_ssize_t words
    uint64_t* sets

# As an enum they are folded into the inner loops.
cdef enum:
    BINS = 32
    BLOCK = 512

cdef enum Table:
    LEFTS, TOPS, RIGHTS, BOTTOMS, TABLES


@cython.final
cdef class BoxIndex:
    cdef double pixel
    cdef Py_ssize_t blocks
    cdef unsigned char[::1] memory  # Holds what the next two point to.
    cdef Entry* scratch
    cdef Grid* grids  # One for each block, then the one over the blocks.
    cdef uint64_t[::1] sets
    cdef int32_t[::1] order  # The boxes' positions, block by block.
    cdef Box[::1] hulls
    cdef int32_t[::1] near_blocks
    cdef double[::1] keys

    cdef void build(self, const Box* boxes, Py_ssize_t count) noexcept nogil
    cdef Py_ssize_t find(self, Box reach, int32_t* found) noexcept nogil
    cdef void _arrange(self, const Box* boxes, Py_ssize_t count) noexcept nogil
    cdef void _sort(self, Py_ssize_t start, Py_ssize_t end) noexcept nogil
