"""What a tool's files say, as columns with a row for each figure."""

from array import array
from collections.abc import Iterable
from dataclasses import dataclass, field
from functools import cached_property
from itertools import groupby
from typing import Any

import numpy as np

from boxscore.formats.common.values import is_true
from boxscore.formats.labelling.figures import LARGEST, RECTANGLES, Drawn, Figure, not_coordinates
from boxscore.support.arrays import Array, Floats
from boxscore.support.errors import InputError, show

MARKS = "score", "confidence", "is_crowd", "iscrowd", "crowd", "difficult"


@dataclass
class Export:
    """A reader adds an image, then its figures.

    Attributes:
        complete: Whether images without objects are listed too.
        normalised: Whether coordinates are fractions of the image.
        classes, keypoint_names: The labels and the order of keypoints, if they are declared.
        sizes: Each image's width and height, as they were written.
        starts: Where each figure's points start, and where the last end.
        scores, groups: By row, for the figures that have one.
        detailed: By row, the figures that are more than a kind and points.
        crowd, difficult: The rows that have the mark.
    """

    name: str
    complete: bool = True
    normalised: bool = False
    classes: list[str] = field(default_factory=list)
    keypoint_names: list[str] = field(default_factory=list)
    sizes: dict[str, tuple[Any, Any]] = field(default_factory=dict)

    image: list[int] = field(default_factory=list)
    labels: list[str] = field(default_factory=list)
    places: list[str] = field(default_factory=list)
    kinds: list[Any] = field(default_factory=list)
    coordinates: array[float] = field(default_factory=lambda: array("d"))
    starts: list[int] = field(default_factory=lambda: [0])
    scores: dict[int, Any] = field(default_factory=dict)
    groups: dict[int, str] = field(default_factory=dict)
    detailed: dict[int, Figure] = field(default_factory=dict)
    crowd: list[int] = field(default_factory=list)
    difficult: list[int] = field(default_factory=list)

    def add_image(self, name: str, width: Any, height: Any, place: str) -> None:
        """List an image. Sizes are optional: what needs one refuses its absence."""
        if name in self.sizes:
            raise InputError(f"{place}: image {show(name)} is listed twice. Keep one of them.")
        self.sizes[name] = width, height

    def add(self, figure: Figure, label: str, place: str, group: Any) -> None:
        """Add a figure to the last image."""
        row, (kind, points, pixels, keypoints) = len(self.image), figure
        try:
            if isinstance(points, np.ndarray):
                self.coordinates.frombytes(points.tobytes())
            else:
                self.coordinates.fromlist([*map(float, points)])
        except TypeError, ValueError, OverflowError:
            raise not_coordinates(points, place) from None
        self.image.append(len(self.sizes) - 1)
        self.labels.append(label)
        self.places.append(place)
        self.kinds.append(kind)
        self.starts.append(len(self.coordinates) // 2)
        if group is not None:
            self.groups[row] = str(group)
        if keypoints or pixels is not None:
            self.detailed[row] = figure

    def mark(self, attributes: dict[str, Any]) -> None:
        """Give the last figure the score and the flags that are among its attributes."""
        if attributes.keys().isdisjoint(MARKS):
            return
        row, get = len(self.image) - 1, attributes.get
        self.scores[row] = get("score", get("confidence"))
        if is_true(get("is_crowd", get("iscrowd", get("crowd")))):
            self.crowd.append(row)
        if is_true(get("difficult")):
            self.difficult.append(row)

    @cached_property
    def points(self) -> Floats:
        """[P, 2] of all the figures."""
        points = np.frombuffer(self.coordinates).reshape(-1, 2)
        if not (sound := np.abs(points) < LARGEST).all():
            point = np.argmin(sound.all(axis=1))
            row = np.searchsorted(self.starts, point, "right") - 1
            raise not_coordinates(points[point].tolist(), self.places[row])
        return points

    def points_of(self, rows: Array) -> tuple[Floats, Array]:
        """The points of the figures at some rising rows, and how many each has."""
        lengths, is_wanted = np.diff(self.starts), np.zeros(len(self.kinds), np.bool_)
        is_wanted[rows] = True
        return self.points.compress(np.repeat(is_wanted, lengths), axis=0), lengths[rows]

    @cached_property
    def parts(self) -> dict[int, list[int]]:
        """The rows that join another's object, by the row of that object."""
        parts: dict[int, list[int]] = {}
        for _, rows in groupby(self.groups, self.image.__getitem__):
            self._join(rows, parts)
        return parts

    def drawn(self, row: int) -> Drawn:
        """The object that starts at a row."""
        figures = [
            self.detailed.get(own)
            or Figure(self.kinds[own], self.points[self.starts[own] : self.starts[own + 1]])
            for own in (row, *self.parts.get(row, ()))
        ]
        return Drawn(self.labels[row], self.places[row], figures)

    def _join(self, rows: Iterable[int], parts: dict[int, list[int]]) -> None:
        """One image's figures with the same group and the same label are one object.

        Loose points join their group's object whatever their label. Two boxes are never one object.
        """
        by_label: dict[tuple[str, str], int] = {}
        by_group: dict[str, int] = {}
        with_box = set()
        for row in sorted(rows, key=lambda row: self.kinds[row] == "points"):
            key, kind = (self.groups[row], self.labels[row]), self.kinds[row]
            whole = by_group.get(key[0]) if kind == "points" else by_label.get(key)
            if whole is not None and not (kind in RECTANGLES and whole in with_box):
                parts.setdefault(whole, []).append(row)
            elif kind != "line":
                whole = by_label[key] = row
                by_group.setdefault(key[0], row)
            if kind in RECTANGLES:
                with_box.add(whole)
