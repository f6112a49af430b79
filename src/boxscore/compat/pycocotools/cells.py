"""Evaluation one image and category at a time, for callers who drive or override its steps.

Their dicts and IoU matrices still go through the engine. A call for each cell would be slow, so all
the cells are matched together, and an entry is handed out only if its inputs are still the same.
"""

from __future__ import annotations

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from functools import partial
from typing import Any, NamedTuple

import numpy as np

from boxscore.compat.pycocotools import mask
from boxscore.compat.pycocotools.entries import Entry, write_entries
from boxscore.compat.pycocotools.matching import Matching
from boxscore.compat.pycocotools.params import size_ranges
from boxscore.compat.pycocotools.sides import Ids, Side
from boxscore.geometry import Cells, Geometry, OverlapRules, Pairs
from boxscore.protocols import NO_CAP, Treatment, resolve_protocol
from boxscore.support.arrays import Floats
from boxscore.support.errors import InputError, show
from boxscore.tables import Encoded, Origin, Predictions, Truth
from boxscore.tables.conversion import to_numpy


class Cell(NamedTuple):
    """A copy of everything that matching reads of one image and category.

    Attributes:
        objects: Each one's id, area, whether it is ignored, and whether it is a crowd.
        detections: Each one's id, area and score.
        similarity: The float64 bytes of the [detection, object] matrix, best score first.
    """

    objects: list[tuple[Any, ...]]
    detections: list[tuple[Any, ...]]
    similarity: bytes

    @classmethod
    def read(cls, objects: Sequence[Any], detections: Sequence[Any], ious: Any, cap: int) -> Cell:
        """`ious` is a matrix, or empty if nothing can match."""
        similarity = b""
        if objects and detections and len(ious):
            matrix, rows = to_numpy(ious), min(len(detections), cap)
            if matrix.ndim != 2 or len(matrix) < rows or matrix.shape[1] < len(objects):
                raise InputError(
                    f"The IoUs of image {show(objects[0].get('image_id'))} need a row for each of "
                    f"{rows} detections and a column for each of {len(objects)} objects, but have "
                    f"shape {list(matrix.shape)}."
                )
            similarity = matrix[:rows, : len(objects)].astype(np.float64).tobytes()
        return cls(
            [(r.get("id"), area_of(r), bool(r["ignore"]), bool(r.get("iscrowd"))) for r in objects],
            [(r.get("id"), area_of(r), r["score"]) for r in detections],
            similarity,
        )


class Batch:
    """The entries of some cells, keyed by image and category, in some size ranges."""

    def __init__(
        self, cells: Mapping[tuple[Any, Any], Cell], thresholds: Any, ranges: Any, cap: int
    ) -> None:
        self.cells, self.settings = cells, (list(thresholds), cap)
        protocol = resolve_protocol({"iou": thresholds, "max_detections": [min(cap, NO_CAP)]})
        protocol = replace(protocol, difficult=Treatment.IGNORED, size_ranges=size_ranges(ranges))
        keys, contents = list(cells), list(cells.values())
        matching = Matching(*_sides(contents), protocol, partial(_GivenSimilarity, contents))
        self.entries = {
            (keys[cell], *ranges[size]): entry
            for _, size, cell, entry in write_entries(matching, keys, [None], ranges, cap)
        }

    def take(
        self, key: tuple[Any, Any], cell: Cell, thresholds: Any, ends: Any, cap: int
    ) -> Entry | None:
        """The entry for these inputs, once. None if the batch does not hold it."""
        if self.settings != (list(thresholds), cap) or self.cells.get(key) != cell:
            return None
        if entry := self.entries.pop((key, *ends), None):
            entry["image_id"], entry["category_id"], entry["aRng"] = *key, ends
        return entry


def area_of(record: Any) -> Any:
    """A prepared annotation's stored area, else its shape's."""
    if (area := record.get("area")) is None:
        if "segmentation" in record and isinstance(record["segmentation"], dict):
            return mask.area(record["segmentation"])
        return record["bbox"][2] * record["bbox"][3]
    return area


def _sides(cells: Sequence[Cell]) -> tuple[Side[Truth], Side[Predictions]]:
    """Each cell as an image of its own, with rows that have no shape."""

    def columns(runs: list[list[tuple[Any, ...]]], width: int) -> tuple[dict[str, Any], Any]:
        image = np.repeat(np.arange(len(runs), dtype=np.int32), list(map(len, runs)))
        shared = {
            "image_ids": Encoded(image, np.arange(len(runs), dtype=np.int64)),
            "labels": Encoded(np.zeros_like(image), [0]),
            "boxes": np.zeros((len(image), 4)),
            "layout": "xywh",
            "origin": Origin("the prepared annotations"),
        }
        rows = [row for run in runs for row in run]
        return shared, [[row[i] for row in rows] for i in range(width)]

    shared, (ids, area, ignored, crowd) = columns([cell.objects for cell in cells], 4)
    truth = Truth(difficult=ignored, crowd=np.logical_and(crowd, ignored), **shared)
    objects = Side(truth.replace(area=np.array(area, np.float64)), Ids(list, ids))
    shared, (ids, area, scores) = columns([cell.detections for cell in cells], 3)
    found = Predictions(scores=scores, **shared)
    return objects, Side(found, Ids(list, ids), np.array(area, np.float64))


class _GivenSimilarity(Geometry):
    """Reads each cell's matrix instead of measuring."""

    def __init__(
        self, given: Sequence[Cell], truth: Truth, predictions: Predictions, rules: OverlapRules
    ) -> None:
        super().__init__(truth, predictions, rules)
        self.given = given

    def object_areas(self) -> Floats:
        return np.zeros(len(self.truth))

    def detection_areas(self, rows: slice) -> Floats:
        return np.zeros(len(self.predictions))[rows]

    def pairs(self, cells: Cells, floor: float) -> Iterator[Pairs]:
        images = self.truth.image[cells.objects[cells.object_starts[:-1]]].tolist()
        matrices = [self.given[image].similarity for image in images]
        similarity = np.frombuffer(b"".join(matrices), np.float64)
        starts = np.cumsum([0, *map(len, matrices)]) // similarity.itemsize
        passing = np.flatnonzero(similarity >= floor)
        cell = np.searchsorted(starts, passing, "right") - 1
        row, column = np.divmod(passing - starts[cell], np.diff(cells.object_starts)[cell])
        yield Pairs(
            cells.detections[cells.detection_starts[cell] + row],
            cells.objects[cells.object_starts[cell] + column],
            similarity[passing],
        )
