# cython: boundscheck=True
"""Indexes, searches and completes annotation dicts, as they are at the time of the call."""

from collections import defaultdict

import cython
from cython import Py_ssize_t, bint, cfunc, double


@cython.ccall
def several(value):
    """One id or name, or several, as several."""
    if type(value) is list or type(value) is tuple:
        return value
    if type(value) is int or isinstance(value, str):
        return [value]
    if getattr(value, "ndim", 1) == 0:
        return [value.item()]
    return value if hasattr(value, "__iter__") and hasattr(value, "__len__") else [value]


def look_up(index, ids) -> list:
    return [index[own] for own in several(ids)]


@cython.ccall
def having(records, key: str, values):
    """The records whose `key` is one of `values`, or all of them if there are no values."""
    wanted = several(values)
    if not len(wanted):
        return records
    if len(wanted) == 1:
        (only,) = wanted
        return [record for record in records if record[key] == only]
    wanted = set(wanted.tolist() if hasattr(wanted, "tolist") else wanted)
    return [record for record in records if record[key] in wanted]


def annotation_ids(coco, images, categories, ends, crowd) -> list:
    images = several(images)
    if len(images):
        by_image = coco.imgToAnns
        found = [record for image in images for record in by_image.get(image, ())]
    else:
        found = coco.dataset.get("annotations", [])
    found = having(found, "category_id", categories)
    if len(ends):
        found = [record for record in found if ends[0] < record["area"] < ends[1]]
    if crowd is not None:
        found = [record for record in found if record.get("iscrowd", 0) == crowd]
    return [record["id"] for record in found]


def category_ids(categories, names, groups, ids) -> list:
    found = having(having(having(categories, "name", names), "supercategory", groups), "id", ids)
    return [category["id"] for category in found]


def index(annotations, categorised: bint) -> tuple:
    """`anns`, `imgToAnns` and `catToImgs`."""
    by_id: dict = {}
    by_image: dict = {}
    by_category: dict = {}
    for record in annotations:
        _group(by_image, record["image_id"]).append(record)
        if categorised:
            _group(by_category, record["category_id"]).append(record["image_id"])
        if "id" in record:
            by_id[record["id"]] = record
    return by_id, defaultdict(list, by_image), defaultdict(list, by_category)


@cfunc
def _group(groups: dict, key) -> list:
    group = groups.get(key)
    if group is None:
        group = groups[key] = []
    return group


def survey(records) -> tuple:
    """The images that results are on, and whether each has a "bbox" of four. One pass does both,
    since fetching the dicts from memory takes most of the time."""
    images: set = set()
    all_boxes: bint = True
    for record in records:
        images.add(record["image_id"])
        if all_boxes:
            try:
                all_boxes = len(record["bbox"]) == 4
            except (LookupError, TypeError):
                all_boxes = False
    return images, all_boxes


@cfunc
def _product(width, height) -> object:
    """In the numbers' own type, unless that overflows, as float16 does at 256 squared."""
    if type(width) is not float and getattr(width, "itemsize", 8) < 4:
        return float(width) * float(height)
    return width * height


def complete_box(record: dict) -> None:
    box = record["bbox"]
    record["area"] = _product(box[2], box[3])


def complete_pose(record: dict) -> None:
    left, right = _ends(record["keypoints"], 0)
    top, bottom = _ends(record["keypoints"], 1)
    record["area"] = _product(right - left, bottom - top)
    record["bbox"] = [left, top, right - left, bottom - top]


@cfunc
def _ends(points, axis: Py_ssize_t) -> tuple:
    """The least and the greatest of every third number."""
    least = greatest = points[axis]
    low: double = least
    high: double = low
    i: Py_ssize_t
    for i in range(axis + 3, len(points), 3):
        value: double = points[i]
        if value < low:
            low, least = value, points[i]
        if value > high:
            high, greatest = value, points[i]
    return least, greatest
