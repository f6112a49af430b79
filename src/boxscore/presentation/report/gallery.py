"""The images with the most errors, or that changed most, with their outcomes drawn."""

import os
from functools import cached_property
from itertools import repeat
from pathlib import Path
from typing import NamedTuple

import numpy as np

from boxscore.analysis.errors import image_outcomes, missed_objects
from boxscore.analysis.uncertainty import Comparison
from boxscore.analysis.uncertainty.pairing import pair_images
from boxscore.presentation.common.study import Model, Study
from boxscore.presentation.report.thumbnails import Thumbnail, thumbnails
from boxscore.support.arrays import Array, Flags, Floats
from boxscore.support.options import Id, PathLike
from boxscore.tables import Instances, Predictions, Quads
from boxscore.tables.ids import id_array, positions
from boxscore.tables.layouts import convert

MOST_WORST, MOST_CHANGED = 12, 6
MOST_OUTLINES_OF_A_KIND = 300
# A box's four corners, as columns of xyxy.
CORNERS = [[0, 1], [2, 1], [2, 3], [0, 3]]


class Outline(NamedTuple):
    """A "hit", an "alarm" or a "miss". Its corners are in the thumbnail's pixels."""

    kind: str
    corners: list[list[float]]
    name: str
    score: float | None


class View(NamedTuple):
    """One model's outcomes on an image."""

    letter: str
    hits: int
    false_alarms: int
    misses: int
    outlines: list[Outline]


class Exhibit(NamedTuple):
    """An image. `thumbnail` is None if it has no file that can be read."""

    name: str
    thumbnail: Thumbnail | None
    views: list[View]


class Gallery(NamedTuple):
    """`illustrated` says whether images were looked for."""

    exhibits: list[Exhibit]
    illustrated: bool


def gallery_of(study: Study, folder: PathLike | None) -> Gallery:
    """Without a folder, here or among the result's options, the images are only listed."""
    first, given = study.models[0], study.results[0].options.get("images")
    if folder is None and isinstance(given, str | os.PathLike) and Path(given).is_dir():
        folder = given
    if any(result.dataset is None for result in study.results):
        folder = None
    if isinstance(study.uncertainty, Comparison):
        ids = [image.id for image in study.uncertainty.changed_images[:MOST_CHANGED]]
    else:
        ids = [
            image.id
            for image in image_outcomes(first.result, score_cutoff=first.cutoff).worst(MOST_WORST)
        ]
    images = pair_images(study.results[0].image_catalog, study.results[-1].image_catalog).images
    chosen = positions(id_array(ids), images.ids)
    pictures = [None] * len(ids) if folder is None else thumbnails(folder, images, chosen)
    judges = list(map(_Outcomes, study.models))
    exhibits = [
        Exhibit(name, picture, [judge.view(own, picture) for judge in judges])
        for own, name, picture in zip(ids, images.take(chosen).titles(), pictures, strict=True)
    ]
    return Gallery(exhibits, folder is not None)


class _Outcomes:
    """One model's hits, false alarms and misses at its cut-off."""

    def __init__(self, model: Model) -> None:
        self.model, result = model, model.result
        table, threshold = result.matches, result.rules.main_threshold
        admitted = table.score >= model.cutoff
        self.hits = np.flatnonzero(admitted & table.hits(threshold))
        self.alarms = np.flatnonzero(admitted & table.false_alarms(threshold))

    def view(self, image_id: Id, picture: Thumbnail | None) -> View:
        result, table = self.model.result, self.model.result.matches
        [image] = positions(id_array([image_id]), result.image_catalog.ids)
        hits, alarms = (rows[table.image[rows] == image] for rows in (self.hits, self.alarms))
        on_image = table.object_image == image
        misses = int((on_image & table.object_counted[0]).sum()) - len(hits)
        outlines = []
        if picture is not None and result.dataset is not None:
            truth, found = result.dataset.truth, result.dataset.predictions
            outlines += self._outlines("hit", found, hits, picture)
            outlines += self._outlines(
                "miss", truth, np.flatnonzero(on_image & self._missed), picture
            )
            outlines += self._outlines("alarm", found, alarms, picture)
        return View(self.model.letter, len(hits), len(alarms), misses, outlines)

    @cached_property
    def _missed(self) -> Flags:
        result = self.model.result
        return missed_objects(result, result.rules.main_threshold, self.model.cutoff)

    def _outlines(
        self, kind: str, table: Instances, rows: Array, picture: Thumbnail
    ) -> list[Outline]:
        table = table.take(rows[:MOST_OUTLINES_OF_A_KIND])
        corners = _corners(table) * picture.scale(table.normalised)
        names = [self.model.result.class_names[label] for label in table.label]
        scores = table.scores.tolist() if isinstance(table, Predictions) else [None] * len(table)
        return list(map(Outline, repeat(kind), corners.round(1).tolist(), names, scores))


def _corners(table: Instances) -> Floats:
    """[N, 4, 2]. A mask or a pose is shown by its box."""
    if isinstance(table.shapes, Quads):
        return table.shapes.corners
    return convert(table.boxes, table.layout, "xyxy")[:, CORNERS]
