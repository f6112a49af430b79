"""Which keys hold each geometry's shapes, and how their columns become shapes and boxes."""

from __future__ import annotations

import re
from collections.abc import Callable, Mapping
from dataclasses import replace
from functools import partial
from typing import Any, NamedTuple

import numpy as np

from boxscore.formats.coco.document import RECORDS_KEY, FieldMaker
from boxscore.formats.coco.fields import Field, NumberField
from boxscore.formats.coco.shape_fields import ListField, Lists, MaskField, OptionalBoxField
from boxscore.support.arrays import Floats
from boxscore.support.errors import choose
from boxscore.tables import Masks, Origin, Poses, Quads, Shapes

# In order of preference. "obb" is hotcoco's key; "poly" and "rbox" are Ultralytics'.
ORIENTED_KEYS = "obb", "poly", "rbox", "bbox", "segmentation"
# The scanner sets aside this many numbers for every record that a block could hold.
WIDEST_COLUMN = 512

_GEOMETRY_OF_KEY = {"bbox": "box", "segmentation": "mask", "keypoints": "keypoints"}
_GEOMETRY_OF_KEY |= dict.fromkeys(ORIENTED_KEYS[:3], "oriented")
_A_BOX = re.compile(rb'"bbox"\s*:\s*\[\s*[^\]\s]')
_A_FLAT_POSE = re.compile(rb'"keypoints"\s*:\s*\[[-+.,eE\d\s]+\]')
_A_SHAPE = {
    "mask": re.compile(rb'"segmentation"\s*:\s*(\{|\[\s*\[)'),
    "keypoints": re.compile(rb'"keypoints"\s*:\s*\[[\s\[]*[-\d]'),
    "oriented": re.compile(rb'"(obb|poly|rbox)"\s*:\s*\['),
}


class ShapeReader(NamedTuple):
    """`shapes(columns, origin, is_truth)` gives the argument that the tables call `keyword`."""

    keyword: str
    fields: FieldMaker
    shapes: Callable[[Mapping[str, Any], Origin, bool], Shapes]


def shape_reader(geometry: str, head: bytes = b"") -> ShapeReader | None:
    """None for boxes. If a file's start shows the length of a pose, poses are read in one pass."""
    reader = choose("geometry", geometry, _READERS)
    if reader and geometry == "keypoints" and (pose := _A_FLAT_POSE.search(head)):
        length = pose.group().count(b",") + 1
        if length % 3 == 0 and length <= WIDEST_COLUMN:
            return reader._replace(fields=partial(_pose_fields, length))
    return reader


def geometry_in_text(head: bytes) -> str:
    """What to draw boxes from, judging by a file's start: "box" unless it has only other shapes."""
    if _A_BOX.search(head):
        return "box"
    return next((name for name, pattern in _A_SHAPE.items() if pattern.search(head)), "box")


def geometry_in_objects(parsed: Any) -> str:
    """The same, judging by the first record."""
    records = parsed.get(RECORDS_KEY) if isinstance(parsed, Mapping) else parsed
    first = records[0] if isinstance(records, list | tuple) and records else None
    for key, geometry in _GEOMETRY_OF_KEY.items():
        value = first.get(key) if isinstance(first, Mapping) else None
        if value is not None and (not isinstance(value, list | tuple) or value):
            return geometry
    return "box"


def boxes_of(
    stored: Lists, shapes: Shapes, derive: Callable[[Any], Floats], origin: Origin
) -> Floats:
    """Each record's "bbox", or where it has none, the box derived from its shape."""
    if not isinstance(shapes, Quads):
        stored.require(np.isin(stored.lengths, (0, 4)), '"bbox" must be 4 finite numbers', origin)
    rows, numbers = stored.of_length(4)
    if len(rows) == len(shapes):
        return numbers
    boxes = derive(shapes)
    if len(rows):
        boxes = boxes.copy()
        boxes[rows] = numbers
    return boxes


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


def _pose_fields(length: int = 0) -> list[Field]:
    points = NumberField("keypoints", length) if length else ListField("keypoints")
    return [OptionalBoxField(), points, NumberField("num_keypoints", required=False)]


def _poses(columns: Mapping[str, Any], origin: Origin, is_truth: bool) -> Poses:
    numbers, counts = columns["keypoints"], columns["num_keypoints"]
    if isinstance(numbers, Lists):
        wanted = '"keypoints" must be x, y, visibility triples'
        numbers.require(np.maximum(numbers.lengths, 0) % 3 == 0, wanted, origin)
        numbers = numbers.rows(origin)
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


_READERS = {
    "box": None,
    "mask": ShapeReader("masks", _mask_fields, _masks),
    "keypoints": ShapeReader("keypoints", _pose_fields, _poses),
    "oriented": ShapeReader("corners", _oriented_fields, _quads),
}
