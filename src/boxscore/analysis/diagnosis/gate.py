"""Decides in microseconds whether a result is worth a search for repairs.

A detector that is read correctly, even a middling one, is mostly right where it is most confident,
errs in no one direction, and has no set of classes that only ever land on each other.
"""

from __future__ import annotations

import math

import numpy as np

from boxscore.alignment import Dataset
from boxscore.analysis.diagnosis.kernels.probing import best_rows
from boxscore.analysis.diagnosis.kernels.symptoms import count_outcomes, drift, failing_classes
from boxscore.analysis.diagnosis.probes import LOCATED, Probes, Targets
from boxscore.engine import MatchTable
from boxscore.protocols import NO_CAP
from boxscore.results import Result
from boxscore.support.arrays import Array, Indices

FEWEST_PROBES, MOST_PROBES = 8, 64
# Probes come from about this many rows. The steps between rows are prime, so that they do not
# always fall on the same place in each image's list.
ROWS_VISITED = 1 << 14
STEPS = (1, 3, 7, 17, 37, 79, 163, 331, 673, 1361)
POOR, LOOSE = 0.15, 0.35  # An mAP, and a misfit.
USUAL_PRECISION = 0.8
LEAST_DRIFT = 0.025
# A class is failing if it has this share of the mean AP or less.
FAILING = 0.3
FEWEST_SWAPPED = 3


def looks_wrong(result: Result, dataset: Dataset) -> bool:
    """Whether anything in a result is unlike a correctly read detector's."""
    table = result.matches
    if not len(table.score) or not len(result.totals[0].classes):
        return False
    rows: Array = _confident_rows(result)
    if not len(rows):
        return True
    targets, threshold = Targets.of(dataset.truth), table.protocol.main_threshold
    if table.score[rows[0]] == table.score[rows[-1]]:  # The scores do not say which are confident.
        hits = result.tally.hits.sum()
        if hits < USUAL_PRECISION * min(result.tally.objects.sum(), len(table.score)):
            return True
        rows = np.flatnonzero(table.hits(threshold))[:MOST_PROBES]
    elif _confidently_wrong(table, rows, threshold):
        # Detections on images without objects are wrong however they are read.
        rows = rows[np.diff(targets.starts)[table.image[rows]] > 0]
        if _confidently_wrong(table, rows, threshold):
            return True
    # The box around a pose is not its object's.
    if table.protocol.geometry != "keypoints" and _out_of_place(result, dataset, targets, rows):
        return True
    return _classes_trade_places(result, dataset, targets, threshold)


def _confident_rows(result: Result) -> Indices:
    """About as many as a quarter of the objects that the detections can be expected to find."""
    table = result.matches
    objects = len(table.object_label)
    findable = min(objects, 2 * sum(result.tally.hits.tolist()))
    step = STEPS[min((len(table.score) // ROWS_VISITED).bit_length(), len(STEPS) - 1)]
    count = min(max(findable // (4 * step), FEWEST_PROBES), MOST_PROBES, objects)
    cap = table.protocol.caps[-1]
    rows: Indices = best_rows(table.score, table.rank, table.label, cap, count, step)
    return rows


def _confidently_wrong(table: MatchTable, rows: Indices, threshold: int) -> bool:
    word, bit = table.lanes.locate(0, threshold)
    hits, ignored = count_outcomes(table.outcomes[word], rows, bit)
    judged = max(len(rows) - ignored, 1)
    return bool(hits < USUAL_PRECISION * judged - 0.9 * math.sqrt(judged) or not hits)


def _out_of_place(result: Result, dataset: Dataset, targets: Targets, rows: Array) -> bool:
    probes = Probes.of(dataset.predictions, rows)
    nearest, misfit = targets.nearest(probes)
    if result.metrics["mAP"] < POOR and np.mean(misfit > LOOSE) > 0.5:
        return True
    count, offset, share = drift(probes.boxes, targets.boxes, nearest)
    beyond_chance = count >= 6 and share > min(0.55 + 1.6 / math.sqrt(count), 0.98)
    return bool(beyond_chance and offset > LEAST_DRIFT)


def _classes_trade_places(
    result: Result, dataset: Dataset, targets: Targets, threshold: int
) -> bool:
    table = result.matches
    failing, objects = failing_classes(result.totals[0], threshold, table.classes, FAILING)
    if objects < FEWEST_SWAPPED:
        return False
    rows = best_rows(table.score, table.rank, table.label, NO_CAP, MOST_PROBES, 1, failing)
    probes = Probes.of(dataset.predictions, rows)
    nearest, misfit = targets.nearest(probes)
    located = (misfit < LOCATED).nonzero()[0][::-1]  # So that each object keeps its best.
    called = dict(zip(nearest[located].tolist(), probes.label[located].tolist(), strict=True))
    pairs = zip(called.values(), targets.label[list(called)].tolist(), strict=True)
    trades = [(own, true) for own, true in pairs if own != true and failing[true]]
    return len(trades) - len(set(trades)) >= FEWEST_SWAPPED - 1
