"""Writes COCO JSON that other tools can read too: pixels, whole-number ids, and areas."""

import json
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path
from typing import Any

import msgspec
import numpy as np

from boxscore.alignment.units import image_sizes, to_pixels
from boxscore.conversion.contents import ROWS_PER_BLOCK, Contents, shape_values
from boxscore.formats.common.filenames import stem
from boxscore.formats.federation.lvis import ABSENT, PARTLY_LABELLED
from boxscore.geometry import OverlapRules, geometry_named
from boxscore.support.arrays import Array, Floats
from boxscore.support.collector import collector_paused
from boxscore.support.errors import InputError, show
from boxscore.support.threads import row_tasks
from boxscore.support.version import VERSION
from boxscore.tables import Images, Instances, Masks, Poses, Predictions, Quads, Truth
from boxscore.tables.catalogs import ADD_SIZES, Catalog
from boxscore.tables.ids import sorting_order
from boxscore.tables.layouts import convert

MOST_DIGITS = 15  # Readers that parse every number as a float keep this many.


def write_coco(contents: Contents, path: Path) -> None:
    """Predictions whose ids mean something without a list are plain results; the rest a dataset."""
    table, *shaped = map(_in_pixels, [contents.table, *contents.shaped])
    has_ids = all(c.ids.dtype != object and c.names is None for c in (table.images, table.classes))
    is_results = isinstance(table, Predictions) and (has_ids or contents.has_truth_ids)
    if is_results:
        image_ids, class_ids = table.images.ids, table.classes.ids
    else:
        image_ids = _whole_ids(table.images, "Images", contents.notes)
        class_ids = _whole_ids(table.classes, "Classes", contents.notes)
    columns: dict[str, Array] = {} if is_results else {"id": np.arange(1, len(table) + 1)}
    columns |= {"image_id": image_ids[table.image], "category_id": class_ids[table.label]}
    if not contents.boxes_are_implied:
        columns["bbox"] = convert(table.boxes, table.layout, "xywh")
    if isinstance(table, Truth):
        columns |= _truth_columns(table, columns["bbox"], bool(shaped), contents.notes)
    else:
        columns["score"] = vars(table)["scores"]
    with path.open("wb") as file, collector_paused():
        if not is_results:
            sections = _sections(table, image_ids.tolist(), class_ids.tolist(), contents.notes)
            file.write(_dumped(sections)[:-1] + b',"annotations":')
        file.write(b"[")
        for number, records in enumerate(_records(columns, shaped, len(table))):
            file.write(b"," * bool(number) + _dumped(records)[1:-1])
        file.write(b"]\n" if is_results else b"]}\n")
    if isinstance(table, Predictions) and not is_results:
        contents.notes.append(
            "The predictions name their images or classes, so they were written as a dataset with "
            "scores. For a plain results list with the truth's ids, add --truth TRUTH."
        )


def _dumped(value: Any) -> bytes:
    """In ASCII, since pycocotools reads a file in the system's encoding."""
    with suppress(UnicodeEncodeError):  # A file's name may have half a surrogate pair.
        if (text := msgspec.json.encode(value)).isascii():
            return text
    return json.dumps(msgspec.to_builtins(value), separators=(",", ":")).encode()


def _in_pixels(table: Instances) -> Instances:
    if table.normalised and len(
        unsized := np.flatnonzero(np.isnan(image_sizes(table))[table.image, 0])
    ):
        image = show(table.images.titles()[table.image[unsized[0]]])
        raise InputError(
            f"COCO JSON is in pixels, but {table.origin.name} has normalised coordinates, and the "
            f"size of image {image} is unknown. {ADD_SIZES} Parquet needs none."
        )
    return to_pixels(table)


def _whole_ids(catalog: Catalog, things: str, notes: list[str]) -> Array:
    """Names such as 000139.jpg give their own numbers. Otherwise the order of ids is kept, since
    it breaks ties between scores."""
    if catalog.ids.dtype != object:
        return catalog.ids
    ids = np.empty(len(catalog), np.int64)
    ids[sorting_order(catalog.ids)] = np.arange(1, len(catalog) + 1)
    texts = list(map(stem if isinstance(catalog, Images) else str, catalog.ids.tolist()))
    if all(text.isdecimal() and len(text) <= MOST_DIGITS for text in texts):
        own = np.array(list(map(int, texts)), np.int64)
        if len(np.unique(own)) == len(own):
            if not np.array_equal(np.argsort(own), np.argsort(ids)):
                notes.append(
                    f"{things} now sort by number instead of by name, which can change the order "
                    "of detections that have equal scores."
                )
            return own
    notes.append(f"{things} had no numbers, so they were numbered from 1. Their names are kept.")
    return ids


def _truth_columns(truth: Truth, boxes: Floats, shaped: bool, notes: list[str]) -> dict[str, Array]:
    area = np.full(len(truth), np.nan) if truth.area is None else truth.area
    if (missing := np.isnan(area)).any():
        area = np.where(missing, _own_areas(truth, boxes), area)
        if shaped and truth.shapes is None:
            notes.append(
                "COCO stores one area per object, and the box's was written. For figures by size "
                "that use the shapes' areas, convert with their --geometry."
            )
    columns = {"area": area, "iscrowd": truth.crowd.astype(np.int8)}
    if truth.difficult.any():
        columns["difficult"] = truth.difficult.astype(np.int8)
        notes.append(
            f"COCO has no mark for difficult objects, and there are {truth.difficult.sum():,}. "
            'They got "difficult": 1, which boxscore reads and most other tools do not.'
        )
    return columns


def _own_areas(truth: Truth, boxes: Floats) -> Floats:
    """What scoring would take for each object's area, under the geometry that was read."""
    if not isinstance(truth.shapes, Masks | Quads):
        return boxes[:, 2] * boxes[:, 3]
    no_detections: Any = truth.take(np.empty(0, np.intp))
    rules = OverlapRules(truth.crowd, "xywh", False, None)
    return geometry_named(truth.shapes.GEOMETRY)(truth, no_detections, rules).object_areas()


def _records(columns: dict[str, Array], shaped: list[Any], rows: int) -> Iterator[list[Any]]:
    """A block at a time, so that memory does not grow with the output."""
    for block in row_tasks(rows, ROWS_PER_BLOCK):
        values: dict[str, Any] = {key: column[block] for key, column in columns.items()}
        for table in shaped:
            key, values[key] = shape_values(shapes := table.shapes[block])
            if isinstance(shapes, Poses) and isinstance(table, Truth):
                seen = (shapes.points[..., 2] > 0).sum(axis=1)
                values["num_keypoints"] = seen * ~shapes.unlabelled
        if "obb" in values and "segmentation" not in values:
            values["segmentation"] = values["obb"][:, None]
        lists = (own if isinstance(own, list) else own.tolist() for own in values.values())
        yield list(map(msgspec.defstruct("Record", list(values), gc=False), *lists, strict=True))


def _sections(
    table: Instances, image_ids: list[int], class_ids: list[int], notes: list[str]
) -> dict[str, Any]:
    images = _entries(table.images, image_ids, "file_name")
    sizes = image_sizes(table)
    for entry, size in zip(images, sizes.tolist(), strict=True):
        if not np.isnan(size[0]):
            entry["width"], entry["height"] = (
                int(side) if side % 1 == 0 else side for side in size
            )
    categories = _entries(table.classes, class_ids, "name")
    if table.classes.frequency is not None:
        for entry, letter in zip(categories, table.classes.frequency.tolist(), strict=True):
            entry["frequency"] = letter
    sections: dict[str, Any] = {
        "info": {"description": f"Converted by boxscore {VERSION}"},
        "licenses": [],
    }
    if isinstance(table, Truth):
        if unsized := np.isnan(sizes[:, 0]).sum():
            notes.append(f"{unsized:,} images have no width and height. {ADD_SIZES}")
        if not table.images.complete:
            sections["lists_all_images"] = False
            notes.append(
                "The source leaves out images that have no objects. boxscore still scores "
                "detections on those, but other tools will refuse them."
            )
        _add_verified(table, images, class_ids, notes)
    return sections | {"images": images, "categories": categories}


def _entries(catalog: Catalog, ids: list[int], key: str) -> list[dict[str, Any]]:
    if catalog.names is None and catalog.ids.dtype != object:
        return [{"id": own} for own in ids]  # A made-up name would be joined by.
    return [{"id": own, key: title} for own, title in zip(ids, catalog.titles(), strict=True)]


def _add_verified(
    truth: Truth, images: list[dict[str, Any]], class_ids: list[int], notes: list[str]
) -> None:
    """In LVIS's fields. A class that is present needs no entry, since its objects show it."""
    if truth.verified is None:
        return
    for entry in images:
        entry[ABSENT], entry[PARTLY_LABELLED] = [], []
    with_objects = set(zip(truth.image.tolist(), truth.label.tolist(), strict=True))
    as_absent = 0
    for image, label, present, exhaustive in zip(
        *(c.tolist() for c in truth.verified), strict=True
    ):
        if present and not exhaustive:
            images[image][PARTLY_LABELLED].append(class_ids[label])
        elif not present or (image, label) not in with_objects:
            images[image][ABSENT].append(class_ids[label])
            as_absent += present
    if as_absent:
        notes.append(
            f"{as_absent:,} positive image labels have no box. They were written as negative ones, "
            "which score the same."
        )
