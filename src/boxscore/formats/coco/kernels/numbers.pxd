from boxscore.support.kernels.intrinsics cimport Text

cdef Text read_number(Text at, double* value) noexcept nogil
cdef Text skip_number(Text at) noexcept nogil
