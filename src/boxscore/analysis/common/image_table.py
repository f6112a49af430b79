"""One value per image, such as its video or its weather, from a table or a mapping."""

import os
from collections.abc import Mapping
from typing import Any, NamedTuple

import numpy as np

from boxscore.alignment.images import find_images
from boxscore.support.arrays import Indices
from boxscore.support.errors import InputError, show, show_some
from boxscore.tables import Images, Origin
from boxscore.tables.ids import encode, plain_id

# A column's name, or a mapping from each image's id or name to its value.
type ImageValues = str | Mapping[Any, Any]

IMAGE_FIELDS = ("image_id", "image_name", "image", "name")


class Groups(NamedTuple):
    """Each image's group, numbered from 0 in order of first image."""

    of_image: Indices
    total: int


def image_groups(images: Images, by: ImageValues | None, image_table: Any) -> Groups:
    """The units that are independent of each other. Without `by`, each image is one."""
    if by is None:
        if image_table is not None:
            raise InputError("Say which column of the image table has the groups, with --group-by.")
        return Groups(np.arange(len(images), dtype=np.int32), len(images))
    values = image_values(images, by, image_table)
    if None in values:
        lost = [name for name, value in zip(images.titles(), values, strict=True) if value is None]
        raise InputError(
            f"{len(lost):,} of the {len(images):,} images have no group: {show_some(lost)}. "
            "Give every image one."
        )
    codes, distinct = encode(values, "group", Origin("the groups"))
    return Groups(codes, len(distinct))


def image_values(images: Images, by: ImageValues, image_table: Any) -> list[str | None]:
    """Each image's value as text, or None where it is blank or not listed.

    Rows about other images are left out, so that one table can serve every split.
    """
    if isinstance(by, Mapping):
        keys, cells, origin = list(by), list(by.values()), Origin("the mapping", unit="entry")
    elif not isinstance(by, str):
        raise InputError(f"Expected a column's name or a mapping by image, but found {show(by)}.")
    elif image_table is None:
        raise InputError(f"Give the table that has the column {show(by)}, with --image-table.")
    else:
        keys, cells, origin = _read_column(image_table, by)
    codes, ids = encode(keys, "image", origin)
    found = find_images(Images(ids), images)[codes].tolist()
    if len(images) and max(found, default=-1) < 0:
        raise InputError(
            f"{origin.name} lists none of the scored images. It has {show_some(ids.tolist())}, "
            f"and they are called {show_some(images.titles())}"
        )
    value_of: dict[int, str | None] = {}
    for row, (image, value) in enumerate(zip(found, map(_text, cells), strict=True)):
        if image >= 0 and value_of.setdefault(image, value) != value:
            raise origin.error(
                row,
                f"image {show(images.titles()[image])} has both {show(value_of[image])} and "
                f"{show(value)}. Give each image one value.",
            )
    return list(map(value_of.get, range(len(images))))


def _read_column(image_table: Any, name: str) -> tuple[Any, list[Any], Origin]:
    from boxscore.formats.tabular import is_frame, open_sheet
    from boxscore.formats.tabular.naming import field_of

    if not (isinstance(image_table, str | os.PathLike) or is_frame(image_table)):
        raise InputError(f"The image table must be a path or a frame, not {show(image_table)}.")
    sheet = open_sheet(image_table, "the image table")
    cells, fields = sheet.cells(sheet.require(name)), list(map(field_of, sheet.names))
    for field in IMAGE_FIELDS:
        if field in fields:
            return sheet.ids(fields.index(field)), cells, sheet.origin
    raise InputError(
        f"{sheet.origin.name} needs a column called image_id, file_name or image, "
        f"but has {show_some(sheet.names, most=20)}."
    )


def _text(cell: Any) -> str | None:
    """So that 3 and 3.0 are one value, as they are in a column with gaps."""
    if cell is None or cell != cell:
        return None
    whole = plain_id(cell)
    return str(cell if whole is None else whole).strip() or None
