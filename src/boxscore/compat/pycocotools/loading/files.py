"""Datasets and results that came as files."""

from abc import abstractmethod
from collections.abc import Mapping, Sequence
from contextlib import suppress
from functools import cached_property, partial
from typing import Any

import numpy as np

from boxscore.compat.pycocotools.loading import results
from boxscore.compat.pycocotools.loading.lists import ResultList, opened, result_side
from boxscore.compat.pycocotools.loading.results import Refusal
from boxscore.compat.pycocotools.loading.sides import (
    SHAPE_KEYS,
    Ids,
    Side,
    fields_of,
    ids_of,
    side_of_columns,
)
from boxscore.compat.pycocotools.loading.text import Text
from boxscore.compat.pycocotools.loading.unopened import Unopened
from boxscore.formats.coco.catalogs import Catalogs
from boxscore.formats.coco.document import RECORDS_KEY, Document
from boxscore.formats.coco.fields import IdField
from boxscore.support.errors import InputError
from boxscore.support.options import PathLike
from boxscore.tables import Images, Origin, Predictions, Truth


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


class ImageList:
    """A file's "images". A dataset and its results share them, and seldom need their dicts."""

    def __init__(self, sections: Mapping[str, Any]) -> None:
        self._sections = sections

    def __copy__(self) -> ImageList:
        return self

    @cached_property
    def records(self) -> Any:
        """The dicts. Callers may change these, but each `COCO` has a list of its own."""
        return self._sections["images"]

    def untouched(self) -> Images | None:
        """Their ids and sizes, if they are regular and no caller has seen the dicts."""
        return None if "records" in vars(self) else self._catalog

    @cached_property
    def _catalog(self) -> Images | None:
        with suppress(InputError):
            return Catalogs(Document(Origin("images"), None, self._sections)).images
        return None


class _File(Unopened):
    """It never changes, so copies share it and each table is read once."""

    _fields: Any = staticmethod(fields_of)

    def __init__(self, text: Text) -> None:
        self.text = text
        self._sides: dict[tuple[type, str], Any] = {}

    def __deepcopy__(self, memo: Any) -> _File:
        return self

    def __getstate__(self) -> dict[str, Any]:
        return vars(self) | {"_sides": {}}

    def side[T: (Truth, Predictions)](self, kind: type[T], geometry: str) -> Side[T] | None:
        if (kind, geometry) not in self._sides:
            self._read(kind, geometry)
        side: Side[T] | None = self._sides[kind, geometry]
        return side

    def _read[T: (Truth, Predictions)](self, kind: type[T], geometry: str) -> Document | None:
        """Scan for one table. Where the records have boxes beside other shapes, it gives two."""
        self._sides[kind, geometry] = None
        with suppress(InputError):  # The fault may lie in a part that is not evaluated.
            fields = partial(self._fields, kind, geometry, sample=self.text.ends())
            document = self.text.scan(fields)
            columns, origin = _columns(document), document.origin
            self._sides[kind, geometry] = self._side(kind, geometry, columns, origin)
            if geometry != "box" and (columns["bbox"].lengths == 4).all():
                columns["bbox"] = columns["bbox"].of_length(4)[1]
                self._sides[kind, "box"] = self._side(kind, "box", columns, origin)
            return document
        return None

    @abstractmethod
    def _side[T: (Truth, Predictions)](
        self, kind: type[T], geometry: str, columns: dict[str, Any], origin: Origin
    ) -> Side[T] | None:
        """The table of the scanned columns."""


class DatasetFile(_File):
    """An annotation file."""

    def __init__(self, text: Text) -> None:
        super().__init__(text)
        self._ids = Ids(_dataset_ids, text)

    @classmethod
    def load(cls, path: PathLike) -> tuple[DatasetFile, dict[str, Any]]:
        """The file and its other sections. The pass that finds those also reads the shapes that
        are most likely to be scored."""
        with Text.of(path) as text:
            if text.start().take(b"["):
                raise Refusal(f"{path} holds a list, not a dataset. Results go to loadRes().")
            file, geometry = cls(text), "keypoints" if b'"keypoints"' in text.ends() else "box"
            document = file._read(Truth, geometry) or text.scan()
        sections = document.sections
        return file, {k: ImageList(sections) if k == "images" else sections[k] for k in sections}

    def open(self, sections: dict[str, Any]) -> tuple[dict[str, Any], Sequence[Any]]:
        dataset = self.text.parse()
        if "images" in sections:  # They need not be parsed a second time.
            vars(sections["images"]).setdefault("records", dataset["images"])
        dataset |= sections
        return dataset, dataset.get(RECORDS_KEY) or []

    def _side[T: (Truth, Predictions)](
        self, kind: type[T], geometry: str, columns: dict[str, Any], origin: Origin
    ) -> Side[T]:
        return side_of_columns(kind, geometry, columns, origin, self._ids)


class ResultFile(_File):
    """A file of regular results."""

    _fields = staticmethod(partial(fields_of, stored_area=False))

    def __init__(self, text: Text, kind: str) -> None:
        super().__init__(text)
        self.kind = kind
        self.image_ids: set[Any] = set()

    @classmethod
    def load(cls, path: PathLike) -> ResultFile | ResultList:
        """Results that are no table, such as captions or rotated boxes, become a list at once."""
        origin = Origin(str(path))
        with Text.of(path) as text:
            start = text.start()
            if start.take(b"[") and start.next_symbol() == b"{":
                first = start.value()
                file = cls(text, results.kind_of(first, origin))
                # Where boxes come with other shapes, those are the ones likely to be scored.
                shapes = [name for name, key in SHAPE_KEYS.items() if first.get(key)]
                own = [name for name in shapes if SHAPE_KEYS[name] == file.kind]
                for geometry in shapes[::-1] if file.kind == "bbox" else own:
                    if side := file.side(Predictions, geometry):
                        file.image_ids = set(side.table.images.ids.tolist())
                        return file
            text.scan()
            return ResultList(text.parse(), origin)

    def open(self, sections: dict[str, Any]) -> tuple[dict[str, Any], Sequence[Any]]:
        return opened(self.text.parse(), self.kind, Origin(str(self.text.path)), sections)

    def side[T: (Truth, Predictions)](self, kind: type[T], geometry: str) -> Side[T] | None:
        if kind is Truth or self.kind not in ("bbox", SHAPE_KEYS[geometry]):
            return None
        return super().side(kind, geometry)

    def _side[T: (Truth, Predictions)](
        self, kind: type[T], geometry: str, columns: dict[str, Any], origin: Origin
    ) -> Side[T] | None:
        return result_side(self.kind, geometry, columns, origin)
