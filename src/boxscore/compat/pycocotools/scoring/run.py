"""An evaluation in which no step is overridden, so that the engine does all of it at once."""

import warnings
from collections.abc import Iterator
from dataclasses import replace
from typing import Any

import numpy as np

from boxscore.alignment import Dataset
from boxscore.compat.coco_arrays import CocoArrays, iou_matrices
from boxscore.compat.pycocotools.coco import images_of, indexed_annotations, unopened_of
from boxscore.compat.pycocotools.loading.sides import Side, side_of_records
from boxscore.compat.pycocotools.overrides import replaced
from boxscore.compat.pycocotools.params import Params, categories_of, distinct_ids, protocol_of
from boxscore.compat.pycocotools.scoring import doubts
from boxscore.compat.pycocotools.scoring.entries import Entry, Matches, write_entries
from boxscore.engine import MatchTable, match
from boxscore.geometry import Cells, Geometry, Pairs, geometry_named
from boxscore.results import Result
from boxscore.results.scoring import score_table
from boxscore.support.arrays import Array, Flags, Floats, Words
from boxscore.tables import Classes, Images, Predictions, Truth
from boxscore.tables.ids import id_array, positions, sorting_order

type Sides = tuple[Side[Truth], Side[Predictions]]

NAMES = {Truth: "cocoGt", Predictions: "cocoDt"}


class Run:
    """Matches when it is made. It reads the annotations once, so later edits do not reach it."""

    def __init__(self, truth: Any, results: Any, params: Params) -> None:
        self.truth, self.results, self.params = truth, results, params
        self.protocol = protocol_of(params)
        self.images = images_of(truth, distinct_ids(params.imgIds, "imgIds"))
        self.classes = Classes(distinct_ids(params.catIds, "catIds"))
        self.objects = self._read(truth, Truth)
        self.detections = self._read(results, Predictions)
        self.sides = self._sides(self.classes)
        self.table, self._matches = self._match(*self.sides)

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
        none = np.empty(0, np.int32)
        start = Matches(none, none, np.empty((self.table.lanes.words, 0), np.uint64))
        parts = zip(start, *self._matches, strict=True)
        matches = Matches(*(np.concatenate(column, -1) for column in parts))
        objects, detections = self.sides
        return write_entries(self.table, matches, objects.ids(), detections.ids(), self.params)

    def ious(self) -> dict[tuple[Any, Any], Any]:
        """`ious`: a matrix for each image and category, or [] where either side has nothing."""
        objects, detections = self.sides
        found = iou_matrices(objects.table, detections.table, self.protocol)
        categories = categories_of(self.params)
        return {
            (image, category): found.get((i, k), [])
            for i, image in enumerate(self.params.imgIds)
            for k, category in enumerate(categories)
        }

    def accumulate(self) -> CocoArrays:
        """The curves. Input that looks misread gets a warning, since callers expect a number."""
        result = _score(self.sides, self.table)
        for message in self._doubts(result):
            warnings.warn(message, stacklevel=3)
        return CocoArrays(self.table, result.totals)

    def _read[T: (Truth, Predictions)](self, coco: Any, kind: type[T]) -> Side[T]:
        geometry = self.protocol.geometry
        own_masks = geometry == "mask" and replaced(coco, "annToRLE")
        unopened = None if own_masks else unopened_of(coco)
        if unopened and (side := unopened.side(kind, geometry)):
            return side
        records = indexed_annotations(coco, self.images.ids.tolist(), self.classes.ids.tolist())
        if own_masks:
            records = [record | {"segmentation": coco.annToRLE(record)} for record in records]
        return side_of_records(kind, records, geometry, NAMES[kind])

    def _sides(self, classes: Classes) -> Sides:
        objects = self.objects.on(self.images, classes)
        detections = self.detections.on(self.images, classes)
        if self.protocol.geometry == "mask":
            images = _sized_for_polygons(self.images, objects, detections)
            objects, detections = objects.on(images, classes), detections.on(images, classes)
        if not self.params.useCats:
            objects, detections = objects.as_one_class(), detections.as_one_class()
        return objects, detections

    def _match(
        self, objects: Side[Truth], detections: Side[Predictions]
    ) -> tuple[MatchTable, list[Matches]]:
        """The table, and who matched whom, which a table does not record."""
        measure, batches = geometry_named(self.protocol.geometry), []

        def keep(pairs: Pairs, lanes: Words) -> None:
            batches.append(Matches(pairs.detection.copy(), pairs.object.copy(), lanes.copy()))

        table = match(
            objects.table,
            detections.table,
            self.protocol,
            geometry=lambda *tables: _AsAnnotated(measure(*tables), detections.area),
            observe=keep,
        )
        return table, batches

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
            wider = self._sides(Classes(ids))
            result = _score(wider, self._match(*wider)[0], positions(ids, strays) >= 0)
        yield from doubts.about_result(result)


class _AsAnnotated(Geometry):
    """Another geometry's pairs. A detection's stored area wins over that of its shape, and only
    an object's flags can make it ignored."""

    def __init__(self, inner: Geometry, areas: Floats | None) -> None:
        self.inner, self.areas = inner, areas
        super().__init__(inner.truth, inner.predictions, inner.rules)
        vars(self)["ROWS_PER_TASK"] = inner.ROWS_PER_TASK

    def object_areas(self) -> Floats:
        return self.inner.object_areas()

    def detection_areas(self, rows: slice) -> Floats:
        areas = self.inner.detection_areas(rows) if self.areas is None else self.areas[rows]
        if (missing := np.isnan(areas)).any():
            areas = np.where(missing, self.inner.detection_areas(rows), areas)
        return abs(areas)  # A negative area would lie in no range, and so forgive a false alarm.

    def pairs(self, cells: Cells, floor: float) -> Iterator[Pairs]:
        return self.inner.pairs(cells, floor)


def _score(sides: Sides, table: MatchTable, unknown_classes: Flags | None = None) -> Result:
    truth = sides[0].table
    dataset = Dataset(truth, sides[1].table, unknown_classes=unknown_classes)
    return score_table(table, truth.images, truth.classes, {}, dataset=dataset)


def _sized_for_polygons(images: Images, *sides: Side[Any]) -> Images:
    """An image's stated size serves only to draw polygons. RLEs need just agree with each other."""
    if images.sizes is None:
        return images
    drawn_on = np.zeros(len(images), np.bool_)
    for side in sides:
        drawn_on[side.table.image[side.table.shapes.is_polygon]] = True
    return replace(images, sizes=np.where(drawn_on[:, None], images.sizes, np.nan))
