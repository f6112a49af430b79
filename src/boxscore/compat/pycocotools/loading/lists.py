"""Results that came as a list of dicts, or as an array."""

from collections.abc import Sequence
from contextlib import suppress
from typing import Any

import numpy as np

from boxscore.compat.pycocotools.loading import results
from boxscore.compat.pycocotools.loading.results import Refusal
from boxscore.compat.pycocotools.loading.sides import (
    SHAPE_KEYS,
    Side,
    fields_of,
    side_of_columns,
    side_of_records,
)
from boxscore.compat.pycocotools.loading.unopened import Unopened
from boxscore.formats.coco.document import RECORDS_KEY
from boxscore.formats.coco.fields import gather_columns
from boxscore.support.arrays import Array
from boxscore.support.collector import collector_paused
from boxscore.support.errors import InputError, show
from boxscore.tables import Origin, Predictions, Truth


def result_side(
    result_kind: str, geometry: str, columns: dict[str, Any], origin: Origin
) -> Side[Any] | None:
    """Results that are not completed. Their areas are those of the shapes that name their kind."""
    if SHAPE_KEYS[geometry] != result_kind:
        if result_kind != "bbox":
            return None
        boxes = columns["bbox"].rows(origin, "bbox")
        columns = columns | {"area": boxes[:, 2] * boxes[:, 3]}
    return side_of_columns(Predictions, geometry, columns, origin)


class ResultList(Unopened):
    """The caller's dicts, which are never changed. Completing them adds keys, so that takes copies.

    Plain results are scored without any: boxes as they are at each evaluation, and masks or poses
    as they were on loading, when reading them is the way to check them.
    """

    def __init__(self, records: Any, origin: Origin) -> None:
        if not isinstance(records, list | tuple):
            raise Refusal(f"{origin.name} must be a list of results, but found {show(records)}.")
        self._given, self.origin = list(records), origin
        self.kind = results.kind_of(records[0], origin) if records else "bbox"
        self._copies: list[Any] | None = None
        self._shapes = self._plain_shapes()
        if self._shapes:
            self.image_ids = set(self._shapes.table.images.ids.tolist())
        else:
            self.image_ids, are_plain_boxes = results.surveyed(records, origin)
            self._copies = None if are_plain_boxes else self._completed()

    def _plain_shapes(self) -> Side[Any] | None:
        with suppress(InputError):
            if self.kind == "segmentation":
                side = self._read("mask")
                return side if side and not side.table.shapes.is_polygon.any() else None
            if self.kind == "keypoints" and results.are_python_numbers(self._given[0][self.kind]):
                return self._read("keypoints")
        return None

    def _read(self, geometry: str) -> Side[Any] | None:
        fields = fields_of(Predictions, geometry, stored_area=False, sample=self._given[0])
        columns = gather_columns(self._given, fields, self.origin)
        return result_side(self.kind, geometry, columns, self.origin)

    def _without_copies(self, geometry: str) -> Side[Any] | None:
        if self.kind != "bbox":
            return self._shapes if SHAPE_KEYS[geometry] == self.kind else None
        if self._copies is not None or (geometry == "mask" and not self._has_masks(slice(1))):
            return None
        try:
            return self._read(geometry)
        except InputError:
            if geometry != "mask" or self._has_masks(slice(None)):
                raise
        return None

    def _has_masks(self, rows: slice) -> bool:
        """A result without one is given its rectangle, which takes copies."""
        return all("segmentation" in record for record in self._given[rows])

    @property
    def records(self) -> list[Any]:
        """The completed copies."""
        if self._copies is None:
            self._copies = self._completed()
        return self._copies

    @collector_paused()
    def _completed(self) -> list[Any]:
        copies = [{**record} for record in self._given]
        results.complete(copies, self.kind, self.origin)
        return copies

    def side[T: (Truth, Predictions)](self, kind: type[T], geometry: str) -> Side[T] | None:
        if kind is Predictions and (side := self._without_copies(geometry)):
            return side
        if geometry == "mask":
            results.add_outlines(self.records, self.kind)
        return side_of_records(kind, self.records.copy(), geometry, self.origin.name)

    def open(self, sections: dict[str, Any]) -> tuple[dict[str, Any], Sequence[Any]]:
        results.add_outlines(self.records, self.kind)
        return sections | {RECORDS_KEY: self.records.copy()}, self.records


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

    def side[T: (Truth, Predictions)](self, kind: type[T], geometry: str) -> Side[T] | None:
        side: Any = self._side
        return side if kind is Predictions and geometry == "box" else None

    def open(self, sections: dict[str, Any]) -> tuple[dict[str, Any], Sequence[Any]]:
        return opened(records_of_rows(self.rows), self.kind, self.origin, sections)


def opened(
    records: list[Any], kind: str, origin: Origin, sections: dict[str, Any]
) -> tuple[dict[str, Any], Sequence[Any]]:
    """Results whose dicts no caller has, so that they are completed in place."""
    results.complete(records, kind, origin)
    results.add_outlines(records, kind)
    return sections | {RECORDS_KEY: records}, records


def check_rows(rows: Any) -> None:
    """Refuse what is not an array of results."""
    if not isinstance(rows, np.ndarray) or rows.shape[1:] != (7,):
        raise Refusal(
            "An array of results has shape [N, 7]: image, x, y, width, height, score, category. "
            f"Found a {type(rows).__name__} of shape {list(np.shape(rows))}."
        )
    if rows.dtype.kind not in "iufO":
        raise Refusal(f"An array of results holds real numbers, not {rows.dtype}.")


def records_of_rows(rows: Array) -> list[dict[str, Any]]:
    """An array of results as dicts. Numbers keep their type, which sets an area's last bit."""
    return [
        {"image_id": int(image), "bbox": box, "score": score, "category_id": int(category)}
        for image, *box, score, category in rows
    ]
