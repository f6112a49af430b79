"""Annotations that no caller has seen as a dataset yet.

Until one has, they can be scored straight from their file, array or list.
"""

from __future__ import annotations

from abc import ABC, abstractmethod
from collections.abc import Sequence
from contextlib import suppress
from functools import partial
from typing import Any

import numpy as np

from boxscore.compat.pycocotools import results
from boxscore.compat.pycocotools.results import Refusal
from boxscore.compat.pycocotools.sides import (
    SHAPE_KEYS,
    Ids,
    Side,
    T,
    fields_of,
    ids_of,
    side_of_columns,
    side_of_records,
)
from boxscore.compat.pycocotools.text import Text
from boxscore.formats.coco.document import RECORDS_KEY, Document
from boxscore.formats.coco.fields import IdField, gather_columns
from boxscore.support.arrays import Array
from boxscore.support.errors import InputError, show
from boxscore.support.options import PathLike
from boxscore.tables import Origin, Predictions, Truth


class Unopened(ABC):
    """Annotations in the form in which they arrived."""

    @abstractmethod
    def side(self, kind: type[T], geometry: str) -> Side[T] | None:
        """Their table, or None if only the opened dataset can say what it is."""

    @abstractmethod
    def open(self, sections: dict[str, Any]) -> tuple[dict[str, Any], Sequence[Any]]:
        """The dataset that they form with its other `sections`, and the annotations to index."""


def _columns(document: Document) -> dict[str, Any]:
    if document.columns is None:
        raise InputError(f'{document.origin.name} has no "{RECORDS_KEY}".')
    return document.columns


def _dataset_ids(text: Text) -> Any:
    try:
        codes, values = _columns(text.scan(lambda: [IdField("id")]))["id"]
    except InputError:
        return ids_of(text.parse()[RECORDS_KEY])
    return np.array(values, object)[codes]


class _File(Unopened):
    """It never changes, so copies share it and each table is read once."""

    def __init__(self, text: Text) -> None:
        self.text = text
        self._sides: dict[tuple[type, str], Any] = {}

    def __deepcopy__(self, memo: Any) -> _File:
        return self

    def __getstate__(self) -> dict[str, Any]:
        return vars(self) | {"_sides": {}}

    def side(self, kind: type[T], geometry: str) -> Side[T] | None:
        if (kind, geometry) not in self._sides:
            self._sides[kind, geometry] = None
            with suppress(InputError):  # The fault may lie in a part that is not evaluated.
                self._sides[kind, geometry] = self._read(kind, geometry)
        side: Side[T] | None = self._sides[kind, geometry]
        return side

    @abstractmethod
    def _read(self, kind: type[T], geometry: str) -> Side[T] | None:
        """Scan for one table."""


class DatasetFile(_File):
    """An annotation file."""

    def __init__(self, text: Text) -> None:
        super().__init__(text)
        self._ids = Ids(_dataset_ids, text)

    @classmethod
    def load(cls, path: PathLike) -> tuple[DatasetFile, dict[str, Any]]:
        """The file and its other sections. The pass that finds those also reads the boxes."""
        file = cls(Text(path))
        try:
            document = file.text.scan(partial(fields_of, Truth, "box"))
            file._sides[Truth, "box"] = file._side(Truth, "box", document)
        except InputError:
            document = file.text.scan()
        if file.text.start().take(b"["):
            raise Refusal(f"{path} holds a list, not a dataset. Results go to loadRes().")
        return file, dict(document.sections)

    def open(self, sections: dict[str, Any]) -> tuple[dict[str, Any], Sequence[Any]]:
        dataset = self.text.parse() | sections
        return dataset, dataset.get(RECORDS_KEY) or []

    def _read(self, kind: type[T], geometry: str) -> Side[T]:
        return self._side(kind, geometry, self.text.scan(partial(fields_of, kind, geometry)))

    def _side(self, kind: type[T], geometry: str, document: Document) -> Side[T]:
        columns, ids = _columns(document), self._ids
        return side_of_columns(kind, geometry, columns, document.origin, ids)


class ResultList(Unopened):
    """The caller's dicts, which are never changed. Completing them adds keys, so that takes copies.

    Plain boxes are scored without any, straight from the dicts as they are at each evaluation.
    """

    def __init__(self, records: Any, origin: Origin) -> None:
        if not isinstance(records, list | tuple):
            raise Refusal(f"{origin.name} must be a list of results, but found {show(records)}.")
        self._given, self.origin = list(records), origin
        self.kind = results.kind_of(records[0], origin) if records else "bbox"
        self.image_ids = results.image_ids_of(records, origin)
        self._copies = None if results.are_plain_boxes(records) else self._completed()

    @property
    def records(self) -> list[Any]:
        """The completed copies."""
        if self._copies is None:
            self._copies = self._completed()
        return self._copies

    def _completed(self) -> list[Any]:
        copies = [{**record} for record in self._given]
        if copies:
            results.complete(copies, self.kind, self.origin)
        return copies

    def side(self, kind: type[T], geometry: str) -> Side[T] | None:
        if self._copies is None and kind is Predictions and geometry == "box":
            fields = fields_of(kind, geometry, stored_area=False)
            columns = gather_columns(self._given, fields, self.origin)
            return side_of_columns(kind, geometry, columns, self.origin)
        if geometry == "mask" and self.kind == "bbox":
            results.add_outlines(self.records)
        return side_of_records(kind, self.records.copy(), geometry, self.origin.name)

    def open(self, sections: dict[str, Any]) -> tuple[dict[str, Any], Sequence[Any]]:
        if self.kind == "bbox":
            results.add_outlines(self.records)
        return sections | {RECORDS_KEY: self.records.copy()}, self.records


class ResultFile(_File):
    """A file of regular results."""

    def __init__(self, text: Text, kind: str) -> None:
        super().__init__(text)
        self.kind = kind
        self.image_ids: set[Any] = set()

    @classmethod
    def load(cls, path: PathLike) -> ResultFile | ResultList:
        """Results that are no table, such as captions or rotated boxes, become a list at once."""
        text, origin = Text(path), Origin(str(path))
        start = text.start()
        if start.take(b"[") and start.next_symbol() == b"{":
            file = cls(text, results.kind_of(start.value(), origin))
            geometry = {key: name for name, key in SHAPE_KEYS.items()}.get(file.kind)
            if geometry and (side := file.side(Predictions, geometry)):
                file.image_ids = set(side.table.images.ids.tolist())
                return file
        text.scan()
        return ResultList(text.parse(), origin)

    def open(self, sections: dict[str, Any]) -> tuple[dict[str, Any], Sequence[Any]]:
        records = self.text.parse()
        return ResultList(records, Origin(str(self.text.path))).open(sections)

    def _read(self, kind: type[T], geometry: str) -> Side[T] | None:
        own_shape = SHAPE_KEYS[geometry] == self.kind
        if kind is Truth or not (own_shape or self.kind == "bbox"):
            return None
        document = self.text.scan(partial(fields_of, kind, geometry, stored_area=False))
        columns = _columns(document)
        if not own_shape:
            boxes = columns["bbox"].rows(document.origin, "bbox")
            columns["area"] = boxes[:, 2] * boxes[:, 3]
        return side_of_columns(kind, geometry, columns, document.origin)


class ResultArray(Unopened):
    """[N, 7] rows of image, x, y, width, height, score and category."""

    kind = "bbox"

    def __init__(self, rows: Array, origin: Origin) -> None:
        check_rows(rows)
        rows = self.rows = rows.astype(rows.dtype if rows.itemsize >= 4 else np.float64)
        columns = {
            "image_id": rows[:, 0],
            "category_id": rows[:, 6],
            "bbox": rows[:, 1:5],
            "score": rows[:, 5],
            "area": (rows[:, 3] * rows[:, 4]).astype(np.float64),
        }
        self.origin, self._side = origin, side_of_columns(Predictions, "box", columns, origin)
        self.image_ids = set(self._side.table.images.ids.tolist())

    def side(self, kind: type[T], geometry: str) -> Side[T] | None:
        side: Any = self._side
        return side if kind is Predictions and geometry == "box" else None

    def open(self, sections: dict[str, Any]) -> tuple[dict[str, Any], Sequence[Any]]:
        return ResultList(records_of_rows(self.rows), self.origin).open(sections)


def check_rows(rows: Any) -> None:
    """Refuse what is not an array of results."""
    if not isinstance(rows, np.ndarray) or rows.shape[1:] != (7,):
        raise Refusal(
            "An array of results has shape [N, 7]: image, x, y, width, height, score, category. "
            f"Found a {type(rows).__name__} of shape {list(np.shape(rows))}."
        )


def records_of_rows(rows: Array) -> list[dict[str, Any]]:
    """An array of results as dicts. Numbers keep their type, which sets an area's last bit."""
    return [
        {"image_id": int(image), "bbox": box, "score": score, "category_id": int(category)}
        for image, *box, score, category in rows
    ]
