from libc.stdint cimport uint64_t

from boxscore.support.kernels.intrinsics cimport Text

cdef uint64_t fingerprint(Text item, Py_ssize_t length) noexcept nogil
