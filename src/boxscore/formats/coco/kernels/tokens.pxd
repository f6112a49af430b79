from boxscore.support.kernels.intrinsics cimport Text

# What a scan noticed beyond its result.
cdef struct Notes:
    Text failed_at
    bint too_deep
    bint escaped
    bint non_ascii

cdef Text skip_string(Text at, Notes* notes) noexcept nogil
cdef Text skip_value(Text at, Notes* notes) noexcept nogil
cdef Text skip_space(Text at) noexcept nogil
