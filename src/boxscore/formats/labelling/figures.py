"""What people draw in a labelling tool. Coordinates have x to the right and y down."""

from __future__ import annotations

import math
from dataclasses import dataclass, field
from typing import Any, Literal, NamedTuple

import numpy as np

from boxscore.support.arrays import Array, Floats
from boxscore.support.errors import InputError, show

# A polygon with this many corners has 99.96% of its ellipse's area.
ELLIPSE_CORNERS = 128
LARGEST = 1e15
MOST_PIXELS = 1 << 28
ABSENT, OCCLUDED, VISIBLE = 0, 1, 2


class Figure(NamedTuple):
    """One shape.

    Attributes:
        kind: A "box" is upright, and a "quad" is a rotated one. Lines and points enclose nothing.
        points: [N, 2]. A box or a bitmap has its least and its greatest corner.
        pixels: A bitmap's [height, width] flags, from its least corner.
        keypoints: For points that have names, each one's name and visibility.
    """

    kind: Literal["box", "quad", "polygon", "bitmap", "points", "line"]
    points: Floats
    pixels: Array | None = None
    keypoints: tuple[tuple[str, int], ...] = ()


@dataclass
class Drawn:
    """One object: a figure, or several that were grouped. `place` says where the file has it."""

    image: str
    label: str
    place: str
    figures: list[Figure] = field(default_factory=list)
    score: Any = None
    crowd: bool = False
    difficult: bool = False


def numbers(values: Any, place: str, shape: tuple[int, ...] = (-1,)) -> Floats:
    """Finite coordinates, or an error that names their place."""
    try:
        found = np.array(values, np.float64)
        if found.size and found.shape[1:] == shape[1:] and np.abs(found).max() < LARGEST:
            return found.reshape(shape)
    except (TypeError, ValueError, OverflowError):
        pass
    raise InputError(f"{place}: expected coordinates, but found {show(values)}.")


def box(corners: Floats) -> Figure:
    """The upright box around points. Tools keep corners in the order in which they were dragged."""
    return Figure("box", np.sort(corners, axis=0)[[0, -1]])


def corners_of(figure: Figure) -> Floats:
    """The outline of a box, a quad or a polygon."""
    if figure.kind != "box":
        return figure.points
    (left, top), (right, bottom) = figure.points.tolist()
    return np.array([[left, top], [right, top], [right, bottom], [left, bottom]])


def turned(figure: Figure, degrees: float, pivot: Floats) -> Figure:
    """A box or a polygon, turned clockwise on the screen."""
    if not degrees % 360:
        return figure
    cos, sin = math.cos(math.radians(degrees)), math.sin(math.radians(degrees))
    points = (corners_of(figure) - pivot) @ np.array([[cos, sin], [-sin, cos]]) + pivot
    return Figure("quad" if figure.kind == "box" else "polygon", points)


def ellipse(centre: Floats, radii: Any, degrees: float = 0) -> Figure:
    """An ellipse, as a polygon."""
    angles = np.linspace(0, 2 * np.pi, ELLIPSE_CORNERS, endpoint=False)
    points = centre + radii * np.stack([np.cos(angles), np.sin(angles)], axis=1)
    return turned(Figure("polygon", points), degrees, centre)


def bitmap(pixels: Array, left: int = 0, top: int = 0) -> Figure | None:
    """A patch of flags, cut down to those that are set. None if there are none."""
    rows, columns = np.flatnonzero(pixels.any(axis=1)), np.flatnonzero(pixels.any(axis=0))
    if not len(rows):
        return None
    ends = np.array([[columns[0], rows[0]], [columns[-1] + 1, rows[-1] + 1]], np.float64)
    patch = pixels[rows[0] : rows[-1] + 1, columns[0] : columns[-1] + 1].copy()
    return Figure("bitmap", np.add(ends, [left, top]), patch)


def check_pixels(count: float, place: str) -> None:
    """Refuse a bitmap too large to unpack."""
    if not 0 <= count <= MOST_PIXELS:
        raise InputError(f"{place}: a mask has at most {MOST_PIXELS:,} pixels, not {count:,.0f}.")


def is_true(value: Any) -> bool:
    """Whether an attribute, often text, is set."""
    return str(value).strip().lower() in ("true", "1", "1.0", "yes")


def grouped(drawn: list[Drawn], groups: list[Any]) -> list[Drawn]:
    """Join the parts of one image's objects: those with the same group and the same label.

    Loose points join their group's object whatever their label. Two boxes are never one object.
    """
    objects: list[Drawn] = []
    by_label: dict[tuple[str, str], Drawn] = {}
    by_group: dict[str, Drawn] = {}
    parts = list(zip(drawn, groups, strict=True))
    for part, group in sorted(parts, key=lambda pair: pair[0].figures[0].kind == "points"):
        key, kind = (str(group), part.label), part.figures[0].kind
        whole = by_group.get(key[0]) if kind == "points" else by_label.get(key)
        if whole and kind in ("box", "quad"):
            whole = None if any(f.kind in ("box", "quad") for f in whole.figures) else whole
        if group is None or whole is None:
            objects.append(part)
            if group is not None and kind != "line":
                by_label[key] = part
                by_group.setdefault(key[0], part)
        else:
            whole.figures += part.figures
    return objects
