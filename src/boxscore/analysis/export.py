"""A result as tables: one row per class, per image or per detection."""

from __future__ import annotations

import re
from collections.abc import Callable, Iterator, Mapping
from contextlib import ExitStack
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np

from boxscore.analysis.answer import analysis
from boxscore.analysis.errors import image_outcomes, matched_objects
from boxscore.analysis.errors.kinds import Kind, sort_errors
from boxscore.engine import UNSCORED
from boxscore.results import Result
from boxscore.support.arrays import Array
from boxscore.support.errors import choose, import_extra
from boxscore.support.files import atomic_path, make_folder
from boxscore.support.options import PathLike
from boxscore.support.threads import row_tasks
from boxscore.support.version import VERSION
from boxscore.tables.layouts import convert

FORMAT_VERSION = 1
CLASS_FIGURES = ("AP", "AP50", "AP75", "AR", "precision", "recall", "F1")
CLASS_COUNTS = ("objects", "detections", "hits", "false_alarms", "misses")
OUTCOMES = ("hit", "false alarm", "not scored", "over the cap", "ignored")

# Text that a spreadsheet would run, even in quotes.
FORMULA = re.compile(r"\s*[=+\-@＝＋－＠]|[\t\r\n]")
# Names that it would turn into a number or a date, and show differently: 007, 1e5, 3-4, 50%.
REWRITTEN = re.compile(r"(?!(0|[1-9]\d{0,10})\Z)[.(]?\d[\d\s.,:/%)eE+\-]*\Z")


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

    def _write_parquet(self, path: Path) -> None:
        import_extra("pyarrow.parquet", "tables", "Parquet").write_table(self.to_arrow(), path)

    def _write_csv(self, path: Path) -> None:
        quoted = {
            name: {
                text: _quoted(text, is_class=name.endswith("class"))
                for text in set(column.tolist())
            }
            for name, column in self.columns.items()
            if column.dtype == object
        }

        def cells(name: str, rows: slice) -> Iterator[str]:
            values = self.columns[name][rows].tolist()
            if name in quoted:
                return map(quoted[name].__getitem__, values)
            return (repr(value) if value == value else "" for value in values)

        # Excel reads UTF-8 only after a byte-order mark, which other readers can trip on.
        plain = all(cell.isascii() for texts in quoted.values() for cell in texts.values())
        with path.open("w", encoding="ascii" if plain else "utf-8-sig", newline="") as file:
            file.write(",".join(self.columns) + "\n")
            for rows in row_tasks(len(self)):
                lines = zip(*(cells(name, rows) for name in self.columns), strict=True)
                file.write("\n".join(map(",".join, lines)) + "\n")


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
    writers = {".csv": Table._write_csv, ".parquet": Table._write_parquet}
    with ExitStack() as drafts:
        for path, table in tables.items():
            write = choose("file extension", path.suffix.lower(), writers)
            write(table, drafts.enter_context(atomic_path(path)))


def _class_columns(result: Result) -> dict[str, Array]:
    scores = result.classes.values()
    return {
        "class": _texts(result.classes),
        "class_id": _ids(result.class_catalog.ids)[
            list(map(result.class_position, result.classes))
        ],
        **{key: np.array([getattr(own, key) for own in scores], float) for key in CLASS_FIGURES},
        **{key: np.array([getattr(own, key) for own in scores], np.int64) for key in CLASS_COUNTS},
    }


def _image_columns(result: Result) -> dict[str, Array]:
    outcomes = image_outcomes(result)
    return {
        "image_id": _ids(outcomes.ids),
        "image": _texts(outcomes.names),
        "objects": outcomes.hits + outcomes.misses,
        "hits": outcomes.hits,
        "false_alarms": outcomes.false_alarms,
        "misses": outcomes.misses,
        "score_cutoff": np.full(len(outcomes.ids), outcomes.score_cutoff),
    }


def _detection_columns(result: Result) -> dict[str, Array]:
    table, threshold = result.matches, result.rules.main_threshold
    is_hit = table.hits(threshold)
    cut = table.rank == UNSCORED, table.rank >= result.rules.caps[-1]
    outcome = np.select([is_hit, table.false_alarms(threshold), *cut], range(4), 4)
    columns = {
        "image_id": _ids(result.image_catalog.ids)[table.image],
        "image": _texts(result.image_catalog.titles())[table.image],
        "class": _texts(result.class_names)[table.label],
        "class_id": _ids(result.class_catalog.ids)[table.label],
        "score": table.score.copy(),
        "outcome": _texts(OUTCOMES)[outcome],
    }
    if result.dataset is None:
        return columns
    errors, found = sort_errors(result, threshold), matched_objects(result, threshold)
    kinds = np.array([None if kind is Kind.NO_ERROR else kind.name.lower() for kind in Kind])
    target = np.where(is_hit, found.object, errors.aimed_at.object)
    overlap = np.where(is_hit, found.overlap, errors.aimed_at.overlap)
    # The last entry serves the detections that have no object.
    object_class = np.append(_texts(result.class_names)[table.object_label], np.array([None]))
    boxes = convert(result.dataset.predictions.boxes, result.dataset.predictions.layout, "xywh")
    return columns | {
        "error": kinds[errors.kind],
        "object_class": object_class[target],
        "overlap": np.where(target < 0, np.nan, overlap),
        **dict(zip(("left", "top", "width", "height"), boxes.T.copy(), strict=True)),
    }


TABLES: dict[str, Callable[[Result], dict[str, Array]]] = {
    "classes": _class_columns,
    "images": _image_columns,
    "detections": _detection_columns,
}


def _texts(values: Any) -> Array:
    """Half a surrogate pair, which JSON and file names can hold, is written as an escape."""
    return np.array([str(v).encode(errors="backslashreplace").decode() for v in values], object)


def _ids(ids: Array) -> Array:
    return _texts(ids) if ids.dtype == object else ids


def _quoted(text: str | None, is_class: bool) -> str:
    """A cell that stays text in a spreadsheet."""
    if text is None:
        return ""
    if FORMULA.match(text) or (is_class and REWRITTEN.match(text)):
        text = "'" + text
    return '"' + text.replace('"', '""') + '"'
