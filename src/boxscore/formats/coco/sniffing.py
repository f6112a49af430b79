"""What the start of a document shows of its shapes, before it is read."""

import re
from collections.abc import Mapping
from typing import Any

from boxscore.formats.coco.document import RECORDS_KEY

# The scanner sets aside this many numbers for every record that a block could hold.
WIDEST_COLUMN = 512

_GEOMETRY_OF_KEY = {"bbox": "box", "segmentation": "mask", "keypoints": "keypoints"}
_GEOMETRY_OF_KEY |= dict.fromkeys(("obb", "poly", "rbox"), "oriented")
_A_BOX = re.compile(rb'"bbox"\s*:\s*\[\s*[^\]\s]')
_A_FLAT_POSE = re.compile(rb'"keypoints"\s*:\s*\[[-+.,eE\d\s]+\]')
_A_SHAPE = {
    "mask": re.compile(rb'"segmentation"\s*:\s*(\{|\[\s*\[)'),
    "keypoints": re.compile(rb'"keypoints"\s*:\s*\[[\s\[]*[-\d]'),
    "oriented": re.compile(rb'"(obb|poly|rbox)"\s*:\s*\['),
}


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


def pose_length(head: bytes) -> int:
    """How many numbers the first pose has, if the scanner can read that many directly, else 0."""
    length = pose.group().count(b",") + 1 if (pose := _A_FLAT_POSE.search(head)) else 0
    return length if length % 3 == 0 and length <= WIDEST_COLUMN else 0
