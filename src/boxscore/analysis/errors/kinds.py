"""Sorts errors into the six types of TIDE (Bolya, Foley, Hays and Hoffman, ECCV 2020)."""

from enum import IntEnum
from typing import NamedTuple

import numpy as np

from boxscore.analysis.common.arguments import dataset_of, number
from boxscore.analysis.errors.overlaps import (
    NONE,
    OTHER_CLASS,
    OWN_CLASS,
    Partners,
    nearest_objects,
)
from boxscore.results import Result
from boxscore.support.arrays import Array, Flags, Indices
from boxscore.support.errors import InputError

BACKGROUND_IOU = 0.1


class Kind(IntEnum):
    """The five kinds of false alarm, then the miss. Any other detection is NO_ERROR."""

    CLASSIFICATION = 0
    LOCALISATION = 1
    BOTH = 2
    DUPLICATE = 3
    BACKGROUND = 4
    MISSED = 5
    NO_ERROR = 6


class Errors(NamedTuple):
    """Every error at one IoU threshold.

    Attributes:
        kind: Per detection, its `Kind`.
        aimed_at: Per detection, the object that an error is about, unless it is on the background.
        near_misses: The rows of the classification and localisation errors that, if corrected,
            would find an object that nothing found. Of several on one object, the best scored.
        missed: Per object, whether nothing found it and there is no such near miss.
    """

    kind: Array
    aimed_at: Partners
    near_misses: Indices
    missed: Flags
    background_iou: float


def sort_errors(
    result: Result, threshold: int, background_iou: float | None = None, among: Flags | bool = True
) -> Errors:
    """Find the kind of each false alarm, `among` some detections or all. `threshold` is a
    position among the protocol's."""
    dataset, table = dataset_of(result, "Sorting errors by kind"), result.matches
    floor = _background_limit(result.rules.thresholds[threshold], background_iou)
    alarms, unfound = table.false_alarms(threshold) & among, table.misses(threshold)
    nearest = nearest_objects(dataset, result.rules, alarms, table.object_counted[0], floor)
    near, on = nearest.object != NONE, nearest.overlap >= result.rules.bars[threshold]
    # TIDE's order of tests: the first that holds decides.
    tests = {
        Kind.NO_ERROR: ~alarms,
        Kind.LOCALISATION: near[OWN_CLASS] & ~on[OWN_CLASS],
        Kind.CLASSIFICATION: near[OTHER_CLASS] & on[OTHER_CLASS],
        Kind.DUPLICATE: near[OWN_CLASS],
        Kind.BOTH: near[OTHER_CLASS],
    }
    kind = np.select(list(tests.values()), list(map(np.int8, tests)), np.int8(Kind.BACKGROUND))
    other_class = (kind == Kind.CLASSIFICATION) | (kind == Kind.BOTH)
    aimed_at = Partners(*(np.where(other_class, c[OTHER_CLASS], c[OWN_CLASS]) for c in nearest))

    rows = np.flatnonzero(kind <= Kind.LOCALISATION).astype(np.int32)
    rows = rows[unfound[aimed_at.object[rows]]]
    rows = rows[np.argsort(-table.score[rows], kind="stable")]
    nearly_found, first = np.unique(aimed_at.object[rows], return_index=True)
    unfound[nearly_found] = False
    return Errors(kind, aimed_at, rows[first], unfound, floor)


def _background_limit(iou: float, given: float | None) -> float:
    if given is None:
        return min(BACKGROUND_IOU, iou)
    if (limit := number("background_iou", given, 0.001, 1)) > iou:
        raise InputError(f"background_iou ({limit:g}) must not exceed the IoU of a hit ({iou:g}).")
    return limit
