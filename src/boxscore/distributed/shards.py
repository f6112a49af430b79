"""The predictions' files, cut into pieces that one task reads, and what the pieces name."""

import glob
import os
from collections.abc import Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from boxscore.formats.common.places import Places
from boxscore.formats.common.source import open_source, path_of
from boxscore.formats.tabular import parquet
from boxscore.formats.tabular.frames import arrow_sheet
from boxscore.formats.tabular.naming import Fields
from boxscore.formats.tabular.outlines import SAMPLED_ROWS, outline_fields
from boxscore.formats.tabular.reading import detections, identify, predictions_of
from boxscore.formats.tabular.sheet import Sheet
from boxscore.formats.tabular.stored import restore_catalogs
from boxscore.support.arrays import Counts, Indices
from boxscore.support.errors import InputError, show
from boxscore.support.options import Options
from boxscore.tables import Origin, Predictions
from boxscore.tables.catalogs import Catalog
from boxscore.tables.ids import id_array, positions, recode

UNUSED = np.iinfo(np.int64).max
IDENTIFYING = (
    *("image_id", "image", "image_name", "class_id", "class", "class_name", "name"),
    *("image_width", "image_height"),
)


class Slice(NamedTuple):
    """Some row groups of one file. `start` is its first row's number among all rows."""

    path: Path
    below_folder: Path
    row_groups: list[int]
    start: int
    rows: int


class Listing(NamedTuple):
    """The images or the classes that some rows name, with each one's first row and row count."""

    catalog: Any
    first_row: Counts
    rows: Counts

    @staticmethod
    def merged(parts: Sequence[Listing], origin: Origin) -> Listing:
        """One listing, in order of first appearance."""
        catalogs = [part.catalog for part in parts if len(part.catalog)] or [parts[0].catalog]
        ids = [catalog.ids for catalog in catalogs]
        columns: dict[str, Any] = {}
        for name in "names", "sizes":
            pieces: list[Any] = [getattr(catalog, name, None) for catalog in catalogs]
            if all(piece is not None for piece in pieces):
                columns[name] = np.concatenate(pieces)
        every = np.concatenate(ids)
        every = id_array(every.tolist()) if every.dtype == object else every
        catalog = type(catalogs[0]).of(every, origin=origin, **columns)
        place, first_row = positions(every, catalog.ids), np.full(len(catalog), UNUSED)
        np.minimum.at(first_row, place, np.concatenate([part.first_row for part in parts]))
        rows = np.bincount(place, np.concatenate([part.rows for part in parts]), len(catalog))
        return Listing(catalog, first_row, rows.astype(np.int64))


class Identified(NamedTuple):
    """A slice's detections: their numbers among all rows, their images and their classes."""

    row: Counts
    images: Catalog
    image: Indices
    classes: Catalog
    label: Indices


@dataclass(frozen=True)
class Shards:
    """How to read the predictions. `options` name the box layout, so every task agrees on it."""

    origin: Origin
    options: Options

    @staticmethod
    def find(given: Any, options: Options, rows_per_piece: int) -> tuple[Shards, list[list[Slice]]]:
        """From the files' footers and the first few rows."""
        files, name = _files(given)
        slices: list[Slice] = []
        counts, start = [], 0
        for path, below_folder in files:
            with parquet.opened(path, str(path)) as file:
                sizes = [file.metadata.row_group(k).num_rows for k in range(file.num_row_groups)]
            counts.append(sum(sizes))
            for groups in _runs(sizes, rows_per_piece):
                rows = sum(sizes[group] for group in groups)
                slices.append(Slice(path, below_folder, groups, start, rows))
                start += rows
        slices = [part for part in slices if part.rows] or slices[:1]
        origin = Origin(name, Places([str(path) for path, _ in files], counts, "row"))
        shards = Shards(origin, options)
        pieces = _runs([part.rows for part in slices], rows_per_piece)
        return shards._with_layout(slices[0]), [[slices[k] for k in piece] for piece in pieces]

    def identified(self, part: Slice, table: Any) -> Identified:
        """The images and classes of a slice's rows."""
        numbers = np.arange(part.start, part.start + len(table))
        sheet, columns = identify(self._sheet(part, table), self.fields(table))
        coded: list[Any] = []
        for catalog, (codes, ids) in (
            (columns["images"], columns["image_ids"]),
            (columns["classes"], columns["labels"]),
        ):
            found = np.arange(len(ids)) if ids is catalog.ids else positions(ids, catalog.ids)
            if found.min(initial=0) < 0:
                raise InputError(
                    f"{part.path}: {show(ids[found < 0].tolist()[0])} is not among the images "
                    "and classes that its metadata lists."
                )
            coded += [catalog, recode(codes, found)]
        return Identified(numbers if sheet.rows is None else numbers[sheet.rows], *coded)

    def survey(self, piece: list[Slice]) -> tuple[Listing, Listing]:
        """The images that a piece's rows are on, and its classes."""
        surveys = []
        for part in piece:
            found = self.identified(part, self.read(part))
            images = _listing(found.images, found.image, found.row)
            used = images.rows > 0
            images = Listing(found.images.take(used), images.first_row[used], images.rows[used])
            surveys.append((images, _listing(found.classes, found.label, found.row)))
        return self.merge(*surveys)

    def merge(self, *surveys: tuple[Listing, Listing]) -> tuple[Listing, Listing]:
        """Several surveys as one."""
        images, classes = zip(*surveys, strict=True)
        origin = Origin(self.origin.name, unit="listed id")
        return Listing.merged(images, origin), Listing.merged(classes, origin)

    def without_ids(self, table: Any) -> Any:
        """A table without the columns that only identify images and classes."""
        kept = self.fields(table).positions(["score", *outline_fields(self.options)])
        return table.select(kept).replace_schema_metadata()

    def predictions(self, table: Any, numbers: Counts, ids: dict[str, Any]) -> Predictions:
        """Those columns, checked. `ids` are the keywords for each row's image and class."""
        sheet = arrow_sheet(table, self.origin.among(numbers))
        return detections(sheet, self.fields(table), self.options, ids)

    def fields(self, table: Any) -> Fields:
        """Which of a table's columns holds each field."""
        return Fields(table.schema.names, self.origin.name, "predictions", self.options)

    def read(self, part: Slice) -> Any:
        """A slice as an Arrow table, without the columns that scoring has no use for."""
        wanted = [*IDENTIFYING, "score", *outline_fields(self.options)]
        with parquet.opened(part.path, str(part.path)) as file:
            names = file.schema_arrow.names
            fields = Fields(names, str(part.path), "predictions", self.options)
            names = [names[position] for position in fields.positions(wanted)]
            table = file.read_row_groups(part.row_groups, names, use_threads=False)
        return parquet.with_partition_columns(table, part.below_folder)

    def _with_layout(self, first: Slice) -> Shards:
        with parquet.opened(first.path, str(first.path)) as file:
            batches = file.iter_batches(SAMPLED_ROWS) if first.rows else iter(())
            head = next(batches, None) or file.schema_arrow.empty_table()
        head = parquet.with_partition_columns(head, first.below_folder)
        layout = predictions_of(self._sheet(first, head), self.options).layout
        return replace(self, options={**self.options, "pred_boxes": layout})

    def _sheet(self, part: Slice, table: Any) -> Sheet:
        origin = self.origin.among(np.arange(part.start, part.start + len(table)))
        catalogs = restore_catalogs([parquet.stored_in(table)], str(part.path))
        return replace(arrow_sheet(table, origin), catalogs=catalogs)


def _files(given: Any) -> tuple[list[tuple[Path, Path]], str]:
    """Each file's absolute path and its path below the folder given; and a name for them all."""
    entries = list(given) if isinstance(given, list | tuple) else [given]
    if not entries or not all(isinstance(entry, str | os.PathLike) for entry in entries):
        raise InputError(
            "On a cluster, predictions are Parquet files that every worker can read: a folder, a "
            f"pattern or a list of paths, not {show(given)}. `boxscore convert` writes Parquet."
        )
    files = []
    for entry in map(path_of, entries):
        matches = [] if os.path.lexists(entry) else sorted(glob.glob(str(entry)))  # noqa: PTH207
        files += [(path, Path(path.name)) for path in map(Path, matches)]
        if not matches:
            with open_source(entry) as source:
                paths = parquet.shards_in(entry) if source.is_folder else [entry]
            files += [(path, path.relative_to(entry)) for path in paths]
    if len({path.resolve() for path, _ in files}) < len(files):
        raise InputError(f"{show(given)} names a shard twice, which would double its detections.")
    name = str(entries[0]) + f" and {len(entries) - 1:,} more" * (len(entries) > 1)
    return [(path.absolute(), below) for path, below in files], name


def _runs(sizes: Sequence[int], most: int) -> list[list[int]]:
    """Consecutive positions whose sizes add up to at most `most`, or one that is larger."""
    runs: list[list[int]] = [[]]
    total = 0
    for position, size in enumerate(sizes):
        if runs[-1] and total + size > most:
            runs.append([])
            total = 0
        runs[-1].append(position)
        total += size
    return runs


def _listing(catalog: Catalog, codes: Indices, row: Counts) -> Listing:
    first_row = np.full(len(catalog), UNUSED)
    first_row[codes[::-1]] = row[::-1]
    return Listing(catalog, first_row, np.bincount(codes, minlength=len(catalog)))
