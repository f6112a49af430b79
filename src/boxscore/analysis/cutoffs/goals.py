"""What a cut-off is chosen for."""

from __future__ import annotations

import math
from dataclasses import dataclass
from typing import Literal

import numpy as np

from boxscore.analysis.answer import number
from boxscore.results.records import Record
from boxscore.support.arrays import Counts, Flags, Floats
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

    def met(self, counts: Counts, objects: int, images: int) -> Flags:
        """Whether [2, ...] hits and false alarms meet the goal. Finding nothing never does."""
        hits, alarms = counts
        met: Flags = hits > 0
        if self.kind == "precision":
            met &= hits / np.maximum(hits + alarms, 1) >= self.value
        elif self.kind == "recall":
            met &= hits / max(objects, 1) >= self.value
        elif self.kind == "false_alarms_per_image":
            met &= alarms / max(images, 1) <= self.value
        return met

    def choose(self, cutoffs: Floats, counts: Counts, objects: int, images: int) -> float:
        """The best of falling cut-offs, else the one that comes closest. NaN if none has a hit."""
        hits, alarms = counts
        if not hits.any():
            return math.nan
        met = self.met(counts, objects, images)
        if self.kind == "beta":
            merit = hits / np.maximum(hits + alarms + self.value**2 * objects, 1e-300)
        elif self.kind == "recall":
            merit = met if met.any() else hits
        elif met.any():
            merit = hits * met
        else:
            shortfall = alarms / np.maximum(hits, 1) if self.kind == "precision" else alarms
            merit = hits * (shortfall == shortfall[hits > 0].min())
        return float(cutoffs[merit.argmax()])  # Of equals, the first has fewest false alarms.
