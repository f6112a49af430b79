"""Decides in microseconds whether a result is worth a search for repairs.

A detector that is read correctly, even a middling one, is mostly right where it is most confident,
errs in no one direction, does as well on images of any size, and has no set of classes that only
ever land on each other.
"""

import math

import numpy as np

from boxscore.alignment import Dataset
from boxscore.analysis.diagnosis.kernels.probing import best_rows
from boxscore.analysis.diagnosis.kernels.symptoms import (
    count_outcomes,
    drift,
    failing_classes,
    zoom,
)
from boxscore.analysis.diagnosis.probes import LOCATED, Probes, Targets, by_odd_size
from boxscore.analysis.diagnosis.sampling import spaced
from boxscore.protocols import NO_CAP
from boxscore.results import Result
from boxscore.support.arrays import Indices

FEWEST_PROBES, MOST_SUREST, MOST_PROBES = 8, 64, 256
# Probes come from about this many rows. The steps between rows are prime, so that they do not
# always fall on the same place in each image's list.
ROWS_VISITED = 1 << 14
STEPS = (1, 3, 7, 17, 37, 79, 163, 331, 673, 1361)
POOR, LOOSE = 0.15, 0.35  # An mAP, and a misfit.
USUAL_PRECISION = 0.8
LEAST_DRIFT, LEAST_ZOOM = 0.025, 0.02  # In sides of a box.
ZOOM_BEYOND_CHANCE = 3.8
# A class is failing if it has this share of the mean AP or less.
FAILING = 0.3
FEWEST_SWAPPED = 3


def looks_wrong(result: Result, dataset: Dataset) -> bool:
    """Whether anything in a result is unlike a correctly read detector's."""
    if not len(result.matches.score) or not len(result.totals[0].classes):
        return False
    return _Gate(result, dataset).looks_wrong()


class _Gate:
    """Probes the most confident detections.

    Attributes:
        rows: About as many as half the objects that can be expected to be found, best first.
        surest: How many of them make a quarter. Even a middling model has those right.
    """

    def __init__(self, result: Result, dataset: Dataset) -> None:
        self.result, self.predictions, self.images = (
            result,
            dataset.predictions,
            dataset.truth.images,
        )
        self.table = table = result.matches
        self.targets, self.threshold = Targets.of(dataset.truth), table.protocol.main_threshold
        word, self.bit = table.lanes.locate(0, self.threshold)
        self.outcomes, self.hits = table.outcomes[word], int(result.tally.hits.sum())
        objects, cap = len(table.object_label), table.protocol.caps[-1]
        step = STEPS[min((len(table.score) // ROWS_VISITED).bit_length(), len(STEPS) - 1)]
        findable = min(objects, 2 * self.hits) // step
        count = min(max(findable // 2, FEWEST_PROBES), MOST_PROBES, objects)
        self.rows: Indices = best_rows(table.score, table.rank, table.label, cap, count, step)
        self.surest = min(max(findable // 4, FEWEST_PROBES), MOST_SUREST, len(self.rows))

    def looks_wrong(self) -> bool:
        table, rows = self.table, self.rows
        if not len(rows):
            return True
        if table.score[rows[0]] == table.score[rows[self.surest - 1]]:  # Scores tell nothing.
            if self.hits < USUAL_PRECISION * min(
                int(self.result.tally.objects.sum()), len(table.score)
            ):
                return True
            hits = np.flatnonzero(table.hits(self.threshold)).astype(np.int32)
            self.rows, self.surest = hits[spaced(len(hits), MOST_PROBES)], MOST_SUREST
        elif self._surest_are_wrong():
            # Detections on images without objects are wrong however they are read.
            has_objects = np.diff(self.targets.starts)[table.image[rows]] > 0
            self.rows, self.surest = rows[has_objects], int(has_objects[: self.surest].sum())
            if self._surest_are_wrong():
                return True
        # The box around a pose is not its object's.
        if table.protocol.geometry != "keypoints" and self._misplaced():
            return True
        return self._classes_trade_places()

    def _surest_are_wrong(self) -> bool:
        hits, judged = count_outcomes(self.outcomes, self.rows[: self.surest], self.bit)
        return bool(hits < USUAL_PRECISION * judged - 0.9 * math.sqrt(judged) or not hits)

    def _misplaced(self) -> bool:
        probes, objects = Probes.of(self.predictions, self.rows), self.targets.boxes
        nearest, misfit = self.targets.nearest(probes)
        if self.result.metrics["mAP"] < POOR and np.mean(misfit[: self.surest] > LOOSE) > 0.5:
            return True
        count, offset, share = drift(probes.boxes, objects, nearest[: self.surest])
        if count >= 6 and share > min(0.55 + 1.6 / math.sqrt(count), 0.98) and offset > LEAST_DRIFT:
            return True
        odd_sets = by_odd_size(probes.image, self.images)
        for among in np.arange(len(self.rows), dtype=np.int32), *odd_sets:
            offset, errors = zoom(probes.boxes, objects, nearest, among)
            if offset > LEAST_ZOOM and errors > ZOOM_BEYOND_CHANCE:
                return True
        all_hits, all_judged = count_outcomes(self.outcomes, self.rows, self.bit)
        for among in odd_sets:
            hits, judged = count_outcomes(self.outcomes, self.rows.take(among), self.bit)
            elsewhere = (all_hits - hits) / max(all_judged - judged, 1)
            if hits < USUAL_PRECISION * elsewhere * judged - 1.1 * math.sqrt(judged):
                return True
        return False

    def _classes_trade_places(self) -> bool:
        table, totals = self.table, self.result.totals[0]
        failing, objects = failing_classes(totals, self.threshold, table.classes, FAILING)
        if objects < FEWEST_SWAPPED:
            return False
        rows = best_rows(table.score, table.rank, table.label, NO_CAP, MOST_SUREST, 1, failing)
        probes = Probes.of(self.predictions, rows)
        nearest, misfit = self.targets.nearest(probes)
        located = (misfit < LOCATED).nonzero()[0][::-1]  # So that each object keeps its best.
        called = dict(zip(nearest[located].tolist(), probes.label[located].tolist(), strict=True))
        pairs = zip(called.values(), self.targets.label[list(called)].tolist(), strict=True)
        trades = [(own, true) for own, true in pairs if own != true and failing[true]]
        return len(trades) - len(set(trades)) >= FEWEST_SWAPPED - 1
