"""pandas, Polars and Arrow tables as sheets. Each library is used only if the caller brought it."""

from functools import cache
from importlib.util import find_spec
from typing import Any

import numpy as np

from boxscore.formats.tabular.sheet import Column, Sheet
from boxscore.tables import Encoded, Origin
from boxscore.tables.ids import without_unused

FRAME_TYPES = {
    ("pandas", "DataFrame"),
    ("polars", "DataFrame"),
    ("polars", "LazyFrame"),
    ("pyarrow", "Table"),
    ("pyarrow", "RecordBatch"),
}


def is_frame(given: Any) -> bool:
    """Whether `given` is a table of one of the three libraries."""
    return _library(given) is not None


def frame_sheet(frame: Any, name: str) -> Sheet:
    """The frame's columns. A named pandas index counts among them."""
    library, origin = _library(frame), Origin(name, unit="row")
    if library == "pyarrow":
        return arrow_sheet(frame, origin)
    if library == "polars":
        frame = frame.lazy().collect()
        return Sheet(frame.columns, cache(lambda at: _polars_column(frame.to_series(at))), origin)
    levels = [level for level in frame.index.names if level is not None and level not in frame]
    frame = frame.reset_index(levels) if levels else frame
    names = list(map(str, frame.columns))
    return Sheet(names, cache(lambda at: _pandas_column(frame.iloc[:, at])), origin)


def arrow_sheet(table: Any, origin: Origin) -> Sheet:
    """An Arrow table's columns."""
    return Sheet(table.schema.names, cache(lambda at: arrow_column(table.column(at))), origin)


def arrow_column(column: Any) -> Column:
    """An Arrow array as NumPy numbers or codes where it can be, since Python objects are slow."""
    import pyarrow as pa

    kind, types = column.type, pa.types
    if types.is_string(kind) or types.is_large_string(kind):
        column = column.dictionary_encode()
    if isinstance(column, pa.ChunkedArray):
        column = column.chunk(0) if column.num_chunks == 1 else column.combine_chunks()
    if types.is_floating(kind) or (types.is_integer(kind) and not column.null_count):
        # `to_numpy` imports pandas, which takes longer than reading most files.
        plain = not column.null_count and len(column)
        return np.from_dlpack(column) if plain else np.asarray(column.to_numpy(False))
    if types.is_dictionary(column.type) and not column.null_count:
        codes = np.asarray(arrow_column(column.indices), np.int32)
        return without_unused(codes, column.dictionary.to_pylist())
    if types.is_dictionary(column.type):
        values = column.dictionary.to_pylist()
        return [None if code is None else values[code] for code in column.indices.to_pylist()]
    is_list = types.is_list(kind) or types.is_large_list(kind) or types.is_fixed_size_list(kind)
    if is_list and len(column) and not column.null_count:
        lengths, items = arrow_column(column.value_lengths()), arrow_column(column.flatten())
        if isinstance(items, np.ndarray) and items.size and not np.ptp(np.asarray(lengths)):
            return items.reshape(len(column), -1, *items.shape[1:])
    return list(column.to_pylist())


def _library(given: Any) -> str | None:
    kinds = ((kind.__module__.partition(".")[0], kind.__name__) for kind in type(given).__mro__)
    return next((kind[0] for kind in kinds if kind in FRAME_TYPES), None)


def _pandas_column(series: Any) -> Column:
    if series.dtype.kind in "iufb" and (isinstance(series.dtype, np.dtype) or not series.hasnans):
        return np.asarray(series.to_numpy(getattr(series.dtype, "numpy_dtype", None)))
    if series.hasnans:
        return list(series.astype(object).where(series.notna(), None))
    try:
        codes, values = series.factorize()
    except TypeError, NotImplementedError:  # Lists and structs cannot be hashed.
        return list(series.tolist())
    return Encoded(codes.astype(np.int32), values.tolist())


def _polars_column(series: Any) -> Column:
    if series.dtype.is_float() or (series.dtype.is_integer() and not series.null_count()):
        return np.asarray(series.to_numpy())
    return arrow_column(series.to_arrow()) if find_spec("pyarrow") else list(series.to_list())
