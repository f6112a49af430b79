"""Hits and false alarms as the score cut-off falls.

Detections claim objects best score first, so leaving out the low scores changes no other outcome:
a cut-off needs counting, not matching again.
"""

from __future__ import annotations

from collections.abc import Sequence
from itertools import pairwise
from typing import NamedTuple

import numpy as np

from boxscore.engine import MatchTable
from boxscore.support.arrays import Counts, Flags, Floats, Indices
from boxscore.support.kernels.sorting import group_rows


class Sweep(NamedTuple):
    """Some detections' scores, rising, and the objects that they had to find."""

    hit_scores: Floats
    alarm_scores: Floats
    objects: int

    @staticmethod
    def of(table: MatchTable, threshold: int) -> Sweep:
        """All classes together."""
        hits, alarms = (np.sort(table.score[rows]) for rows in _outcomes(table, threshold))
        return Sweep(hits, alarms, int(table.object_counted[0].sum()))

    @staticmethod
    def join(parts: Sequence[Sweep]) -> Sweep:
        """Several as one."""
        hits, alarms = (np.sort(np.concatenate([[], *(p[i] for p in parts)])) for i in (0, 1))
        return Sweep(hits, alarms, sum(part.objects for part in parts))

    def at(self, cutoffs: Floats | float) -> Counts:
        """[2, ...] hits and false alarms that score a cut-off or more. NaN admits none."""
        return np.array([len(scores) - scores.searchsorted(cutoffs) for scores in self[:2]])


def cutoffs_of(sweeps: Sequence[Sweep]) -> Floats:
    """The hits' distinct scores, falling. Any other cut-off only adds false alarms to these."""
    return np.unique(np.concatenate([sweep.hit_scores for sweep in sweeps]))[::-1]


def split_sweeps(
    table: MatchTable, threshold: int, part: Indices, object_part: Indices, parts: int
) -> list[Sweep]:
    """One sweep for each part that the detections and objects are divided into."""

    def scores_by_part(chosen: Flags) -> list[Floats]:
        rows, starts = group_rows(part, parts, np.flatnonzero(chosen).astype(np.int32))
        scores = table.score[rows]
        return [np.sort(scores[start:end]) for start, end in pairwise(starts.tolist())]

    objects = np.bincount(object_part[table.object_counted[0]], minlength=parts)
    return list(map(Sweep, *map(scores_by_part, _outcomes(table, threshold)), objects.tolist()))


def _outcomes(table: MatchTable, threshold: int) -> tuple[Flags, Flags]:
    return table.hits(threshold), table.false_alarms(threshold)
