"""Reaches an array's items in a fraction of the time that a typed memoryview takes to set up."""

import cython
from cython import address, cfunc, declare
from cython.cimports.cpython.buffer import PyBuffer_Release, PyObject_GetBuffer


@cfunc
def data_of(array, layout: cython.int) -> cython.p_void:
    """Where the items are, for as long as the array lives. It raises if they lie otherwise."""
    view = declare(Py_buffer)  # noqa: F821
    PyObject_GetBuffer(array, address(view), layout)
    data: cython.p_void = view.buf
    PyBuffer_Release(address(view))
    return data
