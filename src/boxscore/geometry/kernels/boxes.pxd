cdef void fill_iou_row(
    const double* a, const double* b, Py_ssize_t count, const unsigned char* regions, double* out
) noexcept nogil
