"""Who overlaps whom. The match table does not say, so some of the rows are measured again."""

from collections.abc import Callable
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from boxscore.alignment import Dataset
from boxscore.alignment.selection import EVERY_CLASS
from boxscore.analysis.common.arguments import dataset_of
from boxscore.analysis.errors.kernels.nearest import chosen_rows, keep_nearest
from boxscore.engine import geometry_of, match
from boxscore.geometry import Cells, Pairs
from boxscore.protocols import NO_CAP, Protocol
from boxscore.protocols.protocol import EVERY_SIZE
from boxscore.results import Result
from boxscore.support.arrays import Array, Flags, Floats, Indices, Words
from boxscore.support.kernels.sorting import group_rows
from boxscore.support.threads import group_tasks, parallel_map, stop_if_abandoned
from boxscore.tables import Predictions, Truth

NONE = -1
OWN_CLASS, OTHER_CLASS = 0, 1


class Partners(NamedTuple):
    """Per detection, an object's row or NONE, and how much they overlap."""

    object: Indices
    overlap: Floats

    @staticmethod
    def none(*shape: int) -> Partners:
        """No partners yet."""
        return Partners(np.full(shape, NONE, np.int32), np.zeros(shape))


def matched_objects(result: Result, threshold: int) -> Partners:
    """The object that each hit found. `threshold` is a position among the protocol's."""
    dataset, table = dataset_of(result, "Telling which object a hit found"), result.matches
    # Hits and the objects that they found pair off alone as they did among the rest.
    hits = np.flatnonzero(table.hits(threshold))
    objects = np.flatnonzero(table.object_counted[0] & ~table.misses(threshold))
    truth, predictions = dataset.truth.take(objects), dataset.predictions.take(hits)
    found = _hit_partners(truth, predictions, _at_one_threshold(result.rules, threshold))
    partners = Partners.none(len(table.score))
    partners.object[hits], partners.overlap[hits] = objects[found.object], found.overlap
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
    _visit_pairs(
        dataset, rules, detections, objects, floor, lambda p: keep_nearest(*p, *labels, *nearest)
    )
    return nearest


def matched_across_classes(
    dataset: Dataset, rules: Protocol, detections: Flags, objects: Flags, threshold: int
) -> tuple[Array, Array]:
    """The rows of the detections and objects that pair off when class is disregarded."""
    # Few of them overlap at all, and only those need the matcher.
    near_detections, near_objects = np.zeros_like(detections), np.zeros_like(objects)

    def mark(pairs: Pairs) -> None:
        near_detections[pairs.detection] = near_objects[pairs.object] = True

    _visit_pairs(dataset, rules, detections, objects, rules.bars[threshold], mark)
    rows, targets = np.flatnonzero(near_detections), np.flatnonzero(near_objects)
    merged = np.zeros(len(dataset.truth.classes), np.int32)
    found = _hit_partners(
        dataset.truth.take(targets).replace(verified=None).reindex("label", EVERY_CLASS, merged),
        dataset.predictions.take(rows).reindex("label", EVERY_CLASS, merged),
        replace(_at_one_threshold(rules, threshold), second_choice=True),
    ).object
    return rows[found != NONE], targets[found[found != NONE]]


def _at_one_threshold(rules: Protocol, threshold: int) -> Protocol:
    """For rows that the cap and the size range have already let through."""
    iou = rules.thresholds[threshold]
    return replace(rules, thresholds=(iou,), caps=(NO_CAP,), size_ranges=(EVERY_SIZE,))


def _hit_partners(truth: Truth, predictions: Predictions, rules: Protocol) -> Partners:
    partners = Partners.none(len(predictions))

    def record(pairs: Pairs, claimed: Words) -> None:
        matched = claimed[0] != 0
        rows = pairs.detection[matched]
        partners.object[rows] = pairs.object[matched]
        partners.overlap[rows] = pairs.similarity[matched]

    if len(predictions):
        is_hit = match(truth, predictions, rules, observe=record).hits(0)
        partners.object[~is_hit] = NONE  # A group also absorbs detections that are not hits.
    return partners


def _visit_pairs(
    dataset: Dataset,
    rules: Protocol,
    detections: Flags,
    objects: Flags,
    floor: float,
    visit: Callable[[Pairs], None],
) -> None:
    """Call `visit`, from any thread, with the chosen rows' pairs within an image, of any class."""
    truth, predictions = dataset.truth, dataset.predictions
    geometry = geometry_of(truth, predictions, rules)
    images = len(truth.images)
    wanted = np.flatnonzero(objects).astype(np.int32)
    targets, target_starts = group_rows(truth.image, images, wanted)
    occupied = np.diff(target_starts) > 0
    wanted = chosen_rows(detections.view(np.uint8), predictions.image, occupied.view(np.uint8))
    rows, starts = group_rows(predictions.image, images, wanted)
    bounds = np.append(occupied, True)
    target_starts, starts = target_starts[bounds], starts[bounds]

    def search(run: range) -> None:
        own, own_targets = (s[run.start : run.stop + 1] for s in (starts, target_starts))
        cells = Cells(
            targets[own_targets[0] : own_targets[-1]],
            own_targets - own_targets[0],
            rows[own[0] : own[-1]],
            own - own[0],
        )
        for pairs in geometry.pairs(cells, floor):
            stop_if_abandoned()
            visit(pairs)

    parallel_map(search, group_tasks(starts, geometry.ROWS_PER_TASK))
