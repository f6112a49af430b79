"""Checks the table columns that are more than plain numbers."""

from typing import Any

import numpy as np

from boxscore.support.arrays import Floats, Indices
from boxscore.support.errors import InputError, show, show_some
from boxscore.tables.catalogs import Catalog
from boxscore.tables.conversion import float_column, to_numpy
from boxscore.tables.ids import encode, positions, recode
from boxscore.tables.masks import Masks
from boxscore.tables.origin import Origin
from boxscore.tables.shapes import Poses, Quads, Shapes


def index_column[C: Catalog](
    values: Any, name: str, declared: C | None, kind: type[C], origin: Origin
) -> tuple[Indices, C]:
    """Each row's position in the declared catalog, or in one made of the ids that occur."""
    codes, ids = encode(values, name, origin)
    if declared is None:
        return codes, kind(ids)
    if not isinstance(declared, kind):
        raise InputError(
            f"{origin.name}: declare the {kind.__name__.lower()} with {kind.__name__}.of(ids), "
            f"not as {show(declared)}."
        )
    found = positions(ids, declared.ids)
    if (found < 0).any():
        row = int(np.argmax(found[codes] < 0))
        raise origin.error(
            row,
            f"{name} {show(ids.tolist()[codes[row]])} is not among the declared "
            f"{kind.__name__.lower()} ({show_some(declared.ids.tolist()) or 'there are none'}). "
            "Declare it, or remove the record.",
        )
    return recode(codes, found), declared


def shape_column(
    keywords: dict[str, Any], rows: int, normalised: bool, origin: Origin, copy: bool
) -> Shapes | None:
    """The shapes given under one of the keywords, if any are."""
    given = [keyword for keyword, values in keywords.items() if values is not None]
    if not given:
        return None
    if len(given) > 1:
        raise InputError(f"{origin.name}: give one kind of shape, not {' and '.join(given)}.")
    keyword, values = given[0], keywords[given[0]]
    shapes: Shapes
    if keyword == "shapes":
        if not isinstance(shapes := values, Shapes):
            raise InputError(f"{origin.name}: shapes must be a table's own, not {show(values)}.")
    elif keyword == "masks":
        shapes = Masks.of(values, origin)
    elif keyword == "keypoints":
        shapes = Poses.of(values, origin, copy)
    elif keyword == "corners":
        shapes = Quads.of(values, origin, copy)
    elif normalised:
        raise InputError(
            f"{origin.name}: an angle is ambiguous in normalised coordinates, whose two axes have "
            "different scales. Give rotated boxes in pixels, or give their corners."
        )
    else:
        shapes = Quads.of_rotated(values, origin)
    if len(shapes) != rows:
        raise InputError(f"{origin.name}: found {rows} labels but {len(shapes)} rows of {keyword}.")
    return shapes


def position_column(values: Any, name: str, rows: int, among: Catalog, origin: Origin) -> Indices:
    """Positions in a catalog."""
    is_codes = isinstance(values, np.ndarray) and values.dtype == np.int32 and values.ndim == 1
    if is_codes and rows in (-1, len(values)) and values.view("u4").max(initial=0) < len(among):
        return np.ascontiguousarray(values)  # A table's own column takes one pass.
    column = float_column(values, name, (rows,), origin, copy=False)
    if len(bad := np.flatnonzero((column < 0) | (column >= len(among)) | (column % 1 != 0))):
        problem = f"{name} must be a position below {len(among):,}, but is {column[bad[0]]:g}."
        raise origin.error(bad[0], problem)
    return column.astype(np.int32)


def area_column(values: Any, rows: int, origin: Origin) -> Floats:
    """Stored areas, NaN where there is none."""
    try:
        given = to_numpy(values).astype(np.float64, copy=False)
    except (TypeError, ValueError, OverflowError) as error:
        raise InputError(f"{origin.name}: area must hold real numbers ({error}).") from error
    if given.shape == (rows,) and rows and 0 <= given.min() <= given.max() < np.inf:
        return np.array(given)  # Usually every row has one.
    missing = np.isnan(given)
    area = float_column(np.where(missing, 0, given), "area", (rows,), origin, copy=False)
    if len(negative := np.flatnonzero(area < 0)):
        raise origin.error(negative[0], f"area must not be negative, but is {area[negative[0]]}.")
    area[missing] = np.nan
    return area
