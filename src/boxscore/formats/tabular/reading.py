"""Builds truth or predictions from a sheet."""

from dataclasses import replace
from typing import Any

import numpy as np

from boxscore.formats.common.values import usable_sizes
from boxscore.formats.tabular.naming import Fields
from boxscore.formats.tabular.outlines import outline_columns
from boxscore.formats.tabular.sheet import Column, Sheet
from boxscore.support.arrays import Array, Floats, Indices
from boxscore.support.errors import InputError, show
from boxscore.support.options import Options
from boxscore.tables import Classes, Encoded, Images, Masks, Predictions, Truth
from boxscore.tables.catalogs import Catalog
from boxscore.tables.ids import encode, id_array

PACKED_FIELDS = "LabelName", "Score", "XMin", "YMin", "XMax", "YMax"


def truth_of(sheet: Sheet, options: Options) -> Truth:
    """One object per row. A score column means nothing here."""
    fields = Fields(sheet.names, sheet.origin.name, "truth", options)
    sheet, columns = identify(sheet, fields)
    if not len(columns["images"]):
        raise InputError(f"{sheet.origin.name} has no rows, so nothing was loaded.")
    columns |= {
        mark: sheet.flags(fields[mark]) for mark in ("crowd", "difficult") if mark in fields
    }
    return Truth(
        area=sheet.numbers(fields["area"]) if "area" in fields else None,
        verified=sheet.catalogs.get("verified"),
        origin=sheet.origin,
        copy=False,
        **columns | outline_columns(sheet, fields, options),
    )


def predictions_of(sheet: Sheet, options: Options) -> Predictions:
    """One detection per row."""
    fields = Fields(sheet.names, sheet.origin.name, "predictions", options)
    if "prediction_string" in fields:
        return predictions_of(_unpacked(sheet, fields), {**options, "columns": {}})
    sheet, columns = identify(sheet, fields)
    return detections(sheet, fields, options, columns)


def detections(sheet: Sheet, fields: Fields, options: Options, ids: dict[str, Any]) -> Predictions:
    """Add scores and outlines to `ids`, the keywords that say each row's image and class."""
    if "score" not in fields:
        raise fields.missing("for the score, which every detection needs", "score")
    scores = sheet.numbers(fields["score"]).astype(np.float64)  # A frame keeps its own.
    if fields.has_names("Confidence", "IsGroupOf") and len(scores) and not (scores < 1).any():
        raise InputError(
            f"{sheet.origin.name} is Open Images ground truth, whose Confidence is no score. "
            "Truth comes first, then predictions."
        )
    outlines = outline_columns(sheet, fields, options)
    table = Predictions(scores=scores, origin=sheet.origin, copy=False, **ids | outlines)
    if "boxes" not in outlines and isinstance(table.shapes, Masks):
        # As in COCO results, masks that come without boxes are sized by their own area.
        return (
            table if table.shapes.is_polygon.any() else table.replace(mask_area=table.shapes.areas)
        )
    return table


def identify(sheet: Sheet, fields: Fields) -> tuple[Sheet, dict[str, Any]]:
    """The rows that hold a box, and their images and classes as keywords for the constructors.

    A row with an image and nothing else lists an image that has no boxes.
    """
    image_columns, class_columns = fields.identity("image"), fields.identity("class")
    empty = sheet.blanks(class_columns[0])
    if empty.any():
        box = fields.box()
        for field in (*(box.fields if box else ()), "mask", "keypoints", "corners"):
            empty &= sheet.blanks(fields[field]) if field in fields else True
        listed = np.flatnonzero(~(empty & sheet.blanks(image_columns[0])))
        sheet, empty = sheet.take(listed), empty[listed]
    image, images = _catalog(sheet, image_columns, "image")
    if "images" not in sheet.catalogs:
        sizes = _image_sizes(sheet, fields, image, len(images))
        images = Images(images.ids, images.names, sizes, complete=False)
    image_ids = Encoded(image, _as_stored(images.ids, sheet.catalogs.get("images")))
    if empty.any():
        sheet, image_ids = (
            sheet.take(np.flatnonzero(~empty)),
            image_ids._replace(codes=image[~empty]),
        )
    label, classes = _catalog(sheet, class_columns, "class")
    return sheet, {
        "image_ids": image_ids,
        "labels": Encoded(label, _as_stored(classes.ids, sheet.catalogs.get("classes"))),
        "images": sheet.catalogs.get("images", images),
        "classes": sheet.catalogs.get("classes", Classes(classes.ids, classes.names)),
    }


def _catalog(sheet: Sheet, columns: list[int], thing: str) -> tuple[Indices, Catalog]:
    """Each row's code, and the ids with the names that a second column gives them."""
    codes, ids = encode(sheet.ids(columns[0]), f"the {thing}", sheet.origin)
    if len(columns) == 1 or sheet.catalogs:
        return codes, Catalog(ids)
    name_codes, names = encode(sheet.ids(columns[1]), f"the {thing}'s name", sheet.origin)
    name_of = np.empty(len(ids), np.int32)
    name_of[codes[::-1]] = name_codes[::-1]
    if len(clashes := np.flatnonzero(name_of[codes] != name_codes)):
        row = clashes[0]
        first, second = names[[name_of[codes[row]], name_codes[row]]].tolist()
        raise sheet.origin.error(
            row,
            f"{thing} {show(ids.tolist()[codes[row]])} is called both {show(first)} and "
            f"{show(second)}. To use one column alone, add --columns {thing}=COLUMN.",
        )
    return codes, Catalog(ids, np.array(list(map(str, names[name_of].tolist())), object))


def _as_stored(ids: Array, stored: Catalog | None) -> Array:
    """A column has one type, so where ids mix numbers and strings, all were written as strings."""
    if stored is None or stored.ids.dtype != object:
        return ids
    own = {str(value): value for value in stored.ids.tolist()}
    return id_array(own.get(value, value) for value in ids.tolist())


def _image_sizes(sheet: Sheet, fields: Fields, image: Indices, images: int) -> Floats | None:
    """Plain "width" and "height" are the image's, as in Roboflow's CSV, unless they fit the box."""
    box, sides = fields.box(), ("image_width", "image_height")
    explicit = all(side in fields for side in sides)
    if not explicit:
        sides = "width", "height"
        if not all(side in fields for side in sides) or (box and "width" in box.fields):
            return None
    given = np.stack([sheet.numbers(fields[side]) for side in sides], axis=1, dtype=np.float64)
    sizes = np.full((images, 2), np.nan)
    sizes[image] = given
    if not explicit and box and box.form == "xyxy":
        extent = sheet.numbers(fields[box.fields[2]]) - sheet.numbers(fields[box.fields[0]])
        if not (np.abs(extent - given[:, 0]) > 1).any():
            return None
    sizes[image[(sizes[image] != given).any(axis=1)]] = np.nan
    return usable_sizes(sizes)


def _unpacked(sheet: Sheet, fields: Fields) -> Sheet:
    """The Open Images challenge's submissions have one row per image, and six words per box."""
    position, width = fields["prediction_string"], len(PACKED_FIELDS)
    texts = sheet.cells(position)
    words = [text.split() if isinstance(text, str) else [] for text in texts]
    for row, found in enumerate(words):
        if len(found) % width:
            wanted = f"{' '.join(PACKED_FIELDS)} for each box"
            raise sheet.cell_error(row, position, wanted, texts[row])
    rows = sheet.take(np.repeat(np.arange(len(words)), [len(found) // width for found in words]))
    flat = [word for found in words for word in found]
    codes, ids = encode(rows.ids(fields.identity("image")[0]), "the image", rows.origin)
    columns: list[Column] = [flat[index::width] for index in range(width)]
    columns.append(Encoded(codes, list(map(str, ids.tolist()))))
    names = [*PACKED_FIELDS, "ImageID"]
    return replace(rows, names=names, fetch=columns.__getitem__, decimal_mark=".")
