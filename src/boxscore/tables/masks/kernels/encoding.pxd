from libc.stdint cimport int64_t

cdef bytes edges_string(const int64_t* edges, Py_ssize_t count, int64_t pixels, Py_ssize_t needed)
cdef bytes polygons_string(const double* points, Py_ssize_t count, int64_t height, int64_t width)
cdef bytes columns_string(const unsigned char* pixels, int64_t height, int64_t width)
