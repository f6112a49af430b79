"""Which classes are taken for which, and for the background."""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property
from itertools import starmap
from typing import Any, NamedTuple

import numpy as np

from boxscore.analysis.common.answer import Answer
from boxscore.analysis.common.arguments import analysis, dataset_of, whole_number
from boxscore.analysis.cutoffs import operating_cutoff
from boxscore.analysis.errors.overlaps import matched_across_classes, missed_objects
from boxscore.results import Result
from boxscore.support.arrays import Counts
from boxscore.support.errors import InputError
from boxscore.support.plain import jsonable

MOST_CLASSES_IN_MATRIX = 30_000  # 7 GB.


class Confusion(NamedTuple):
    """A cell of the matrix. None is the background."""

    true: str | None
    predicted: str | None
    times: int


@dataclass(frozen=True, eq=False)
class ConfusionMatrix(Answer):
    """What `confusion_matrix` returns. Position `len(classes)` is the background.

    Attributes:
        cells: [N, 3] the true position, predicted position and count of each cell above 0. Only
            these are kept, since with many classes nearly all cells are 0.
    """

    classes: tuple[str, ...]
    cells: Counts
    iou: float
    score_cutoff: float

    @cached_property
    def matrix(self) -> Counts:
        """[true, predicted]. The diagonal holds the hits, and a class's row sums to its objects."""
        if len(self.classes) > MOST_CLASSES_IN_MATRIX:
            raise InputError(
                f"The whole matrix of {len(self.classes):,} classes is too large to hold. "
                "Use `cells` or `commonest()`."
            )
        matrix = np.zeros((len(self.classes) + 1,) * 2, np.int64)
        matrix[self.cells[:, 0], self.cells[:, 1]] = self.cells[:, 2]
        return matrix

    def commonest(self, top: int = 10) -> list[Confusion]:
        """The largest cells between two different classes."""
        true, predicted, _ = self.cells.T
        mixed = self.cells[(true != predicted) & (np.maximum(true, predicted) < len(self.classes))]
        order = np.argsort(-mixed[:, 2], kind="stable")[: whole_number("top", top, 0)]
        return list(starmap(Confusion, self._named(mixed[order])))

    def to_dict(self) -> dict[str, Any]:
        cells = [dict(zip(Confusion._fields, own, strict=True)) for own in self._named(self.cells)]
        counted_at = jsonable({"iou": self.iou, "score_cutoff": self.score_cutoff})
        return {"classes": list(self.classes), "cells": cells, **counted_at}

    def _named(self, cells: Counts) -> Iterator[tuple[str | None, str | None, int]]:
        names = np.array([*self.classes, None], object)
        return zip(names[cells[:, 0]], names[cells[:, 1]], cells[:, 2].tolist(), strict=True)


@analysis
def confusion_matrix(
    result: Result, *, iou: float | None = None, score_cutoff: float | None = None
) -> ConfusionMatrix:
    """Count true against predicted classes.

    Hits are the protocol's own. The false alarms and missed objects that remain then pair off
    across classes, and those left over go to the background.

    Args:
        iou: Which of the scored IoU thresholds makes a pair. Default: 0.5, else the first.
        score_cutoff: Leave out lower scores. Default: the result's, else the one with the best F1.
    """
    dataset, table = dataset_of(result, "The confusion matrix"), result.matches
    threshold = result.threshold_index(iou)
    cutoff = operating_cutoff(result, threshold, score_cutoff)
    alarms = table.false_alarms(threshold) & (table.score >= cutoff)
    missed = missed_objects(result, threshold, cutoff)
    rows, targets = matched_across_classes(dataset, result.rules, alarms, missed, threshold)
    pairs = np.array([table.object_label[targets], table.label[rows]], np.int64)
    pairs = pairs[:, pairs[0] != pairs[1]]  # Such a pair is one that the protocol forbids.

    classes, tally = table.classes, table.tally(threshold, cutoff)
    as_true, as_predicted = (np.bincount(side, minlength=classes) for side in pairs)
    mixed, times = np.unique(pairs[0] * classes + pairs[1], return_counts=True)
    each, background = np.arange(classes), np.full(classes, classes)
    cells = np.concatenate(
        [
            (each, each, tally.hits),
            (*np.divmod(mixed, classes), times),
            (each, background, tally.objects - tally.hits - as_true),
            (background, each, tally.false_alarms - as_predicted),
        ],
        axis=1,
    ).T
    iou = result.rules.thresholds[threshold]
    return ConfusionMatrix(result.class_names, cells[cells[:, 2] > 0], iou, cutoff)
