"""Which keys hold each geometry's shapes, and how their columns become shapes and boxes."""

from collections.abc import Callable, Mapping
from dataclasses import replace
from functools import partial
from typing import Any, NamedTuple

import numpy as np

from boxscore.formats.coco.document import FieldMaker
from boxscore.formats.coco.fields import Field, NumberField
from boxscore.formats.coco.shape_fields import ListField, Lists, MaskField, OptionalBoxField
from boxscore.formats.coco.sniffing import pose_length
from boxscore.geometry import geometry_named
from boxscore.support.arrays import Floats
from boxscore.tables import Masks, Origin, Poses, Quads, Shapes

# In order of preference. "obb" is hotcoco's key; "poly" and "rbox" are Ultralytics'.
ORIENTED_KEYS = "obb", "poly", "rbox", "bbox", "segmentation"


class ShapeReader(NamedTuple):
    """`shapes(columns, origin, is_truth)` builds the shapes from the columns of `fields`."""

    fields: FieldMaker
    shapes: Callable[[Mapping[str, Any], Origin, bool], Shapes]


def shape_reader(geometry: str, head: bytes = b"") -> ShapeReader | None:
    """None for boxes. If a file's start shows the length of a pose, poses are read in one pass."""
    if (kind := geometry_named(geometry).SHAPES) is None:
        return None
    if kind is Poses:
        return ShapeReader(partial(_pose_fields, pose_length(head)), _poses)
    return _READERS.get(kind) or _plain_reader(kind)


def boxes_of(
    stored: Lists, shapes: Shapes, derive: Callable[[Any], Floats], origin: Origin
) -> Floats:
    """Each record's "bbox", or where it has none, the box derived from its shape."""
    if not isinstance(shapes, Quads):
        usual = (stored.lengths == 0) | (stored.lengths == 4)
        stored.require(usual, '"bbox" must be 4 finite numbers', origin)
    rows, numbers = stored.of_length(4)
    if len(rows) == len(shapes):
        return numbers
    boxes = derive(shapes)
    if len(rows):
        boxes = boxes.copy()
        boxes[rows] = numbers
    return boxes


def _plain_reader(kind: type[Shapes]) -> ShapeReader:
    """A kind that COCO has no form for is a list of numbers, under its geometry's name."""
    key = kind.GEOMETRY
    return ShapeReader(
        lambda: [OptionalBoxField(), ListField(key)],
        lambda columns, origin, _: kind.of(columns[key].rows(origin, key), origin),
    )


def _mask_fields() -> list[Field]:
    return [OptionalBoxField(), MaskField()]


def _masks(columns: Mapping[str, Any], origin: Origin, is_truth: bool) -> Masks:
    """Box-only exports write an empty "segmentation". One detection's mask may well be empty."""
    masks: Masks = columns["segmentation"](origin)
    empty = masks.is_polygon & (masks.spans[:, 1] - masks.spans[:, 0] <= 1)
    if empty.any() and (is_truth or empty.all()):
        raise origin.error(
            int(empty.argmax()),
            f'"segmentation" is empty ({empty.sum():,} of {len(empty):,} are), so there is no mask '
            "to score. Add the masks, or score boxes (--geometry box).",
        )
    return masks


def _pose_fields(length: int) -> list[Field]:
    points = NumberField("keypoints", length) if length else ListField("keypoints")
    return [OptionalBoxField(), points, NumberField("num_keypoints", required=False)]


def _poses(columns: Mapping[str, Any], origin: Origin, is_truth: bool) -> Poses:
    numbers, counts = columns["keypoints"], columns["num_keypoints"]
    if isinstance(numbers, Lists):
        wanted = '"keypoints" must be x, y, visibility triples'
        numbers.require(np.maximum(numbers.lengths, 0) % 3 == 0, wanted, origin)
        numbers = numbers.rows(origin, "keypoints")
    poses = Poses.of(numbers, origin, copy=False)
    return replace(poses, unlabelled=np.where(np.isnan(counts), poses.unlabelled, counts == 0))


def _oriented_fields() -> list[Field]:
    return [ListField(key, required=False) for key in ORIENTED_KEYS]


def _quads(columns: Mapping[str, Any], origin: Origin, is_truth: bool) -> Quads:
    pending = np.ones(len(columns["bbox"].lengths), np.bool_)
    corners = np.empty((len(pending), 4, 2))
    for key in ORIENTED_KEYS:
        # A polygon may repeat its first point at the end.
        for length in (8, 10) if key in ("poly", "segmentation") else (5, 8):
            rows, numbers = columns[key].of_length(length)
            usable = pending[rows]
            if length == 10:
                usable &= (numbers[:, :2] == numbers[:, 8:]).all(axis=1)
            if not usable.all():
                rows, numbers = rows[usable], numbers[usable]
            quads = _oriented(numbers[:, :8], origin.among(rows))
            if len(rows) == len(pending):
                return quads
            corners[rows], pending[rows] = quads.corners, False
        if key not in ("bbox", "segmentation"):  # These two may hold other things.
            valid = ~pending | (columns[key].lengths == 0)
            columns[key].require(valid, f'"{key}" must be an oriented box', origin)
    if pending.any():
        raise origin.error(
            int(pending.argmax()),
            'found no oriented box. Give "bbox" or "obb" as centre, size and angle in radians, '
            'or "segmentation" as one polygon of four points.',
        )
    return Quads(corners)


def _oriented(numbers: Floats, origin: Origin) -> Quads:
    if numbers.shape[1] == 8:
        return Quads.of(numbers, origin, copy=False)
    return Quads.of_rotated(numbers, origin)


_READERS: dict[type[Shapes], ShapeReader] = {
    Masks: ShapeReader(_mask_fields, _masks),
    Quads: ShapeReader(_oriented_fields, _quads),
}
