"""What `loadRes` adds to result dicts."""

from __future__ import annotations

from collections.abc import Hashable, Mapping, Sequence, Sized
from operator import itemgetter
from typing import Any

import numpy as np

from boxscore.compat.pycocotools import mask
from boxscore.support.errors import InputError, show, show_some
from boxscore.tables import Masks, Origin


class Refusal(InputError, AssertionError):
    """Input that pycocotools refuses with `assert`. Its callers may be waiting to catch that."""


def kind_of(first: Any, origin: Origin) -> str:
    """The kind of a list of results, from its first."""
    if isinstance(first, Mapping):
        for key in KINDS:
            if key in first and (key != "bbox" or not _is_empty(first[key])):
                return key
    wanted = ", ".join(f'"{key}"' for key in KINDS)
    raise origin.error(0, f"expected an object with one of {wanted}, but found {show(first)}.")


def image_ids_of(records: Sequence[Any], origin: Origin) -> set[Any]:
    """The images that have results."""
    try:
        return set(map(itemgetter("image_id"), records))
    except (LookupError, TypeError):
        row = next(
            row
            for row, record in enumerate(records)
            if not isinstance(record, Mapping)
            or not isinstance(record.get("image_id", []), Hashable)
        )
        problem = f'expected an object with an "image_id", but found {show(records[row])}.'
        raise origin.error(row, problem) from None


def are_plain_boxes(records: Sequence[Any]) -> bool:
    """Whether all are box results, and the first has Python numbers, so areas are float64."""
    try:
        all_four = set(map(len, map(itemgetter("bbox"), records))) == {4}
    except (LookupError, TypeError):
        return False
    return (
        all_four
        and "caption" not in records[0]
        and set(map(type, records[0]["bbox"])) <= {int, float}
    )


def check_images(used: set[Any], known: Sequence[Any], name: str) -> None:
    """Refuse results on images that the dataset lacks."""
    if unknown := used.difference(known):
        raise Refusal(
            f"Results do not correspond to current coco set: {name} has {len(unknown):,} image ids "
            f"that the dataset lacks, such as {show_some(unknown)}. "
            f"The dataset's are like {show_some(known) or 'nothing: it has no images'}."
        )


def complete(records: Sequence[Any], kind: str, origin: Origin) -> None:
    """Give each result its `id`, and the `area`, `iscrowd` and `bbox` that its kind implies."""
    try:
        KINDS[kind](records, origin)
    except InputError:
        raise
    except (LookupError, TypeError, ValueError) as error:
        row = next((row for row, record in enumerate(records) if record.get("id") != row + 1), 0)
        row = next((row for row, record in enumerate(records) if kind not in record), row)
        raise origin.error(
            row,
            f'the first result has a "{kind}", so each needs a usable one, '
            f"but found {show(records[row])}.",
        ) from error


def add_outlines(records: Sequence[Any]) -> None:
    """A box result without a segmentation gets its rectangle."""
    for record in records:
        if "segmentation" not in record and "bbox" in record:
            record["segmentation"] = [mask.rectangle(record["bbox"])]


def _complete_captions(records: Sequence[Any], origin: Origin) -> None:
    for number, record in enumerate(records, 1):
        record["id"] = number


def _complete_boxes(records: Sequence[Any], origin: Origin) -> None:
    widen = _is_narrow(records[0]["bbox"][2])
    for number, record in enumerate(records, 1):
        box = record["bbox"]
        record["area"] = float(box[2]) * float(box[3]) if widen else box[2] * box[3]
        record["id"] = number
        record["iscrowd"] = 0


def _complete_masks(records: Sequence[Any], origin: Origin) -> None:
    masks = Masks.of([record["segmentation"] for record in records], origin)
    if masks.is_polygon.any():
        problem = 'a result with no "bbox" needs an RLE, not polygons. See mask.frPyObjects().'
        raise origin.error(int(masks.is_polygon.argmax()), problem)
    measured = zip(records, masks.areas.astype(np.uint32), masks.boxes, strict=True)
    for number, (record, area, box) in enumerate(measured, 1):
        record["area"] = area
        if _is_empty(record.get("bbox")):
            record["bbox"] = box
        record["id"] = number
        record["iscrowd"] = 0


def _complete_poses(records: Sequence[Any], origin: Origin) -> None:
    for number, record in enumerate(records, 1):
        xs, ys = record["keypoints"][0::3], record["keypoints"][1::3]
        left, top = min(xs), min(ys)
        width, height = max(xs) - left, max(ys) - top
        record["area"] = float(width) * float(height) if _is_narrow(width) else width * height
        record["id"] = number
        record["bbox"] = [left, top, width, height]


def _is_empty(box: Any) -> bool:
    return box is None or (isinstance(box, Sized) and not len(box))


def _is_narrow(number: Any) -> bool:
    """Whether products of such numbers overflow, as float16 does at 256 squared."""
    return bool(getattr(number, "itemsize", 8) < 4)


# The first of these keys that the first result has decides how all the results are completed.
KINDS = {
    "caption": _complete_captions,
    "bbox": _complete_boxes,
    "segmentation": _complete_masks,
    "keypoints": _complete_poses,
}
