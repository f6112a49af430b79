"""Decides in microseconds whether a result is worth a search for repairs.

A detector that is read correctly, even a middling one, is mostly right where it is most confident,
errs in no one direction, and has no set of classes that only ever land on each other.
"""

from __future__ import annotations

import math

import numpy as np

from boxscore.alignment import Dataset
from boxscore.analysis.diagnosis.kernels.probing import best_rows, drift
from boxscore.analysis.diagnosis.probes import LOCATED, Probes, Targets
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
    targets = Targets.of(dataset.truth)
    if table.score[rows[0]] == table.score[rows[-1]]:  # The scores do not say which are confident.
        hits = result.tally.hits.sum()
        if hits < USUAL_PRECISION * min(result.tally.objects.sum(), len(table.score)):
            return True
        rows = np.flatnonzero(table.hits(table.protocol.main_threshold))[:MOST_PROBES]
    elif _confidently_wrong(result, rows):
        # Detections on images without objects are wrong however they are read.
        rows = rows[np.diff(targets.starts)[table.image[rows]] > 0]
        if _confidently_wrong(result, rows):
            return True
    # The box around a pose is not its object's.
    if table.protocol.geometry != "keypoints" and _out_of_place(result, dataset, targets, rows):
        return True
    return _classes_trade_places(result, dataset, targets)


def _confident_rows(result: Result) -> Indices:
    """About as many as a quarter of the objects that the detections can be expected to find."""
    table = result.matches
    objects = len(table.object_label)
    findable = min(objects, 2 * int(result.tally.hits.sum()))
    step = STEPS[min((len(table.score) // ROWS_VISITED).bit_length(), len(STEPS) - 1)]
    count = min(max(findable // (4 * step), FEWEST_PROBES), MOST_PROBES, objects)
    every_class, cap = np.ones(table.classes, np.uint8), table.protocol.caps[-1]
    rows: Indices = best_rows(table.score, table.rank, table.label, every_class, cap, count, step)
    return rows


def _confidently_wrong(result: Result, rows: Indices) -> bool:
    table = result.matches
    word, bit = table.lanes.locate(0, table.protocol.main_threshold)
    outcomes = table.outcomes[word].take(rows, axis=0) & np.uint64(1 << bit)
    hits, ignored = np.count_nonzero(outcomes[:, 0]), np.count_nonzero(outcomes[:, 1])
    judged = max(len(rows) - int(ignored), 1)
    return bool(hits < USUAL_PRECISION * judged - 0.9 * math.sqrt(judged) or not hits)


def _out_of_place(result: Result, dataset: Dataset, targets: Targets, rows: Array) -> bool:
    probes = Probes.of(dataset.predictions, rows)
    nearest, misfit = targets.nearest(probes)
    if result.metrics["mAP"] < POOR and np.mean(misfit > LOOSE) > 0.5:
        return True
    count, offset, share = drift(probes.boxes, targets.boxes, nearest)
    beyond_chance = count >= 6 and share > min(0.55 + 1.6 / math.sqrt(count), 0.98)
    return bool(beyond_chance and offset > LEAST_DRIFT)


def _classes_trade_places(result: Result, dataset: Dataset, targets: Targets) -> bool:
    table, totals = result.matches, result.totals[0]
    ap = totals.samples[:, table.protocol.main_threshold].sum(axis=1)
    sound = ap > FAILING * ap.sum() / len(ap)
    if totals.objects[~sound].sum() < FEWEST_SWAPPED:
        return False
    failing = np.ones(table.classes, np.uint8)
    failing[totals.classes[sound]] = False
    rows = best_rows(table.score, table.rank, table.label, failing, NO_CAP, MOST_PROBES, 1)
    probes = Probes.of(dataset.predictions, rows)
    nearest, misfit = targets.nearest(probes)
    label = targets.label[nearest]
    traded = (misfit < LOCATED) & (label != probes.label) & (failing[label] > 0)
    called = dict(zip(nearest[traded].tolist(), probes.label[traded].tolist(), strict=True))
    pairs = {(own, targets.label[row]) for row, own in called.items()}
    return len(called) - len(pairs) >= FEWEST_SWAPPED - 1
