"""What a cut-off is chosen for."""

from dataclasses import dataclass
from typing import Literal

import numpy as np

from boxscore.analysis.common.arguments import number
from boxscore.analysis.cutoffs.sweep import Cutoffs, Sweep
from boxscore.results.records import Record
from boxscore.support.arrays import Array, Counts, Flags, Floats, Indices
from boxscore.support.errors import InputError

LIMITS = {
    "beta": (0.001, 1000),
    "precision": (0, 1),
    "recall": (0, 1),
    "false_alarms_per_image": (0, 1e9),
}


@dataclass(frozen=True)
class Goal(Record):
    """The best F-beta, the most recall within a limit on precision or false alarms, or the highest
    cut-off that reaches a recall."""

    kind: Literal["beta", "precision", "recall", "false_alarms_per_image"] = "beta"
    value: float = 1.0

    @staticmethod
    def of(**given: float | None) -> Goal:
        """The one goal that is not None, else the best F1."""
        named = {kind: value for kind, value in given.items() if value is not None} or {"beta": 1}
        if len(named) > 1:
            raise InputError(f"A threshold serves one goal, but found {' and '.join(named)}.")
        [(kind, value)] = named.items()
        return Goal(kind, number(kind, value, *LIMITS[kind]))  # type: ignore[arg-type]

    def __str__(self) -> str:
        return {
            "beta": "best F{:g}",
            "precision": "precision of at least {:g}",
            "recall": "recall of at least {:g}",
            "false_alarms_per_image": "at most {:g} false alarms per image",
        }[self.kind].format(self.value)

    def met(self, counts: Counts, objects: Counts | np.int64, images: int) -> Flags:
        """Whether [2, N] hits and false alarms meet the goal. Finding nothing never does."""
        hits, alarms = counts
        met: Flags = hits > 0
        if self.kind == "precision":
            met &= hits / np.maximum(hits + alarms, 1) >= self.value
        elif self.kind == "recall":
            met &= hits / np.maximum(objects, 1) >= self.value
        elif self.kind == "false_alarms_per_image":
            met &= alarms / max(images, 1) <= self.value
        return met

    def choose(self, candidates: Cutoffs, counts: Counts, objects: Counts, images: int) -> Floats:
        """Each part's best candidate, else the one that comes closest. NaN if none has a hit."""
        (parts, scores), (hits, alarms), to_find = candidates, counts, objects[candidates.parts]
        if self.kind == "beta":
            merits = [hits / np.maximum(hits + alarms + self.value**2 * to_find, 1e-300)]
        elif self.kind == "recall":
            merits = [np.where(self.met(counts, to_find, images), np.inf, hits)]
        else:
            shortfall = alarms / np.maximum(hits, 1) if self.kind == "precision" else alarms
            merits = [np.where(self.met(counts, to_find, images), np.inf, -shortfall), hits]
        rows = np.flatnonzero(hits)
        for merit in *merits, scores:  # Of equals, the highest score has fewest false alarms.
            rows = rows[_is_best(merit[rows], parts[rows])]
        chosen = np.full(len(objects), np.nan)
        chosen[parts[rows]] = scores[rows]
        return chosen

    def best(self, sweep: Sweep, images: int) -> Floats:
        """The same, among all of a sweep's candidates."""
        candidates = sweep.candidates()
        return self.choose(candidates, sweep.at(*candidates), sweep.objects, images)


def _is_best(merit: Array, parts: Indices) -> Flags:
    """Whether each merit is the highest in its run of `parts`."""
    starts = np.flatnonzero(np.diff(parts, prepend=-1))
    highest = np.maximum.reduceat(merit, starts).repeat(np.diff(starts, append=len(parts)))
    return np.asarray(merit == highest)
