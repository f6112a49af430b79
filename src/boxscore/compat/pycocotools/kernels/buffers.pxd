cdef void* data_of(object array, int layout) except? NULL
