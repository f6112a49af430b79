"""Where a polygon's side crosses the pixel columns, exactly as in COCO.

COCO walks each side in steps of a fifth of a pixel. Only the steps that cross the middle of a
column have any effect, so those alone are computed here, with COCO's arithmetic.
"""

import cython
from cython import Py_ssize_t, bint, cast, cfunc, double, exceptval, nogil, pointer
from cython.cimports.boxscore.tables.masks.kernels.tracing import FINE, MIDDLE
from cython.cimports.libc.stdint import int64_t

Point = cython.struct(x=int64_t, y=int64_t)


@cfunc
@nogil
@exceptval(check=False)
def _rounded(value: double) -> int64_t:
    """COCO's rounding, which truncates toward zero."""
    return cast(int64_t, value + 0.5)


@cfunc
@nogil
@exceptval(check=False)
def _pixel(fine: int64_t, limit: int64_t) -> int64_t:
    """The first row or column whose middle is at or past a fine coordinate."""
    return min((max(fine, 0) + MIDDLE) // FINE, limit)


@cfunc
@nogil
@exceptval(check=False)
def _shallow_crossing(left: Point, slope: double, fine_x: int64_t) -> int64_t:
    """The lesser y of the step from `fine_x` to the next x."""
    return _rounded(left.y + slope * (fine_x - left.x + (slope < 0)))


@cfunc
@nogil
@exceptval(check=False)
def _steep_crossing(top: Point, slope: double, fine_x: int64_t) -> int64_t:
    """The last y before x steps across. An estimate is corrected by COCO's own arithmetic."""
    rising: bint = slope > 0
    steps: int64_t = cast(int64_t, (fine_x + 0.5 - top.x) / slope)
    while (_rounded(top.x + slope * steps) > fine_x) == rising:
        steps -= 1
    while (_rounded(top.x + slope * (steps + 1)) > fine_x) != rising:
        steps += 1
    return top.y + steps


@cfunc
@nogil
@exceptval(check=False)
def trace_side(
    start: cython.p_const_double,
    end: cython.p_const_double,
    height: int64_t,
    width: int64_t,
    flips: pointer[int64_t],
) -> Py_ssize_t:
    """Write `x << 32 | y` for each column that the side crosses, and return how many there are."""
    a: Point = Point(_rounded(FINE * start[0]), _rounded(FINE * start[1]))
    b: Point = Point(_rounded(FINE * end[0]), _rounded(FINE * end[1]))
    first: int64_t = _pixel(min(a.x, b.x), width)
    stop: int64_t = _pixel(max(a.x, b.x), width)
    if first == stop:
        return 0
    steep: bint = max(a.x - b.x, b.x - a.x) < max(a.y - b.y, b.y - a.y)
    if (a.y > b.y) if steep else (a.x > b.x):
        a, b = b, a
    across: double = b.x - a.x
    slope: double = across / (b.y - a.y) if steep else (b.y - a.y) / across
    x: int64_t
    for x in range(first, stop):
        fine_x: int64_t = FINE * x + MIDDLE
        fine_y: int64_t = (
            _steep_crossing(a, slope, fine_x) if steep else _shallow_crossing(a, slope, fine_x)
        )
        flips[x - first] = x << 32 | _pixel(fine_y, height)
    return stop - first
