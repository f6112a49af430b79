"""Checks an image's small arrays as they are added to one long column.

A check in NumPy takes microseconds however small the array, which would be most of the cost of a
batch of one image.
"""

import cython
import numpy as np
from cython import (
    Py_ssize_t,
    address,
    bint,
    cast,
    cfunc,
    declare,
    double,
    exceptval,
    nogil,
    pointer,
)
from cython.cimports.cpython.buffer import (
    PyBUF_RECORDS_RO,
    PyBuffer_IsContiguous,
    PyBuffer_Release,
    PyObject_GetBuffer,
)
from cython.cimports.libc.math import INFINITY
from cython.cimports.libc.stdint import int64_t

Number = cython.fused_type(cython.float, double, int64_t)
FIRST_ROWS = declare(Py_ssize_t, 1024)
_ndarray = declare(object, np.ndarray)


@cfunc
@nogil
@exceptval(check=False)
def _widen(source: pointer[Number], target: pointer[double], count: Py_ssize_t) -> cython.void:
    i: Py_ssize_t
    for i in range(count):
        target[i] = source[i]


@cython.final
@cython.cclass
class Column:
    """A growing float64 column, filled from the entry `key` of each image's dict.

    Args:
        shape: The shape of one row: (), or (width,).
        default: The value of each row of an image without the entry. None: it is required.
        limits: Values lie strictly between these two.
        whole: Whether values are whole numbers.
        box_form: For boxes whose sizes must not be negative, "xyxy" or another form.
    """

    key = declare(str, visibility="readonly")
    shape = declare(tuple, visibility="readonly")
    default = declare(object, visibility="readonly")
    array = declare(object, visibility="readonly")
    values: double[::1]
    width: Py_ssize_t
    low: double
    high: double
    whole: bint
    boxes: bint
    corners: bint

    def __init__(
        self, key, shape=(), default=None, limits=(-INFINITY, INFINITY), whole=False, box_form=None
    ) -> None:
        self.key, self.shape, self.default, self.whole = key, shape, default, whole
        self.low, self.high = limits
        self.boxes, self.corners = box_form is not None, box_form == "xyxy"
        self.array = np.empty((FIRST_ROWS, *shape))
        self.values, self.width = self.array.reshape(-1), self.array[0].size

    @cfunc
    @exceptval(-1)
    def _put(self, given, start: Py_ssize_t, rows: Py_ssize_t) -> bint:
        """Write an array, or the default for None, from row `start`. False if it is unfit."""
        first: Py_ssize_t = start * self.width
        end: Py_ssize_t = first + rows * self.width
        if end > self.values.shape[0]:
            self._grow(start, start + rows)
        if given is None:
            if self.default is None:
                return False
            self.values[first:end] = cast(double, self.default)
            return True
        if not self._copy_usual(given, first, rows):
            kinds = "fiu" if self.whole else "fiub"
            if given.shape != (rows, *self.shape) or given.dtype.kind not in kinds:
                return False
            self.array[start : start + rows] = given
        return self._fits(first, end)

    @cfunc
    @exceptval(-1)
    def _copy_usual(self, given, start: Py_ssize_t, rows: Py_ssize_t) -> bint:
        """Copy contiguous float32, float64 or int64 of the right shape. False for anything else."""
        view = declare(Py_buffer)  # noqa: F821
        PyObject_GetBuffer(given, address(view), PyBUF_RECORDS_RO)
        usual: bint = (
            view.ndim == 1 + len(self.shape)
            and view.shape[0] == rows
            and view.len == rows * self.width * view.itemsize
            and view.format[1] == 0
            and PyBuffer_IsContiguous(address(view), b"C")
        )
        count: Py_ssize_t = rows * self.width
        target: pointer[double] = address(self.values[0]) + start
        if usual and view.format[0] == b"f":
            _widen(cast(pointer[cython.float], view.buf), target, count)
        elif usual and view.format[0] == b"d":
            _widen(cast(pointer[double], view.buf), target, count)
        elif usual and view.itemsize == 8 and (view.format[0] == b"l" or view.format[0] == b"q"):
            _widen(cast(pointer[int64_t], view.buf), target, count)
        else:
            usual = False
        PyBuffer_Release(address(view))
        return usual

    @cfunc
    @exceptval(check=True)
    def _grow(self, used: Py_ssize_t, needed: Py_ssize_t) -> cython.void:
        larger = np.empty((4 * needed, *self.shape))
        larger[:used] = self.array[:used]
        self.array, self.values = larger, larger.reshape(-1)

    @cfunc
    @nogil
    @exceptval(check=False)
    def _fits(self, start: Py_ssize_t, end: Py_ssize_t) -> bint:
        fits: bint = True
        i: Py_ssize_t
        for i in range(start, end):
            fits &= (self.values[i] > self.low) & (self.values[i] < self.high)
        if fits and self.whole:
            for i in range(start, end):
                fits &= self.values[i] == cast(int64_t, self.values[i])
        if self.boxes:
            for i in range(start, end, 4):
                fits &= self.values[i + 2] >= self.corners * self.values[i]
                fits &= self.values[i + 3] >= self.corners * self.values[i + 1]
        return fits


def put_image(columns: list, entries, start: Py_ssize_t, to_numpy) -> Py_ssize_t:
    """Write an image's entries from row `start`. The number of its rows, or -1 if one is unfit."""
    rows: Py_ssize_t = -1
    column: Column
    for column in columns:
        given = entries.get(column.key)
        if given is not None and type(given) is not _ndarray:
            given = to_numpy(given)
        if rows < 0:
            if given is None or not given.ndim:
                return -1
            rows = len(given)
        if not column._put(given, start, rows):
            return -1
    return rows
