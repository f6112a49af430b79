"""Areas and intersections of quadrilaterals.

One that is not convex is cut into two triangles, so that every intersection is a convex clipping.
"""

import cython
import numpy as np
from cython import Py_ssize_t, address, bint, cfunc, declare, double, exceptval, nogil, pointer
from cython.cimports.boxscore.support.kernels.intrinsics import Ints
from cython.cimports.libc.math import fabs

Corners = cython.typedef(cython.const[double][:, :, ::1])
Point = cython.struct(x=double, y=double)
# One convex piece of four points, or two of three. Each turns left.
Pieces = cython.struct(points=Point[6], count=cython.int, sides=cython.int, crossed=bint)


@cfunc
@nogil
@exceptval(check=False)
def _turn(a: Point, b: Point, c: Point) -> double:
    """Twice the triangle's area, positive if `c` is left of the line from `a` to `b`."""
    return (b.x - a.x) * (c.y - a.y) - (b.y - a.y) * (c.x - a.x)


@cfunc
@nogil
@exceptval(check=False)
def _between(a: Point, b: Point, at_a: double, at_b: double) -> Point:
    """Where a linear function is zero. Dividing last keeps whole coordinates exact."""
    fall: double = at_a - at_b
    return Point(a.x + (b.x - a.x) * at_a / fall, a.y + (b.y - a.y) * at_a / fall)


@cfunc
@nogil
@exceptval(check=False)
def _area(points: pointer[Point], count: cython.int) -> double:
    twice: double = 0
    i: cython.int
    for i in range(2, count):
        twice += _turn(points[0], points[i - 1], points[i])
    return twice / 2


@cfunc
@nogil
@exceptval(check=False)
def _set_triangle(out: pointer[Point], a: Point, b: Point, c: Point) -> cython.void:
    out[0] = a
    if _turn(a, b, c) < 0:
        b, c = c, b
    out[1], out[2] = b, c


@cfunc
@nogil
@exceptval(check=False)
def _split(corners: Corners, row: Py_ssize_t, origin: Point, out: pointer[Pieces]) -> cython.void:
    p = declare(Point[4])
    turns = declare(double[4])
    i: cython.int
    for i in range(4):
        p[i] = Point(corners[row, i, 0] - origin.x, corners[row, i, 1] - origin.y)
    for i in range(4):
        turns[i] = _turn(p[(i + 3) & 3], p[i], p[(i + 1) & 3])
    # A diagonal lies inside if the two corners that it passes turn the same way.
    first_inside: bint = turns[1] * turns[3] >= 0
    second_inside: bint = turns[0] * turns[2] >= 0
    out.crossed = not (first_inside or second_inside)
    if turns[1] * turns[3] > 0 and turns[0] * turns[2] > 0:
        out.count, out.sides = 1, 4
        for i in range(4):
            out.points[i] = p[i if turns[0] > 0 else (4 - i) & 3]
        return
    out.count, out.sides = 2, 3
    if out.crossed:
        i = turns[0] * turns[1] > 0  # Side `i` crosses the opposite one.
        a: Point = p[i]
        b: Point = p[i + 1]
        c: Point = p[i + 2]
        d: Point = p[(i + 3) & 3]
        middle: Point = _between(a, b, turns[(i + 3) & 3], turns[i + 2])
        _set_triangle(out.points, middle, b, c)
        _set_triangle(address(out.points[3]), middle, d, a)
    else:
        i = not first_inside
        _set_triangle(out.points, p[i], p[i + 1], p[i + 2])
        _set_triangle(address(out.points[3]), p[i + 2], p[(i + 3) & 3], p[i])


@cfunc
@nogil
@exceptval(check=False)
def _clipped_area(
    subject: pointer[Point], count: cython.int, window: pointer[Point], sides: cython.int
) -> double:
    """Sutherland and Hodgman's clipping."""
    if _area(window, sides) <= 0:
        return 0
    # Even with rounding, a pass adds at most half as many points again: 4, 6, 9, 13, 19.
    buffers = declare(Point[40])
    side: cython.int
    i: cython.int
    for side in range(sides):
        start: Point = window[side]
        end: Point = window[side + 1 if side + 1 < sides else 0]
        out: pointer[Point] = address(buffers[20 * (side & 1)])
        kept: cython.int = 0
        previous: Point = subject[count - 1]
        previous_turn: double = _turn(start, end, previous)
        for i in range(count):
            turn: double = _turn(start, end, subject[i])
            if turn * previous_turn < 0:
                out[kept] = _between(previous, subject[i], previous_turn, turn)
                kept += 1
            out[kept] = subject[i]
            kept += turn >= 0
            previous, previous_turn = subject[i], turn
        if kept < 3:
            return 0
        subject, count = out, kept
    return max(_area(subject, count), 0.0)


def measure(corners: Corners) -> tuple:
    """Each one's area, and whether two of its sides cross."""
    area_array, crossed_array = np.zeros(corners.shape[0]), np.zeros(corners.shape[0], np.uint8)
    areas: double[::1] = area_array
    crossed: cython.uchar[::1] = crossed_array
    pieces = declare(Pieces)
    row: Py_ssize_t
    i: cython.int
    with nogil:
        for row in range(corners.shape[0]):
            _split(corners, row, Point(corners[row, 0, 0], corners[row, 0, 1]), address(pieces))
            for i in range(pieces.count):
                areas[row] += fabs(_area(address(pieces.points[3 * i]), pieces.sides))
            crossed[row] = pieces.crossed
    return area_array, crossed_array.view(np.bool_)


def shared_areas(a_corners: Corners, a_rows: Ints, b_corners: Corners, b_rows: Ints):
    """Per pair, the area of the intersection."""
    result = np.zeros(a_rows.shape[0])
    shared: double[::1] = result
    a = declare(Pieces)
    b = declare(Pieces)
    pair: Py_ssize_t
    i: cython.int
    j: cython.int
    with nogil:
        for pair in range(a_rows.shape[0]):
            # Working near the shapes keeps precision, however far they are from the origin.
            origin: Point = Point(a_corners[a_rows[pair], 0, 0], a_corners[a_rows[pair], 0, 1])
            _split(a_corners, a_rows[pair], origin, address(a))
            _split(b_corners, b_rows[pair], origin, address(b))
            for i in range(a.count):
                for j in range(b.count):
                    shared[pair] += _clipped_area(
                        address(a.points[3 * i]), a.sides, address(b.points[3 * j]), b.sides
                    )
    return result
