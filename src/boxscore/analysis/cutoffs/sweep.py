"""Hits and false alarms as the score cut-off falls.

Detections claim objects best score first, so leaving out the low scores changes no other outcome:
a cut-off needs counting, not matching again.
"""

from typing import Any, NamedTuple

import numpy as np

from boxscore.analysis.cutoffs.kernels.counting import count_admitted
from boxscore.engine import MatchTable
from boxscore.support.arrays import Counts, Flags, Floats, Indices
from boxscore.support.kernels.sorting import group_rows, sort_groups

LONG_RUN = 256  # From this length, NumPy's quicker sort is worth a call for each run.


class Runs(NamedTuple):
    """Part `k` has the scores `scores[starts[k]:starts[k + 1]]`, falling."""

    scores: Floats
    starts: Indices

    @staticmethod
    def of(scores: Floats, part: Indices, parts: int, chosen: Flags | None = None) -> Runs:
        """Sort the scores, or the chosen ones, into their parts."""
        if parts == 1:
            falling = np.sort(scores if chosen is None else scores[chosen])[::-1].copy()
            return Runs(falling, np.array([0, len(falling)], np.int32))
        visit = None if chosen is None else np.flatnonzero(chosen).astype(np.int32)
        rows, starts = group_rows(part, parts, visit)
        if len(rows) < parts * LONG_RUN:
            sort_groups(rows, starts, scores)
            return Runs(scores[rows], starts)
        gathered = scores[rows]
        gathered *= -1
        for run in np.split(gathered, starts[1:-1]):
            run.sort()
        gathered *= -1
        return Runs(gathered, starts)

    def parts(self) -> Indices:
        """Each score's part."""
        return np.arange(len(self.starts) - 1, dtype=np.int32).repeat(np.diff(self.starts))


class Cutoffs(NamedTuple):
    """Score cut-offs, each for one part of a sweep."""

    parts: Indices
    scores: Floats


class Sweep(NamedTuple):
    """The scores of hits and false alarms, and the objects to find, in each of several parts."""

    hits: Runs
    alarms: Runs
    objects: Counts

    @staticmethod
    def of(
        table: MatchTable, threshold: int, *, by_class: bool, fold: Indices | None = None
    ) -> Sweep:
        """One part, or one per class. Given each image's `fold`, there is such a set per fold."""
        classes = table.classes if by_class else 1
        parts = classes * (1 if fold is None else int(fold.max(initial=0)) + 1)

        def part_of(label: Indices, image: Indices) -> Indices:
            own = label if by_class else np.zeros(len(label), np.int32)
            return own if fold is None else own + (classes * fold)[image]

        counted = part_of(table.object_label, table.object_image)[table.object_counted[0]]
        objects = np.bincount(counted, minlength=parts)
        part = part_of(table.label, table.image)
        hits, alarms = (
            Runs.of(table.score, part, parts, chosen)
            for chosen in (table.hits(threshold), table.false_alarms(threshold))
        )
        return Sweep(hits, alarms, objects)

    def at(self, parts: Any, scores: Any) -> Counts:
        """[2, N] hits and false alarms in each part that reach each score. NaN admits none."""
        parts, scores = (
            np.ascontiguousarray(column, dtype)
            for column, dtype in zip(np.broadcast_arrays(parts, scores), ("i4", "f8"), strict=True)
        )
        if parts.min(initial=0) < 0 or parts.max(initial=-1) >= len(self.objects):
            raise IndexError("the sweep has no such part")
        counts = np.empty((2, len(parts)), np.int64)
        for runs, own in zip((self.hits, self.alarms), counts, strict=True):
            count_admitted(*runs, parts, scores, own)
        return counts

    def candidates(self, folds: int = 1) -> Cutoffs:
        """Each part's distinct scores of hits, falling. Others would only add false alarms.

        Args:
            folds: How many the sweep was made with, to take them together.
        """
        hits, parts = self.hits, len(self.objects) // folds
        if folds > 1:
            hits = Runs.of(hits.scores, hits.parts() % parts, parts)
        part = hits.parts()
        new = (np.diff(hits.scores, prepend=np.nan) != 0) | (np.diff(part, prepend=-1) != 0)
        return Cutoffs(part[new], hits.scores[new])
