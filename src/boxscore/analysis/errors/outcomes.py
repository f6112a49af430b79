"""Hits, false alarms and misses, image by image."""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from boxscore.analysis.common.answer import Answer
from boxscore.analysis.common.arguments import analysis, whole_number
from boxscore.analysis.cutoffs import operating_cutoff
from boxscore.results import Result
from boxscore.support.arrays import Array, Counts
from boxscore.support.options import Id


class ImageOutcome(NamedTuple):
    """One image. `position` is its place in `result.image_catalog`."""

    position: int
    id: Id
    name: str
    hits: int
    false_alarms: int
    misses: int


@dataclass(frozen=True, eq=False)
class ImageOutcomes(Answer):
    """What `image_outcomes` returns: columns with one entry per image."""

    ids: Array
    names: tuple[str, ...]
    hits: Counts
    false_alarms: Counts
    misses: Counts
    iou: float
    score_cutoff: float

    def worst(self, top: int = 10) -> list[ImageOutcome]:
        """The images with the most false alarms and misses. One with neither is never listed."""
        errors = self.false_alarms + self.misses
        listed = min(whole_number("top", top, 0), np.count_nonzero(errors))
        rows = np.lexsort((self.hits, -errors))[:listed]
        counts = (column[rows].tolist() for column in (self.hits, self.false_alarms, self.misses))
        names = [self.names[row] for row in rows]
        return list(
            map(ImageOutcome, rows.tolist(), self.ids[rows].tolist(), names, *counts, strict=True)
        )


@analysis
def image_outcomes(
    result: Result, *, iou: float | None = None, score_cutoff: float | None = None
) -> ImageOutcomes:
    """Count each image's outcomes. The arguments are those of `confusion_matrix`."""
    table, threshold = result.matches, result.threshold_index(iou)
    cutoff = operating_cutoff(result, threshold, score_cutoff)
    admitted = table.score >= cutoff
    hits, false_alarms, objects = (
        np.bincount(images, minlength=table.images)
        for images in (
            table.image[admitted & table.hits(threshold)],
            table.image[admitted & table.false_alarms(threshold)],
            table.object_image[table.object_counted[0]],
        )
    )
    return ImageOutcomes(
        result.image_catalog.ids.copy(),
        tuple(result.image_catalog.titles()),
        hits,
        false_alarms,
        objects - hits,
        result.rules.thresholds[threshold],
        cutoff,
    )
