"""An evaluation in which no step is overridden, so that the engine does all of it at once."""

from __future__ import annotations

import warnings
from collections.abc import Iterator
from dataclasses import replace
from typing import Any

import numpy as np

from boxscore.alignment import Dataset
from boxscore.compat.coco_arrays import CocoArrays, iou_matrices
from boxscore.compat.pycocotools import doubts
from boxscore.compat.pycocotools.coco import indexed_annotations, unopened_of
from boxscore.compat.pycocotools.entries import Entry, write_entries
from boxscore.compat.pycocotools.matching import Matching
from boxscore.compat.pycocotools.overrides import replaced
from boxscore.compat.pycocotools.params import Params, categories_of, distinct_ids, protocol_of
from boxscore.compat.pycocotools.sides import Side, T, side_of_records
from boxscore.engine import MatchTable
from boxscore.formats.coco.sections import sizes_of
from boxscore.results import Result
from boxscore.results.scoring import score_table
from boxscore.support.arrays import Array, Flags
from boxscore.tables import Classes, Images, Predictions, Truth
from boxscore.tables.ids import id_array, positions, sorting_order

NAMES = {Truth: "cocoGt", Predictions: "cocoDt"}


class Run:
    """Matches when it is made. It reads the annotations once, so later edits do not reach it."""

    def __init__(self, truth: Any, results: Any, params: Params) -> None:
        self.truth, self.results, self.params = truth, results, params
        self.protocol = protocol_of(params)
        self.images = _images(truth, distinct_ids(params.imgIds, "imgIds"))
        self.classes = Classes(distinct_ids(params.catIds, "catIds"))
        self.objects = self._read(truth, Truth)
        self.detections = self._read(results, Predictions)
        self.matching = self._matching(self.classes)
        self.table = self.matching.match()

    def answers(self, *settings: Params) -> bool:
        """Whether the engine's axes are exactly those of all these, so that `accumulate` serves."""
        own, protocol = self.params, self.protocol
        return all(
            list(params.imgIds) == own.imgIds
            and categories_of(params) == categories_of(own)
            and list(params.maxDets) == list(protocol.caps)
            and np.array_equal(params.iouThrs, protocol.thresholds)
            and np.array_equal(params.recThrs, protocol.integral.grid)
            and np.array_equal(params.areaRng, own.areaRng)
            for params in settings
        )

    def entries(self) -> list[Entry | None]:
        """`evalImgs`."""
        params, categories = self.params, categories_of(self.params)
        images, sizes = len(params.imgIds), len(params.areaRng)
        entries: list[Entry | None] = [None] * (len(categories) * sizes * images)
        values = params.imgIds, categories, params.areaRng, params.maxDets[-1]
        for category, size, image, entry in write_entries(self.matching, *values):
            entries[(category * sizes + size) * images + image] = entry
        return entries

    def ious(self) -> dict[tuple[Any, Any], Any]:
        """`ious`: a matrix for each image and category, or [] where either side has nothing."""
        objects, detections = self.matching.objects, self.matching.detections
        found = iou_matrices(objects.table, detections.table, self.protocol)
        categories = categories_of(self.params)
        return {
            (image, category): found.get((i, k), [])
            for i, image in enumerate(self.params.imgIds)
            for k, category in enumerate(categories)
        }

    def accumulate(self) -> CocoArrays:
        """The curves. Input that looks misread gets a warning, since callers expect a number."""
        result = _score(self.matching, self.table)
        for message in self._doubts(result):
            warnings.warn(message, stacklevel=3)
        return CocoArrays(self.table, result.totals)

    def _read(self, coco: Any, kind: type[T]) -> Side[T]:
        geometry = self.protocol.geometry
        own_masks = geometry == "mask" and replaced(coco, "annToRLE")
        unopened = None if own_masks else unopened_of(coco)
        if unopened and (side := unopened.side(kind, geometry)):
            return side
        records = indexed_annotations(coco, self.images.ids.tolist(), self.classes.ids.tolist())
        if own_masks:
            records = [record | {"segmentation": coco.annToRLE(record)} for record in records]
        return side_of_records(kind, records, geometry, NAMES[kind])

    def _matching(self, classes: Classes) -> Matching:
        objects = self.objects.on(self.images, classes)
        detections = self.detections.on(self.images, classes)
        if self.protocol.geometry == "mask":
            images = _sized_for_polygons(self.images, objects, detections)
            objects, detections = objects.on(images, classes), detections.on(images, classes)
        if not self.params.useCats:
            objects, detections = objects.as_one_class(), detections.as_one_class()
        return Matching(objects, detections, self.protocol)

    def _undeclared(self, side: Side[Any]) -> Array:
        """The side's category ids that are neither evaluated nor in the dataset."""
        ids = side.table.classes.ids
        strays = ids[positions(ids, self.classes.ids) < 0].tolist()
        return id_array(own for own in strays if own not in self.truth.cats)

    def _doubts(self, result: Result) -> Iterator[str]:
        for side in self.objects, self.detections:
            yield from doubts.about_annotations(side, self._undeclared(side))
        if self.protocol.geometry == "mask" and vars(self.results).get("_result_kind") == "bbox":
            yield doubts.MASKS_WITH_BOXES
        if len(strays := self._undeclared(self.detections)) and self.params.useCats:
            # The detections that were left out are the best evidence of shifted ids.
            ids = id_array([*self.classes.ids.tolist(), *strays.tolist()])
            ids = ids[sorting_order(ids)]
            wider = self._matching(Classes(ids))
            result = _score(wider, wider.match(), positions(ids, strays) >= 0)
        yield from doubts.about_result(result)


def _score(matching: Matching, table: MatchTable, unknown_classes: Flags | None = None) -> Result:
    truth = matching.objects.table
    dataset = Dataset(truth, matching.detections.table, unknown_classes=unknown_classes)
    return score_table(table, truth.images, truth.classes, {}, dataset=dataset)


def _images(coco: Any, ids: Array) -> Images:
    """These images, with the sizes that the dataset now gives them."""
    known = coco.imgs
    return Images(ids, sizes=sizes_of([known.get(own, {}) for own in ids.tolist()]))


def _sized_for_polygons(images: Images, *sides: Side[Any]) -> Images:
    """An image's stated size serves only to draw polygons. RLEs need just agree with each other."""
    if images.sizes is None:
        return images
    drawn_on = np.zeros(len(images), np.bool_)
    for side in sides:
        drawn_on[side.table.image[side.table.shapes.is_polygon]] = True
    return replace(images, sizes=np.where(drawn_on[:, None], images.sizes, np.nan))
