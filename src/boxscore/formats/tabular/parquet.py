"""Parquet: one file, or a folder of shards."""

from __future__ import annotations

import os
from bisect import bisect_right
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, replace
from itertools import accumulate
from pathlib import Path
from typing import Any
from urllib.parse import unquote

from boxscore.formats.source import Source
from boxscore.formats.tabular.frames import arrow_sheet
from boxscore.formats.tabular.sheet import Sheet
from boxscore.formats.tabular.stored import METADATA_KEY, restore_catalogs
from boxscore.support.errors import InputError, import_extra
from boxscore.support.threads import thread_count
from boxscore.tables import Origin

MAGIC = b"PAR1"
SUFFIXES = ".parquet", ".parq", ".pq"
# The list of images is in the metadata, and for millions it passes PyArrow's default limit.
MOST_METADATA_BYTES = 1 << 30
# Real boxes take several bytes a row, however they are packed.
ROWS_ALWAYS_ALLOWED = 1 << 20


@dataclass(frozen=True)
class ShardRows:
    """Names the shard and the row behind a position in the joined table."""

    names: Sequence[str]
    starts: Sequence[int]

    def __call__(self, row: int) -> str:
        shard = bisect_right(self.starts, row) - 1
        return f"{self.names[shard]}, row {row - self.starts[shard] + 1}"


def recognises(source: Source) -> bool:
    """A Parquet file, or a folder with shards at its top or in `column=value` folders."""
    if source.is_folder:
        return next(_walk(source.path), None) is not None
    return source.head.startswith(MAGIC)


def shards_in(folder: Path) -> list[Path]:
    """A folder's shards, in order of name."""
    if not (shards := sorted(_walk(folder))):
        raise InputError(f"{folder} holds no Parquet files.")
    return shards


def read_sheet(source: Source) -> Sheet:
    """All the rows, shard after shard."""
    if source.is_folder:
        names, tables = [], []
        for shard in shards_in(source.path):
            names.append(str(shard))
            with opened(shard, str(shard)) as file:
                table = file.read(use_threads=thread_count() > 1)
            tables.append(with_partition_columns(table, shard.relative_to(source.path)))
    else:
        with opened(source.path if source.size else source.read(), source.name) as file:
            names, tables = [source.name], [file.read(use_threads=thread_count() > 1)]
    starts = list(accumulate(map(len, tables[:-1]), initial=0))
    sheet = arrow_sheet(joined(tables, source.name), Origin(source.name, ShardRows(names, starts)))
    return replace(sheet, catalogs=restore_catalogs(list(map(stored_in, tables)), source.name))


@contextmanager
def opened(content: Path | bytes, name: str) -> Iterator[Any]:
    """A `ParquetFile`. Inside the block, a damaged file raises `InputError`."""
    pa = import_extra("pyarrow", "tables", "Parquet")
    parquet = import_extra("pyarrow.parquet", "tables", "Parquet")
    try:
        with (
            pa.BufferReader(content)
            if isinstance(content, bytes)
            else pa.OSFile(str(content)) as raw
        ):
            file = parquet.ParquetFile(raw, thrift_string_size_limit=MOST_METADATA_BYTES)
            if (rows := file.metadata.num_rows) > max(raw.size(), ROWS_ALWAYS_ALLOWED):
                raise InputError(f"{name} would unpack to {rows:,} rows, over one for each byte.")
            yield file
    except (pa.ArrowException, OSError) as error:
        raise InputError(f"Cannot read {name} as Parquet: {error}") from error


def stored_in(table: Any) -> bytes | None:
    """What `convert` recorded in a table's metadata."""
    stored: bytes | None = (table.schema.metadata or {}).get(METADATA_KEY)
    return stored


def with_partition_columns(table: Any, shard: Path) -> Any:
    """Add the columns that Spark and Hive move into folder names, such as `class=3/`."""
    import pyarrow as pa

    for name, _, text in (unquote(part).partition("=") for part in shard.parts[:-1]):
        if name not in table.schema.names:
            value = int(text) if text.isdecimal() and str(int(text)) == text else text
            table = table.append_column(name, pa.repeat(value, len(table)))
    return table


def joined(tables: Sequence[Any], name: str) -> Any:
    """One table from shards, whose columns may differ in order and in width of type."""
    import pyarrow as pa

    tables = [table for table in tables if len(table)] or tables[
        :1
    ]  # Types of nothing are a guess.
    try:
        return pa.concat_tables(tables, promote_options="permissive") if tables[1:] else tables[0]
    except pa.ArrowException as error:
        raise InputError(f"The shards of {name} do not have the same columns: {error}") from error


def _walk(folder: Path) -> Iterator[Path]:
    with os.scandir(folder) as entries:
        for entry in entries:
            if entry.name.startswith((".", "_")):
                continue
            if "=" in entry.name and entry.is_dir(follow_symlinks=False):
                yield from _walk(Path(entry.path))
            elif entry.name.lower().endswith(SUFFIXES) and entry.is_file():
                yield Path(entry.path)
