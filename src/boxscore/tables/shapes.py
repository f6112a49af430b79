"""What every column of shapes can do, and the two that are plain points: poses and quads."""

from abc import ABC, abstractmethod
from collections.abc import Sequence
from dataclasses import dataclass, fields, replace
from functools import cache
from typing import Any, ClassVar, Self

import numpy as np

from boxscore.support.arrays import Array, Counts, Flags, Floats, spans_of
from boxscore.support.errors import InputError, show
from boxscore.support.threads import parallel_map, row_tasks
from boxscore.tables.conversion import float_column
from boxscore.tables.kernels.points import fill_corners, fill_extents, moved_runs, unlabelled
from boxscore.tables.origin import Origin

# Far below where the products in an intersection would overflow.
MAX_CORNER = 1e12
# Angles in radians stay well below this, and angles in degrees do not.
LARGEST_RADIANS = 4 * np.pi


@dataclass(frozen=True, eq=False)
class Shapes(ABC):
    """A column of masks, poses or oriented boxes. Build one with `of`.

    By default, each field is an array with one row for each shape.
    """

    GEOMETRY: ClassVar[str]

    @classmethod
    @abstractmethod
    def of(cls, values: Any, origin: Origin | None = None) -> Self:
        """Check and convert what a caller holds. A column of this kind is returned as it is."""

    @abstractmethod
    def hulls(self) -> Floats:
        """[N, 4] upright boxes around the shapes, as xywh."""

    @abstractmethod
    def moved(self, scale: Any, shift: Any = 0.0) -> Self:
        """Every point as `point * scale + shift`. Each is a number, (x, y), or [N, 2]."""

    def __len__(self) -> int:
        return len(self._arrays()[0])

    def __getitem__(self, rows: Array | slice, /) -> Self:
        """The rows at some positions, or where a mask is true."""
        return type(self)(*(np.ascontiguousarray(array[rows]) for array in self._arrays()))

    @classmethod
    def concatenate(cls, parts: Sequence[Self]) -> Self:
        """The rows of one or more columns, in order."""
        parts = [part for part in parts if len(part)] or parts[:1]
        return cls(*map(np.concatenate, zip(*(part._arrays() for part in parts), strict=True)))

    def _arrays(self) -> list[Array]:
        return [getattr(self, name) for name in _field_names(type(self))]

    def _require(self, array: Any, dtype: type, shape: tuple[int, ...]) -> None:
        """Kernels trust a field's shape, so one that was not made by `of` is held to it too."""
        is_array = isinstance(array, np.ndarray) and array.flags.c_contiguous
        if not (is_array and array.dtype == dtype and array.shape == shape):
            name = type(self).__name__
            raise InputError(f"Build {name} with {name}.of(...), not from {show(array)}.")


@dataclass(frozen=True, eq=False)
class Poses(Shapes):
    """Keypoints.

    Attributes:
        points: [N, K, 3] x, y and visibility. A true point is labelled if that is above 0.
        unlabelled: Per row, whether the source says that it has no labelled point.
    """

    points: Floats
    unlabelled: Flags

    GEOMETRY = "keypoints"

    def __post_init__(self) -> None:
        self._require(self.points, np.float64, (*np.shape(self.points)[:2], 3))
        self._require(self.unlabelled, np.bool_, self.points.shape[:1])

    @classmethod
    def of(cls, values: Any, origin: Origin | None = None, copy: bool = True) -> Poses:
        """From [N, K, 3], COCO's flat [N, 3K], or [N, K, 2] with every point labelled."""
        if isinstance(values, Poses):
            return values
        origin = origin or Origin("keypoints", unit="row")
        points = float_column(values, "keypoints", None, origin, copy)
        if points.shape[:1] == (0,) and points.ndim < 3:
            points = points.reshape(0, 0, 3)
        elif points.ndim == 2 and points.shape[1] % 3 == 0:
            points = points.reshape(len(points), -1, 3)
        elif points.ndim == 3 and points.shape[2] == 2:
            points = np.concatenate([points, np.ones_like(points[..., :1])], axis=2)
        if points.ndim != 3 or points.shape[2] != 3 or (len(points) and not points.size):
            raise InputError(
                f"{origin.name}: keypoints must have shape [N, K, 3], [N, K, 2] or [N, 3K], "
                f"not {list(points.shape)}."
            )
        return cls(points, unlabelled(points))

    def hulls(self, labelled_only: bool = False) -> Floats:
        """COCO draws a detection's box around all of its points, whatever their visibility."""
        return _extents(self.points, labelled_only)

    def moved(self, scale: Any, shift: Any = 0.0) -> Poses:
        return replace(self, points=_moved(self.points, scale, shift))

    @classmethod
    def concatenate(cls, parts: Sequence[Poses]) -> Poses:
        if len(lengths := sorted({part.points.shape[1] for part in parts if len(part)})) > 1:
            raise InputError(f"Every pose must have as many keypoints, but found {lengths}.")
        return super().concatenate(parts)


@dataclass(frozen=True, eq=False)
class Quads(Shapes):
    """Oriented boxes, or any quadrilaterals.

    Attributes:
        corners: [N, 4, 2] x and y, in order around the outline, in either direction.
    """

    corners: Floats

    GEOMETRY = "oriented"

    def __post_init__(self) -> None:
        self._require(self.corners, np.float64, (*np.shape(self.corners)[:1], 4, 2))

    @classmethod
    def of(cls, values: Any, origin: Origin | None = None, copy: bool = True) -> Quads:
        """From [N, 4, 2] or [N, 8] corners."""
        if isinstance(values, Quads):
            return values
        origin = origin or Origin("corners", unit="row")
        corners = float_column(values, "corners", None, origin, copy)
        if corners.shape[1:] not in ((4, 2), (8,)) and corners.shape != (0,):
            raise InputError(
                f"{origin.name}: corners must have shape [N, 4, 2] or [N, 8], "
                f"not {list(corners.shape)}."
            )
        return cls(_within_reach(corners, origin).reshape(-1, 4, 2))

    @classmethod
    def of_rotated(cls, values: Any, origin: Origin | None = None) -> Quads:
        """From [N, 5] centre x and y, width, height, and the angle from +x toward +y in radians."""
        origin = origin or Origin("rotated", unit="row")
        boxes = float_column(values, "rotated boxes", (-1, 5), origin, copy=False)
        if len(negative := np.flatnonzero((boxes[:, 2] < 0) | (boxes[:, 3] < 0))):
            box = boxes[negative[0]].tolist()
            raise origin.error(negative[0], f"the box {box} has a negative width or height.")
        if len(large := np.flatnonzero(np.abs(boxes[:, 4]) > LARGEST_RADIANS)):
            raise origin.error(
                large[0],
                f"the angle is {boxes[large[0], 4]:g}, which looks like degrees. Tools disagree on "
                "which way those turn. Give radians from +x toward +y, or four corners.",
            )
        boxes, corners = _within_reach(boxes, origin), np.empty((len(boxes), 4, 2))
        parallel_map(lambda rows: fill_corners(boxes[rows], corners[rows]), row_tasks(len(boxes)))
        return cls(corners)

    def hulls(self) -> Floats:
        return _extents(self.corners)

    def moved(self, scale: Any, shift: Any = 0.0) -> Quads:
        return Quads(_moved(self.corners, scale, shift))


@cache
def _field_names(kind: Any) -> list[str]:
    """Asked for several times for each image of a training loop."""
    return [field.name for field in fields(kind)]


def _extents(points: Floats, labelled_only: bool = False) -> Floats:
    boxes, tasks = np.zeros((len(points), 4)), row_tasks(len(points))
    parallel_map(lambda rows: fill_extents(points[rows], labelled_only, boxes[rows]), tasks)
    return boxes


def _within_reach(rows: Floats, origin: Origin) -> Floats:
    if max(rows.max(initial=0), -rows.min(initial=0)) > MAX_CORNER:
        row = np.argwhere(np.abs(rows) > MAX_CORNER)[0, 0]
        problem = (
            f"an oriented box must lie within {MAX_CORNER:g} of 0, but is {rows[row].tolist()}."
        )
        raise origin.error(row, problem)
    return rows


def moved_points(points: Floats, spans: Counts, scale: Any, shift: Any) -> Floats:
    """The runs of points that `spans` mark, moved as in `Shapes.moved`, and put end to end."""
    pairs = (np.broadcast_to(np.asarray(pair, np.float64), spans.shape) for pair in (scale, shift))
    moved: Floats = moved_runs(points, spans, *pairs)
    return moved


def _moved(points: Floats, scale: Any, shift: Any) -> Floats:
    rows, length, width = points.shape
    spans = spans_of(np.full(rows, length))
    return moved_points(points.reshape(-1, width), spans, scale, shift).reshape(points.shape)
