"""Where each row's object is: its box, and the shape that the geometry asks for."""

from contextlib import suppress
from typing import Any

import numpy as np

from boxscore.formats.common.guessing import LayoutOption, are_fractions, require_layout
from boxscore.formats.tabular.naming import (
    COORDINATES,
    FOUR_CORNERS,
    BoxColumns,
    Fields,
    says_normalised,
)
from boxscore.formats.tabular.sheet import Sheet
from boxscore.geometry import GEOMETRIES, geometry_named
from boxscore.support.arrays import Array, Floats
from boxscore.support.errors import InputError
from boxscore.support.options import Options
from boxscore.tables import Masks, Poses, Quads, Shapes
from boxscore.tables.layouts import NORMALISED_SUFFIX
from boxscore.tables.shapes import LARGEST_RADIANS

SAMPLED_ROWS = 1000
# The field that holds a geometry's shapes, where that is not the geometry's own name.
SHAPE_FIELDS = {"oriented": "corners"}


def _layout_option(side: str) -> LayoutOption:
    """The option that names the layout of a side's boxes."""
    return "truth_boxes" if side == "truth" else "pred_boxes"


def outline_fields(options: Options) -> list[str]:
    """The fields that `outline_columns` may read."""
    return [*COORDINATES, *FOUR_CORNERS, "box", "corners", "angle", options.get("geometry", "box")]


def outline_columns(sheet: Sheet, fields: Fields, options: Options) -> dict[str, Any]:
    """`boxes`, `layout` and any shapes, as keywords for `Truth` or `Predictions`."""
    geometry, box = options.get("geometry", "box"), fields.box()
    named: Any = options.get(_layout_option(fields.side))
    if all(field in fields for field in FOUR_CORNERS):
        box = None  # Here x1, y1, x2, y2 are two neighbouring corners.
    if box is None and geometry == "box":
        # The constructors put an upright box around each shape.
        held = (name for name in GEOMETRIES if SHAPE_FIELDS.get(name, name) in fields)
        geometry = "oriented" if "x4" in fields else next(held, geometry)
    if box and "angle" in fields and "corners" not in fields and geometry in ("box", "oriented"):
        boxes = _boxes(sheet, fields, box)
        layout = named or _layout(sheet, fields, box, boxes)
        if layout == "cxcywh" or geometry == "oriented":
            return {"rotated": _rotated(sheet, fields, boxes, layout), "layout": layout}
    kind = geometry_named(geometry).SHAPES
    columns = _shapes(sheet, fields, kind) if kind else {}
    if box is None and not columns:
        raise fields.missing("for one of the box's four numbers", "xmin", "ymin", "xmax", "ymax")
    if box is None:
        (shapes,) = columns.values()
        small = kind is Quads and _are_fractions(np.asarray(shapes, np.float64))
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
        except TypeError, ValueError, LookupError, OverflowError:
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
    return not len(coordinates) or are_fractions(coordinates[:SAMPLED_ROWS])


def _shapes(sheet: Sheet, fields: Fields, kind: type[Shapes]) -> dict[str, Any]:
    if kind is Quads and all(corner in fields for corner in FOUR_CORNERS):
        return {"corners": _stacked(sheet, fields, FOUR_CORNERS)}
    field = SHAPE_FIELDS.get(kind.GEOMETRY, kind.GEOMETRY)
    if field not in fields:
        raise fields.missing(f"of shapes for the {kind.GEOMETRY} geometry", field)
    position = fields[field]
    if kind is Quads:
        return {"corners": _rectangular(sheet, position, 8)}
    if kind is Masks:
        return {"masks": list(map(_mask, sheet.nested(position)))}
    if kind is Poses:
        return {"keypoints": _points(sheet, position)}
    return {"shapes": kind.of(_rectangular(sheet, position, None), sheet.origin)}


def _points(sheet: Sheet, position: int) -> Floats:
    cells, numbers = sheet.nested(position), _rectangular(sheet, position, None)
    # A flat list is COCO's x, y and visibility. A nested one shows its own width.
    width = np.shape(cells[0][0])[-1] if numbers.size and np.ndim(cells[0][0]) else 3
    if numbers.shape[1] % width or (len(cells) and not numbers.size):
        raise sheet.cell_error(0, position, "x, y and visibility for each keypoint", cells[0])
    return numbers.reshape(len(numbers), numbers.shape[1] // width, width)


def _mask(cell: Any) -> Any:
    """Polygons may arrive as arrays, which the constructors would take for bitmaps."""
    if isinstance(cell, np.ndarray):
        if cell.ndim == 2 and np.isin(cell, (0, 1, 255)).all():
            return cell
        cell = [np.asarray(part).tolist() for part in cell]
    if not isinstance(cell, list) or not cell or (type(cell[0]) is list and len(cell[0]) > 2):
        return cell
    # One polygon, flat or as points.
    if np.ndim(cell[0]) == 0:
        return [cell]
    return [np.hstack(cell).tolist()] if np.size(cell[0]) <= 2 else cell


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
        raise sheet.cell_error(int(beyond[0]), position, wanted, float(angles[beyond[0]]))
    return np.column_stack([boxes, angles])
