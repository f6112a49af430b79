"""Who overlaps whom. The match table does not say, so the engine runs again on some of the rows."""

from __future__ import annotations

from dataclasses import replace
from typing import NamedTuple

import numpy as np

from boxscore.alignment import Dataset
from boxscore.analysis.answer import dataset_of
from boxscore.analysis.errors.kernels.nearest import keep_nearest
from boxscore.engine import MatchTable, match
from boxscore.engine.matching import PairObserver
from boxscore.geometry import Pairs
from boxscore.protocols import NO_CAP, Protocol
from boxscore.protocols.protocol import EVERY_SIZE
from boxscore.results import Result
from boxscore.support.arrays import Flags, Floats, Indices, Words
from boxscore.tables import Classes

NONE = -1
OWN_CLASS, OTHER_CLASS = 0, 1
# Rows that are left out go to classes that the other side lacks, which spares copying their shapes.
STAND_INS = Classes.of(["chosen", "other objects", "other detections"])


class Partners(NamedTuple):
    """Per detection, an object's row or NONE, and how much they overlap."""

    object: Indices
    overlap: Floats

    @staticmethod
    def none(*shape: int) -> Partners:
        """No partners yet."""
        return Partners(np.full(shape, NONE, np.int32), np.zeros(shape))

    def record(self, pairs: Pairs, claimed: Words) -> None:
        """Note the pairs that matched in the only lane."""
        matched = np.flatnonzero(claimed[0] != 0)
        rows = pairs.detection[matched]
        self.object[rows], self.overlap[rows] = pairs.object[matched], pairs.similarity[matched]


def matched_objects(result: Result, threshold: int) -> Partners:
    """The object that each hit found. `threshold` is a position among the protocol's."""
    dataset, table = dataset_of(result, "Telling which object a hit found"), result.matches
    # Only hits take objects that count, so they match alone as they did among the rest.
    hits = np.flatnonzero(table.hits(threshold))
    rules = replace(
        result.rules,
        thresholds=(result.rules.thresholds[threshold],),
        size_ranges=result.rules.size_ranges[:1],
    )
    found, partners = Partners.none(len(hits)), Partners.none(len(table.score))
    match(dataset.truth, dataset.predictions.take(hits), rules, observe=found.record)
    partners.object[hits], partners.overlap[hits] = found
    return partners


def missed_objects(result: Result, threshold: int, score_cutoff: float) -> Flags:
    """Per object, whether it had to be found and no hit that reaches the cut-off found it."""
    table = result.matches
    missed = table.misses(threshold)
    too_faint = table.score < score_cutoff
    if too_faint.any() and (too_faint := too_faint & table.hits(threshold)).any():
        missed[matched_objects(result, threshold).object[too_faint]] = True
    return missed


def nearest_objects(
    dataset: Dataset, rules: Protocol, detections: Flags, objects: Flags, floor: float
) -> Partners:
    """[OWN_CLASS or OTHER_CLASS, detection]: the most similar object, if it reaches `floor`."""
    nearest = Partners.none(2, len(detections))
    labels = dataset.predictions.label, dataset.truth.label

    def observe(pairs: Pairs, _: Words) -> None:
        keep_nearest(*pairs, *labels, *nearest)

    rules = replace(rules, strict=False)
    _match_across_classes(dataset, rules, detections, objects, floor, observe)
    return nearest


def matched_across_classes(
    dataset: Dataset, rules: Protocol, detections: Flags, objects: Flags, iou: float
) -> tuple[Indices, Indices]:
    """The rows of the detections and objects that pair off when class is disregarded."""
    found = []

    def observe(pairs: Pairs, claimed: Words) -> None:
        matched = claimed[0] != 0
        found.append((pairs.detection[matched], pairs.object[matched]))

    table = _match_across_classes(dataset, rules, detections, objects, iou, observe)
    rows, targets = np.concatenate([np.empty((2, 0), np.int32), *found], axis=1)
    is_hit = table.take(rows, targets).hits(0)  # A group also absorbs detections that are not.
    return rows[is_hit], targets[is_hit]


def _match_across_classes(
    dataset: Dataset,
    rules: Protocol,
    detections: Flags,
    objects: Flags,
    iou: float,
    observe: PairObserver,
) -> MatchTable:
    truth = dataset.truth.replace(classes=STAND_INS, label=~objects * np.int32(1), verified=None)
    predictions = dataset.predictions.replace(classes=STAND_INS, label=~detections * np.int32(2))
    rules = replace(
        rules, thresholds=(iou,), caps=(NO_CAP,), size_ranges=(EVERY_SIZE,), second_choice=True
    )
    return match(truth, predictions, rules, observe=observe)
