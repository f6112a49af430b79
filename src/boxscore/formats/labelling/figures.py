"""What people draw in a labelling tool. Coordinates have x to the right and y down."""

import math
from collections.abc import Iterable, Sequence
from typing import Any, Literal, NamedTuple

import numpy as np

from boxscore.support.arrays import Floats
from boxscore.support.errors import InputError, show
from boxscore.tables import Masks

# A polygon with this many corners has 99.96% of its ellipse's area.
ELLIPSE_ANGLES = np.linspace(0, 2 * np.pi, 128, endpoint=False)
UNIT_CIRCLE = np.column_stack([np.cos(ELLIPSE_ANGLES), np.sin(ELLIPSE_ANGLES)])
LARGEST = 1e15
ABSENT, OCCLUDED, VISIBLE = 0, 1, 2
RECTANGLES = "box", "quad"
AREAS = (*RECTANGLES, "polygon", "bitmap")


class Figure(NamedTuple):
    """One shape.

    Attributes:
        kind: A "box" is upright, and a "quad" is a rotated one. Lines and points enclose nothing.
        points: [N, 2]. A box or a bitmap has its least and its greatest corner. `Export.add`
            also takes x, y, x, y ... as they were written, which spares an array for each shape.
        pixels: A bitmap's one mask, from its least corner, with an empty row below.
        keypoints: For points that have names, each one's name and visibility.
    """

    kind: Literal["box", "quad", "polygon", "bitmap", "points", "line"]
    points: Any
    pixels: Masks | None = None
    keypoints: tuple[tuple[str, int], ...] = ()


class Drawn(NamedTuple):
    """One object: a figure, or several that were grouped. `place` says where the file has it."""

    label: str
    place: str
    figures: list[Figure]

    def parts(self, *kinds: str) -> list[Figure]:
        """Its figures of these kinds."""
        return [figure for figure in self.figures if figure.kind in kinds]

    @property
    def is_pose(self) -> bool:
        """A skeleton is an object even without a box. A loose point is not."""
        return any(len(figure.keypoints) > 1 for figure in self.figures)


def numbers(values: Any, place: str, shape: tuple[int, ...] = (-1,)) -> Floats:
    """Finite coordinates, or an error that names their place."""
    try:
        found = np.array(values, np.float64)
        if found.size and found.shape[1:] == shape[1:] and np.abs(found).max() < LARGEST:
            return found.reshape(shape)
    except TypeError, ValueError, OverflowError:
        pass
    raise not_coordinates(values, place)


def few_numbers(values: Sequence[Any], place: str) -> list[float]:
    """The same as a flat list, which is quicker for a handful."""
    try:
        found = list(map(float, values))
        if sum(map(abs, found)) < LARGEST:
            return found
    except TypeError, ValueError, OverflowError:
        pass
    raise not_coordinates(values, place)


def not_coordinates(values: Any, place: str) -> InputError:
    """The error for values that are missing, not numbers, or not finite."""
    return InputError(f"{place}: expected coordinates, but found {show(values)}.")


def box(x: Any, y: Any, other_x: Any, other_y: Any, place: str) -> Figure:
    """An upright box from opposite corners, which tools keep in the order they were dragged in."""
    try:
        x, y, other_x, other_y = float(x), float(y), float(other_x), float(other_y)
    except TypeError, ValueError, OverflowError:
        raise not_coordinates([[x, y], [other_x, other_y]], place) from None
    if x > other_x:
        x, other_x = other_x, x
    if y > other_y:
        y, other_y = other_y, y
    return Figure("box", (x, y, other_x, other_y))


def corners_of(figure: Figure) -> Sequence[Sequence[float]]:
    """The outline of a box, a quad or a polygon. For so few numbers, NumPy is the slower."""
    points: list[Any] = np.asarray(figure.points).tolist()
    if figure.kind != "box":
        return points
    (left, top), (right, bottom) = points
    return (left, top), (right, top), (right, bottom), (left, bottom)


def turned(figure: Figure, degrees: float, pivot: Iterable[float]) -> Figure:
    """A box or a polygon, turned clockwise on the screen."""
    if not degrees % 360:
        return figure
    cos, sin = math.cos(math.radians(degrees)), math.sin(math.radians(degrees))
    x, y = pivot
    offsets = [(across - x, down - y) for across, down in corners_of(figure)]
    points = [(dx * cos - dy * sin + x, dx * sin + dy * cos + y) for dx, dy in offsets]
    return Figure("quad" if figure.kind == "box" else "polygon", np.array(points))


def ellipse(centre: Sequence[float], radii: Any, degrees: float = 0) -> Figure:
    """An ellipse, as a polygon."""
    return turned(Figure("polygon", UNIT_CIRCLE * radii + centre), degrees, centre)
