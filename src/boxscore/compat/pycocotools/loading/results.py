"""What `loadRes` adds to result dicts."""

from collections.abc import Collection, Hashable, Mapping, Sequence, Sized
from typing import Any

from boxscore.compat.pycocotools import mask
from boxscore.compat.pycocotools.kernels import rles
from boxscore.compat.pycocotools.kernels.records import complete_box, complete_pose, survey
from boxscore.support.errors import InputError, show, show_some
from boxscore.tables import Masks, Origin

# The first of these keys that the first result has decides how all the results are completed.
KINDS = "caption", "bbox", "segmentation", "keypoints"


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


def surveyed(records: Sequence[Any], origin: Origin) -> tuple[set[Any], bool]:
    """The images that have results, and whether all are box results, led by Python numbers."""
    try:
        images, all_boxes = survey(records)
    except LookupError, TypeError:
        row = next(
            row
            for row, record in enumerate(records)
            if not isinstance(record, Mapping)
            or not isinstance(record.get("image_id", []), Hashable)
        )
        problem = f'expected an object with an "image_id", but found {show(records[row])}.'
        raise origin.error(row, problem) from None
    first = records[0] if records and all_boxes else {}
    return images, "caption" not in first and are_python_numbers(first.get("bbox"))


def are_python_numbers(values: Any) -> bool:
    """Other numbers keep their own type in a product, which decides an area's last bit."""
    return isinstance(values, list | tuple) and set(map(type, values)) <= {int, float}


def check_images(used: set[Any], known: Collection[Any], name: str) -> None:
    """Refuse results on images that the dataset lacks."""
    if unknown := used.difference(known):
        raise Refusal(
            f"Results do not correspond to current coco set: {name} has {len(unknown):,} image ids "
            f"that the dataset lacks, such as {show_some(unknown)}. "
            f"The dataset's are like {show_some(known) or 'nothing: it has no images'}."
        )


def complete(records: Sequence[Any], kind: str, origin: Origin) -> None:
    """Give each result its `id`, and the `area`, `iscrowd` and `bbox` that its kind implies."""
    row = 0
    try:
        for row, record in enumerate(records):
            if kind == "bbox":
                complete_box(record)
            elif kind == "keypoints":
                complete_pose(record)
            elif kind == "segmentation" and kind not in record:
                raise KeyError(kind)
            record["id"] = row + 1
            if kind in ("bbox", "segmentation"):
                record["iscrowd"] = 0
    except (LookupError, TypeError, ValueError) as error:
        wanted = f'the first result has a "{kind}", so each needs a usable one'
        raise origin.error(row, f"{wanted}, but found {show(records[row])}.") from error
    if kind == "segmentation":
        _measure_masks(records, origin)


def add_outlines(records: Sequence[Any], kind: str) -> None:
    """A box result without a segmentation gets its rectangle."""
    for record in records if kind == "bbox" else ():
        if "segmentation" not in record:
            record["segmentation"] = [mask.rectangle(record["bbox"])]


def _measure_masks(records: Sequence[Any], origin: Origin) -> None:
    shapes = [record["segmentation"] for record in records]
    try:
        areas: list[float] = []
        boxes = rles.boxes(shapes, areas)
    except rles.UNUSUAL:
        masks = Masks.of(shapes, origin)
        if masks.is_polygon.any():
            problem = 'a result with no "bbox" needs an RLE, not polygons. See mask.frPyObjects().'
            raise origin.error(int(masks.is_polygon.argmax()), problem) from None
        areas, boxes = masks.areas.tolist(), masks.boxes
    for record, area, box in zip(records, rles.area_array(areas), boxes, strict=True):
        record["area"] = area
        if _is_empty(record.get("bbox")):
            record["bbox"] = box


def _is_empty(box: Any) -> bool:
    return box is None or (isinstance(box, Sized) and not len(box))
