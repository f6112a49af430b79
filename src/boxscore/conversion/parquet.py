"""Writes Parquet: columns that any tool can read, and the rest in the file's metadata."""

from pathlib import Path
from typing import Any

import numpy as np
from msgspec.json import encode

from boxscore.conversion.contents import ROWS_PER_BLOCK, Contents, shape_values
from boxscore.formats.tabular.stored import METADATA_KEY, store_catalogs
from boxscore.support.errors import InputError, import_extra
from boxscore.support.threads import row_tasks
from boxscore.tables import Predictions, Shapes, Truth
from boxscore.tables.layouts import layout_named

BOX_NAMES = {
    "xyxy": ("xmin", "ymin", "xmax", "ymax"),
    "xywh": ("xmin", "ymin", "w", "h"),
    "cxcywh": ("cx", "cy", "w", "h"),
}


def write_parquet(contents: Contents, path: Path) -> None:
    """Numbers are written exactly as they were read, in their own layout."""
    pa = import_extra("pyarrow", "tables", "Parquet")
    parquet = import_extra("pyarrow.parquet", "tables", "Parquet")
    table, layout = contents.table, layout_named(contents.table.layout)
    columns: dict[str, Any] = {}
    for catalog, codes, id_column, name_column in (
        (table.images, table.image, "image_id", "file_name"),
        (table.classes, table.label, "category_id", "category_name"),
    ):
        ids: Any = catalog.ids
        if ids.dtype == object and len(set(ids := list(map(str, ids.tolist())))) < len(ids):
            raise InputError(
                f"{table.origin.name} has one {id_column} as both a number and a string, "
                "which a Parquet column cannot tell apart."
            )
        columns[id_column] = pa.array(ids).take(codes)
        if catalog.names is not None:
            columns[name_column] = pa.array(catalog.titles(), pa.string()).take(codes)
    if isinstance(table, Predictions):
        columns["score"] = table.scores
    if not contents.boxes_are_implied:
        order = (1, 0, 3, 2) if layout.y_first else range(4)
        for name, index in zip(BOX_NAMES[layout.form], order, strict=True):
            columns[name + "_norm" * layout.normalised] = np.ascontiguousarray(
                table.boxes[:, index]
            )
    if isinstance(table, Truth):
        columns |= {"iscrowd": table.crowd, "difficult": table.difficult}
        if table.area is not None and not np.isnan(table.area).all():
            columns["area"] = table.area
    for shapes in contents.shapes:
        blocks = row_tasks(len(shapes) or 1, ROWS_PER_BLOCK)
        keys, chunks = zip(*(_shape_chunk(pa, shapes[block]) for block in blocks), strict=True)
        columns[keys[0]] = pa.chunked_array(chunks)
    with path.open("wb") as file:
        parquet.write_table(pa.table(columns, metadata={METADATA_KEY: store_catalogs(table)}), file)


def _shape_chunk(pa: Any, shapes: Shapes) -> tuple[str, Any]:
    key, values = shape_values(shapes)
    if isinstance(values, list):  # One column holds polygons and RLE alike, so masks are JSON text.
        return key, pa.array(map(encode, values), pa.string())
    starts = np.arange(len(values) + 1, dtype=np.int32) * values.shape[1]
    return key, pa.ListArray.from_arrays(starts, values.ravel())
