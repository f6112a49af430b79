"""A table, and the frames and files that it can become."""

from collections.abc import Mapping
from contextlib import ExitStack
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from boxscore.analysis.common.arguments import analysis
from boxscore.presentation.export.columns import TABLES
from boxscore.presentation.export.spreadsheet import write_csv
from boxscore.results import Result
from boxscore.support.arrays import Array
from boxscore.support.errors import choose, import_extra
from boxscore.support.files import atomic_path, make_folder
from boxscore.support.options import PathLike
from boxscore.support.version import VERSION

FORMAT_VERSION = 1


@dataclass(frozen=True, eq=False)
class Table:
    """Named NumPy columns of equal length. Text columns hold strings, and None for a blank."""

    columns: Mapping[str, Array]

    def __len__(self) -> int:
        return len(next(iter(self.columns.values())))

    def __repr__(self) -> str:
        return f"<Table: {len(self):,} rows of {', '.join(self.columns)}>"

    def to_pandas(self) -> Any:
        """A pandas data frame."""
        return import_extra("pandas", "pandas", "to_pandas").DataFrame(dict(self.columns))

    def to_polars(self) -> Any:
        """A Polars data frame, with null for NaN."""
        polars = import_extra("polars", "polars", "to_polars")
        return polars.DataFrame(
            polars.Series(name, column.tolist(), polars.String)
            if column.dtype == object
            else polars.Series(name, column, nan_to_null=True)
            for name, column in self.columns.items()
        )

    def to_arrow(self) -> Any:
        """An Arrow table, with null for NaN."""
        arrow = import_extra("pyarrow", "tables", "Arrow or Parquet output")
        columns = {
            name: arrow.array(
                column, "string" if column.dtype == object else None, from_pandas=True
            )
            for name, column in self.columns.items()
        }
        metadata = {"boxscore.version": VERSION, "boxscore.table_version": str(FORMAT_VERSION)}
        return arrow.table(columns, metadata=metadata)

    def save(self, path: PathLike) -> None:
        """Write a .csv or .parquet file."""
        _save_together({Path(path): self})


@analysis
def to_table(result: Result, rows: str = "classes") -> Table:
    """One row for each of the "classes", "images" or "detections"."""
    return Table(choose("table", rows, TABLES)(result))


def save_tables(result: Result, folder: Path, extension: str) -> None:
    """Write all three tables into a folder, each under its name."""
    tables = {folder / f"{rows}.{extension}": to_table(result, rows) for rows in TABLES}
    make_folder(folder)
    _save_together(tables)


def _save_together(tables: dict[Path, Table]) -> None:
    """No file is replaced until all are written, so a failure cannot mix two runs' tables."""
    writers = {".csv": _write_csv, ".parquet": _write_parquet}
    with ExitStack() as drafts:
        for path, table in tables.items():
            write = choose("file extension", path.suffix.lower(), writers)
            write(table, drafts.enter_context(atomic_path(path)))


def _write_csv(table: Table, path: Path) -> None:
    write_csv(table.columns, path)


def _write_parquet(table: Table, path: Path) -> None:
    import_extra("pyarrow.parquet", "tables", "Parquet").write_table(table.to_arrow(), path)
