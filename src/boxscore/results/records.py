"""The small values that a result is made of."""

import math
from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass
from typing import Any, NamedTuple

from boxscore.support.arrays import Floats
from boxscore.support.frozen import FrozenDict
from boxscore.support.options import Id


class Record(Mapping[str, Any]):
    """Lets a dataclass's fields be read by key too, as they are in the JSON output."""

    def __getitem__(self, key: str) -> Any:
        return vars(self)[key]

    def __iter__(self) -> Iterator[str]:
        return iter(vars(self))

    def __len__(self) -> int:
        return len(vars(self))


@dataclass(frozen=True)
class Counts(Record):
    """Outcomes at one IoU threshold and one score cut-off. A ratio of 0 to 0 is NaN."""

    hits: int
    false_alarms: int
    misses: int
    precision: float
    recall: float
    F1: float

    @staticmethod
    def of(objects: int, hits: int, false_alarms: int) -> Counts:
        """Work out the rest from three counts."""
        return Counts(**count_fields(objects, hits, false_alarms, _ratio))


@dataclass(frozen=True)
class ClassScores(Counts):
    """One class's figures. AP and AR are NaN if it has no objects.

    Attributes:
        AP, AR: Averaged over the protocol's IoU thresholds.
        AP50, AP75: At those thresholds, or NaN if the protocol lacks them.
        objects: Those that have to be found, so not crowds or difficult ones.
        detections: All of them, including any that the cap cut.
    """

    id: Id
    AP: float
    AP50: float
    AP75: float
    AR: float
    objects: int
    detections: int


class ByClass(FrozenDict[str, ClassScores]):
    """Keyed by name, and answering to an id too."""

    def __missing__(self, key: Id) -> ClassScores:
        for scores in self.values():
            if scores.id == key:
                return scores
        raise KeyError(key)


class Curve(NamedTuple):
    """Recall and precision after each hit or false alarm, best score first.

    `average_precision(curve.recall, curve.precision)` integrates it.
    """

    recall: Floats
    precision: Floats
    scores: Floats


@dataclass(frozen=True)
class Finding(Record):
    """Why a faithful number may surprise. `code` is stable, for programs to test."""

    code: str
    message: str


def count_fields(
    objects: Any, hits: Any, false_alarms: Any, divide: Callable[[Any, Any], Any]
) -> dict[str, Any]:
    """The fields of `Counts`, in order, from three numbers or from three arrays."""
    return {
        "hits": hits,
        "false_alarms": false_alarms,
        "misses": objects - hits,
        "precision": divide(hits, hits + false_alarms),
        "recall": divide(hits, objects),
        "F1": divide(2 * hits, hits + false_alarms + objects),
    }


def _ratio(part: int, whole: int) -> float:
    return part / whole if whole else math.nan
