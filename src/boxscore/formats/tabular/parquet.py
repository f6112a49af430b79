"""Parquet: one file, or a folder of shards."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import replace
from pathlib import Path
from typing import Any
from urllib.parse import unquote

from boxscore.formats.common.places import Places
from boxscore.formats.common.source import FREE_EXPANSION_BYTES, MOST_EXPANSION, Source, list_folder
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
        shards = shards_in(source.path)
        names = list(map(str, shards))
        tables = [
            with_partition_columns(_read(shard, str(shard)), shard.relative_to(source.path))
            for shard in shards
        ]
    else:
        names = [source.name]
        tables = [_read(source.path if source.size else source.read(), source.name)]
    origin = Origin(source.name, Places(names, list(map(len, tables)), "row"))
    sheet = arrow_sheet(joined(tables, source.name), origin)
    return replace(sheet, catalogs=restore_catalogs(list(map(stored_in, tables)), source.name))


def _read(content: Path | bytes, name: str) -> Any:
    with opened(content, name, strings_as_codes=True) as file:
        return file.read(use_threads=thread_count() > 1)


@contextmanager
def opened(content: Path | bytes, name: str, strings_as_codes: bool = False) -> Iterator[Any]:
    """A `ParquetFile`. Inside the block, a damaged file raises `InputError`.

    As codes, a string that many rows repeat is held once.
    """
    pa = import_extra("pyarrow", "tables", "Parquet")
    parquet = import_extra("pyarrow.parquet", "tables", "Parquet")
    try:
        with (
            pa.BufferReader(content)
            if isinstance(content, bytes)
            else pa.OSFile(str(content)) as raw
        ):
            file = parquet.ParquetFile(raw, thrift_string_size_limit=MOST_METADATA_BYTES)
            _check_expansion(file.metadata, raw.size(), name)
            if strings_as_codes:
                strings = [
                    f.name for f in file.schema_arrow if f.type in (pa.utf8(), pa.large_utf8())
                ]
                file = parquet.ParquetFile(raw, metadata=file.metadata, read_dictionary=strings)
            yield file
    except (pa.ArrowException, OSError) as error:
        raise InputError(f"Cannot read {name} as Parquet: {error}") from error


def _check_expansion(metadata: Any, size: int, name: str) -> None:
    if (rows := metadata.num_rows) > max(size, ROWS_ALWAYS_ALLOWED):
        raise InputError(f"{name} would unpack to {rows:,} rows, over one for each byte.")
    groups = map(metadata.row_group, range(metadata.num_row_groups))
    chunks = (group.column(at) for group in groups for at in range(group.num_columns))
    unpacked = sum(max(chunk.total_uncompressed_size, chunk.num_values) for chunk in chunks)
    if unpacked > FREE_EXPANSION_BYTES + MOST_EXPANSION * size:
        raise InputError(f"{name} expands more than {MOST_EXPANSION} times.")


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

    # The types of a table without rows are only a guess.
    tables = [table for table in tables if len(table)] or tables[:1]
    try:
        return pa.concat_tables(tables, promote_options="permissive") if tables[1:] else tables[0]
    except pa.ArrowException as error:
        raise InputError(f"The shards of {name} do not have the same columns: {error}") from error


def _walk(folder: Path) -> Iterator[Path]:
    files, folders = list_folder(str(folder))
    shards = (Path(path) for path in files if path.lower().endswith(SUFFIXES))
    yield from (path for path in shards if path.name[0] != "_" and path.is_file())
    for path in map(Path, folders):
        if "=" in path.name and path.name[0] != "_" and not path.is_symlink():
            yield from _walk(path)
