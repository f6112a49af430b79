"""Cross-validation: each fold of the images is counted at cut-offs chosen on the others."""

from typing import Any

import numpy as np

from boxscore.analysis.common.image_table import Groups
from boxscore.analysis.cutoffs.goals import Goal
from boxscore.analysis.cutoffs.sweep import Sweep
from boxscore.engine import MatchTable
from boxscore.support.arrays import Counts, Floats


class CrossValidation:
    """Deals groups of images into folds, at random."""

    def __init__(
        self, table: MatchTable, threshold: int, groups: Groups, folds: int, seed: int
    ) -> None:
        self.table, self.threshold = table, threshold
        shuffled = np.random.default_rng(seed).permutation(groups.total)
        self.fold = (shuffled % folds).astype(np.int32)[groups.of_image]
        self.images = np.bincount(self.fold, minlength=1).tolist()  # Per fold.
        self.by_class = Sweep.of(table, threshold, by_class=True, fold=self.fold)

    def choose(self, goal: Goal, *, per_class: bool) -> Floats:
        """[1 + fold, class] cut-offs: those chosen on all the images, then without each fold."""
        table, folds = self.table, len(self.images)
        sweep = self.by_class
        if not per_class:
            sweep = Sweep.of(table, self.threshold, by_class=False, fold=self.fold)
        candidates, objects = sweep.candidates(folds), sweep.objects.reshape(folds, -1)
        firsts = np.arange(folds) * objects.shape[1]
        counts = [sweep.at(first + candidates.parts, candidates.scores) for first in firsts]
        all_counts, all_objects = np.sum(counts, axis=0), objects.sum(axis=0)
        left_out: list[tuple[Any, Any, Any]] = [(0, 0, 0)]
        left_out += zip(counts, objects, self.images, strict=True)
        chosen = [
            goal.choose(candidates, all_counts - own, all_objects - to_find, table.images - images)
            for own, to_find, images in left_out
        ]
        return np.broadcast_to(chosen, (len(chosen), table.classes))

    def count(self, cutoffs: Floats) -> Counts:
        """[achieved or expected, hits or false alarms, class] at the cut-offs from `choose`."""
        folds, parts = len(self.images), np.arange(len(self.by_class.objects))
        by_part = np.tile(cutoffs[0], folds), cutoffs[1:].ravel()
        counts = np.array([self.by_class.at(parts, own) for own in by_part])
        summed: Counts = counts.reshape(2, 2, folds, -1).sum(axis=2)
        return summed
