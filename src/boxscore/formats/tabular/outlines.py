"""Where each row's object is: its box, and the shape that the geometry asks for."""

from __future__ import annotations

from contextlib import suppress
from typing import Any

import numpy as np

from boxscore.formats.guessing import LARGEST_FRACTION, LayoutOption, require_layout
from boxscore.formats.tabular.naming import (
    COORDINATES,
    FOUR_CORNERS,
    BoxColumns,
    Fields,
    says_normalised,
)
from boxscore.formats.tabular.sheet import Sheet
from boxscore.support.arrays import Array, Floats
from boxscore.support.errors import InputError
from boxscore.support.options import Options
from boxscore.tables.layouts import NORMALISED_SUFFIX
from boxscore.tables.shapes import LARGEST_RADIANS

# Boxes in pixels are never nearly all fractions. Normalised ones rarely overshoot by much.
FRACTIONS_PER_OUTLIER = 100
SAMPLED_ROWS = 1000
# Per geometry, the field that holds its shapes and the constructors' keyword for them.
SHAPE_FIELDS = {
    "mask": ("mask", "masks"),
    "keypoints": ("keypoints", "keypoints"),
    "oriented": ("corners", "corners"),
}


def _layout_option(side: str) -> LayoutOption:
    """The option that names the layout of a side's boxes."""
    return "truth_boxes" if side == "truth" else "pred_boxes"


def outline_fields(options: Options) -> list[str]:
    """The fields that `outline_columns` may read."""
    shapes = SHAPE_FIELDS.get(options.get("geometry", "box"), ())[:1]
    return [*COORDINATES, *FOUR_CORNERS, "box", "corners", "angle", *shapes]


def outline_columns(sheet: Sheet, fields: Fields, options: Options) -> dict[str, Any]:
    """`boxes`, `layout` and any shapes, as keywords for `Truth` or `Predictions`."""
    geometry, box = options.get("geometry", "box"), fields.box()
    named: Any = options.get(_layout_option(fields.side))
    if all(field in fields for field in FOUR_CORNERS):
        box = None  # Here x1, y1, x2, y2 are two neighbouring corners.
    if box is None and geometry == "box":
        # The constructors put an upright box around each shape.
        kinds = (kind for kind, (field, _) in SHAPE_FIELDS.items() if field in fields)
        geometry = "oriented" if "x4" in fields else next(kinds, geometry)
    if box and "angle" in fields and "corners" not in fields and geometry in ("box", "oriented"):
        boxes = _boxes(sheet, fields, box)
        layout = named or _layout(sheet, fields, box, boxes)
        if layout == "cxcywh" or geometry == "oriented":
            return {"rotated": _rotated(sheet, fields, boxes, layout), "layout": layout}
    columns = {} if geometry == "box" else _shapes(sheet, fields, geometry)
    if box is None and not columns:
        raise fields.missing("for one of the box's four numbers", "xmin", "ymin", "xmax", "ymax")
    if box is None:
        (shapes,) = columns.values()
        small = geometry == "oriented" and _are_fractions(np.asarray(shapes, np.float64))
        return columns | {"layout": named or "xyxy" + NORMALISED_SUFFIX * small}
    boxes = _boxes(sheet, fields, box)
    return columns | {"boxes": boxes, "layout": named or _layout(sheet, fields, box, boxes)}


def _stacked(sheet: Sheet, fields: Fields, names: tuple[str, ...]) -> Floats:
    return np.stack([sheet.numbers(fields[name]) for name in names], axis=1, dtype=np.float64)


def _boxes(sheet: Sheet, fields: Fields, box: BoxColumns) -> Floats:
    if len(box.fields) > 1:
        return _stacked(sheet, fields, box.fields)
    return _rectangular(sheet, fields["box"], 4)


def _rectangular(sheet: Sheet, position: int, count: int | None) -> Floats:
    """[N, count] from a column of lists. None: as many as in the first row."""
    cells = sheet.nested(position)
    with suppress(TypeError, ValueError, OverflowError):  # The loop below finds the row at fault.
        if (whole := np.array(cells, np.float64)).ndim > 1:
            return whole.reshape(len(cells), count or -1)
    rows: list[Array] = []
    for row, cell in enumerate(cells):
        try:
            numbers = np.hstack(cell) if isinstance(cell[0], np.ndarray) else cell
            rows.append(np.asarray(numbers, np.float64).reshape(count or -1))
            count = len(rows[0])
        except (TypeError, ValueError, LookupError, OverflowError):
            raise sheet.cell_error(
                row, position, f"a list of {count or 'some'} numbers", cell
            ) from None
    return np.array(rows).reshape(len(rows), count or 0)


def _layout(sheet: Sheet, fields: Fields, box: BoxColumns, boxes: Floats) -> str:
    names = [sheet.names[fields[field]] for field in box.fields]
    # What `convert` wrote says all in its names.
    normalised = all(map(says_normalised, names)) or (not sheet.catalogs and _are_fractions(boxes))
    if fields.has_names("ImageID", "LabelName") and boxes[:SAMPLED_ROWS].max(initial=0) <= 1:
        normalised = True  # Open Images, even if every box fills its image.
    # Fractions called x, y, w, h are YOLO's centres as often as they are corners.
    if len(boxes) and (box.form is None or (normalised and box.fields[:3] == ("x", "y", "w"))):
        return require_layout(boxes, _layout_option(fields.side), sheet.origin, {})
    return (box.form or "xywh") + NORMALISED_SUFFIX * normalised


def _are_fractions(coordinates: Floats) -> bool:
    """Also true of no rows at all, which then need no image sizes to be scored."""
    sample = coordinates[:SAMPLED_ROWS]
    large = sample > LARGEST_FRACTION
    fractions = np.count_nonzero(~large & (sample != np.floor(sample)))
    return not len(sample) or bool(fractions > FRACTIONS_PER_OUTLIER * np.count_nonzero(large))


def _shapes(sheet: Sheet, fields: Fields, geometry: str) -> dict[str, Any]:
    field, keyword = SHAPE_FIELDS[geometry]
    if geometry == "oriented" and all(corner in fields for corner in FOUR_CORNERS):
        return {keyword: _stacked(sheet, fields, FOUR_CORNERS)}
    if field not in fields:
        raise fields.missing(f"of shapes for the {geometry} geometry", field)
    position = fields[field]
    if geometry == "oriented":
        return {keyword: _rectangular(sheet, position, 8)}
    cells = sheet.nested(position)
    if geometry == "mask":
        return {keyword: list(map(_mask, cells))}
    numbers = _rectangular(sheet, position, None)
    # A flat list is COCO's x, y and visibility. A nested one shows its own width.
    width = np.shape(cells[0][0])[-1] if numbers.size and np.ndim(cells[0][0]) else 3
    if numbers.shape[1] % width or (len(cells) and not numbers.size):
        raise sheet.cell_error(0, position, "x, y and visibility for each keypoint", cells[0])
    return {keyword: numbers.reshape(len(numbers), numbers.shape[1] // width, width)}


def _mask(cell: Any) -> Any:
    """Polygons may arrive as arrays, which the constructors would take for bitmaps."""
    if isinstance(cell, np.ndarray):
        if cell.ndim == 2 and np.isin(cell, (0, 1, 255)).all():
            return cell
        cell = [np.asarray(part).tolist() for part in cell]
    if isinstance(cell, list) and cell and np.size(cell[0]) <= 2:
        return [np.hstack(cell).tolist()]  # One polygon, flat or as points.
    return cell


def _rotated(sheet: Sheet, fields: Fields, boxes: Floats, layout: str) -> Floats:
    """Centres, sizes and angles in radians. A column in degrees says so in its name."""
    if layout != "cxcywh":
        raise InputError(
            f"{sheet.origin.name}: a box with an angle needs its centre and size in pixels "
            f"(cx, cy, w, h), but the layout is {layout}. Give four corners instead."
        )
    position = fields["angle"]
    angles = sheet.numbers(position).astype(np.float64)
    if "deg" in sheet.names[position].lower():
        angles = np.radians(angles)
    elif len(beyond := np.flatnonzero(np.abs(angles) > LARGEST_RADIANS)):
        wanted = "radians (call it angle_deg if it holds degrees)"
        raise sheet.cell_error(beyond[0], position, wanted, float(angles[beyond[0]]))
    return np.column_stack([boxes, angles])
