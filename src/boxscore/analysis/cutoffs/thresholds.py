"""The score thresholds to ship, and what they give."""

import json
import math
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from itertools import repeat
from typing import Any

import numpy as np

from boxscore.analysis.common.answer import Answer
from boxscore.analysis.common.arguments import analysis, whole_number
from boxscore.analysis.common.image_table import ImageValues, image_groups
from boxscore.analysis.cutoffs.folds import CrossValidation
from boxscore.analysis.cutoffs.goals import Goal
from boxscore.analysis.cutoffs.sweep import Sweep
from boxscore.results import Counts, Result
from boxscore.results.records import Record, count_fields
from boxscore.results.scoring import score_cutoff_of
from boxscore.support.arrays import Array, Flags, Floats
from boxscore.support.files import atomic_path
from boxscore.support.frozen import FrozenDict
from boxscore.support.options import PathLike
from boxscore.support.version import VERSION

FORMAT, FORMAT_VERSION = "boxscore-thresholds", 1
MOST_FOLDS = 100


@dataclass(frozen=True)
class OperatingPoint(Counts):
    """The outcomes of the detections that score a threshold or more."""

    false_alarms_per_image: float


@dataclass(frozen=True)
class Choice(Record):
    """A threshold, and what it gives.

    Attributes:
        threshold: Where the goal cannot be met, the one that comes closest. NaN without any hit.
        met: Whether `achieved` meets the goal.
        achieved: On the images that it was chosen on, which flatters it.
        expected: On images held out while choosing. None if there is only one image or group.
    """

    threshold: float
    met: bool
    achieved: OperatingPoint
    expected: OperatingPoint | None


@dataclass(frozen=True)
class Thresholds(Answer):
    """What `choose_thresholds` returns. Keep the detections with `score >= threshold`.

    Attributes:
        thresholds: What to ship, for each class. NaN where none meets the goal.
        overall: With one threshold, all classes together. With one per class, the sum over those
            that meet the goal, and it is `met` if all the classes with objects do.
        classes: Each class with objects or false alarms.
    """

    thresholds: Mapping[str, float]
    goal: Goal
    per_class: bool
    overall: Choice
    classes: Mapping[str, Choice]
    class_ids: Mapping[str, int | str]
    iou: float
    folds: int
    seed: int
    protocol: str
    version: str = VERSION

    def to_dict(self) -> dict[str, Any]:
        return {"format": FORMAT, "format_version": FORMAT_VERSION, **super().to_dict()}

    def save(self, path: PathLike) -> None:
        """Write `to_dict()` as a JSON file."""
        with atomic_path(path) as draft:
            draft.write_text(json.dumps(self.to_dict(), indent=1) + "\n", "ascii")


@analysis
def choose_thresholds(
    result: Result,
    *,
    beta: float | None = None,
    precision: float | None = None,
    recall: float | None = None,
    false_alarms_per_image: float | None = None,
    per_class: bool = True,
    iou: float | None = None,
    folds: int = 5,
    seed: int = 0,
    group_by: ImageValues | None = None,
    image_table: Any = None,
) -> Thresholds:
    """Score thresholds for one goal. The default is the best F1.

    Args:
        beta: The best F-beta. Above 1, recall matters more than precision.
        precision: The most recall with at least this precision.
        recall: The highest threshold with at least this recall.
        false_alarms_per_image: The most recall with at most this many.
        per_class: Each class meets the goal by itself. If False, they share a threshold and meet
            the goal together.
        iou: Which of the scored IoU thresholds makes a hit. Default: 0.5, else the first.
        folds: Each of this many parts of the images is held out in turn, for `expected`.
        group_by, image_table: As for `interval`. A group stays in one fold.
    """
    goal = Goal.of(
        beta=beta, precision=precision, recall=recall, false_alarms_per_image=false_alarms_per_image
    )
    table, threshold = result.matches, result.threshold_index(iou)
    groups = image_groups(result.image_catalog, group_by, image_table)
    folds = max(min(whole_number("folds", folds, 2, MOST_FOLDS), groups.total), 1)
    trials = CrossValidation(table, threshold, groups, folds, whole_number("seed", seed, 0))
    cutoffs = trials.choose(goal, per_class=per_class)
    counts = trials.count(cutoffs)
    objects, _, _, alarms = table.tally(threshold)
    met = goal.met(counts[0], objects, table.images)

    if per_class:
        summed, shipped = met, np.where(met, cutoffs[0], np.nan)
        overall_cutoff, overall_met = math.nan, met.any() and met[objects > 0].all()
    else:
        summed = np.ones_like(met)
        overall_cutoff = np.fmax.reduce(cutoffs[0], initial=np.nan)  # They are all the same.
        overall_met = goal.met(counts[0].sum(axis=-1), objects.sum(), table.images).all()
        shipped = np.where(overall_met, cutoffs[0], np.nan)

    # The last entry is for the classes together.
    labels = np.flatnonzero(objects + alarms)
    *choices, overall = _choices(
        np.append(cutoffs[0, labels], overall_cutoff),
        np.append(met[labels], overall_met),
        np.append(objects[labels], objects[summed].sum()),
        np.dstack([counts[..., labels], counts[..., summed].sum(axis=-1)])[: 1 + (folds > 1)],
        table.images,
    )
    names = np.array(result.class_names, object)
    scored = slice(None) if result.scored_classes is None else result.scored_classes
    return Thresholds(
        FrozenDict(zip(names[scored], shipped[scored].tolist(), strict=True)),
        goal,
        bool(per_class),
        overall,
        FrozenDict(zip(names[labels], choices, strict=True)),
        FrozenDict(zip(names[scored], result.class_catalog.ids[scored].tolist(), strict=True)),
        result.rules.thresholds[threshold],
        folds,
        seed,
        result.protocol,
    )


def operating_cutoff(result: Result, threshold: int, given: float | None = None) -> float:
    """The score from which an analysis counts detections: `given`, else the result's
    `score_cutoff`, else the one with the best F1. Without any hit, every score counts."""
    if given is not None:
        return score_cutoff_of({"score_cutoff": given})
    if "score_cutoff" in result.options:
        return score_cutoff_of(result.options)
    table = result.matches
    best = float(Goal().best(Sweep.of(table, threshold, by_class=False), table.images)[0])
    return -math.inf if math.isnan(best) else best


def _choices(
    cutoffs: Floats, met: Flags, objects: Array, counts: Array, images: int
) -> Iterator[Choice]:
    """`counts` is [achieved and perhaps expected, hits or false alarms, choice]."""

    def points(hits: Array, alarms: Array) -> Iterator[OperatingPoint]:
        with np.errstate(invalid="ignore"):
            columns = *count_fields(objects, hits, alarms, np.divide).values(), alarms / images
        return map(OperatingPoint, *(column.tolist() for column in columns), strict=True)

    expected = points(*counts[1]) if len(counts) > 1 else repeat(None)
    return map(Choice, cutoffs.tolist(), met.tolist(), points(*counts[0]), expected, strict=False)
