"""Chooses score thresholds, and cross-validates what they will achieve on new images."""

from __future__ import annotations

import json
import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from boxscore.analysis.answer import Answer, analysis, whole_number
from boxscore.analysis.cutoffs.goals import Goal
from boxscore.analysis.cutoffs.sweep import Sweep, cutoffs_of, split_sweeps
from boxscore.analysis.image_table import Groups, ImageValues, image_groups
from boxscore.results import Counts, Result
from boxscore.results.records import Record
from boxscore.results.scoring import score_cutoff_of
from boxscore.support.arrays import Array, Indices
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
    fold = _deal(groups, folds, whole_number("seed", seed, 0))
    part = table.label * folds + fold[table.image]
    object_part = table.object_label * folds + fold[table.object_image]
    sweeps = split_sweeps(table, threshold, part, object_part, table.classes * folds)
    by_class = {
        name: parts
        for label, name in enumerate(result.class_names)
        for parts in [sweeps[label * folds : (label + 1) * folds]]
        if any(sweep.objects or len(sweep.alarm_scores) for sweep in parts)
    }

    chooser = _Chooser(goal, np.bincount(fold, minlength=folds).tolist())
    if per_class:
        classes = {name: chooser.apply(chooser.fit(p), p) for name, p in by_class.items()}
        overall = chooser.total(list(classes.values()))
        shipped = {name: choice.threshold for name, choice in classes.items() if choice.met}
    else:
        pooled = [Sweep.join(sweeps[own::folds]) for own in range(folds)]
        cutoffs = chooser.fit(pooled)
        classes = {name: chooser.apply(cutoffs, parts) for name, parts in by_class.items()}
        overall = chooser.apply(cutoffs, pooled)
        shipped = dict.fromkeys(result.classes, overall.threshold) if overall.met else {}
    return Thresholds(
        FrozenDict((name, shipped.get(name, math.nan)) for name in result.classes),
        goal,
        bool(per_class),
        overall,
        FrozenDict(classes),
        FrozenDict((name, scores.id) for name, scores in result.classes.items()),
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
    sweep = Sweep.of(result.matches, threshold)
    cutoffs = cutoffs_of([sweep])
    best = Goal().choose(cutoffs, sweep.at(cutoffs), sweep.objects, result.matches.images)
    return -math.inf if math.isnan(best) else best


def _deal(groups: Groups, folds: int, seed: int) -> Indices:
    """Each image's fold."""
    shuffled = np.random.default_rng(seed).permutation(groups.total)
    return (shuffled % folds).astype(np.int32)[groups.of_image]


class _Chooser:
    """Works on sweeps that come one per fold."""

    def __init__(self, goal: Goal, images_per_fold: Sequence[int]) -> None:
        self.goal, self.images_per_fold, self.images = goal, images_per_fold, sum(images_per_fold)

    def fit(self, folds: Sequence[Sweep]) -> list[float]:
        """The cut-off chosen on all the folds, then the one chosen without each."""
        cutoffs = cutoffs_of(folds)
        counts = [fold.at(cutoffs) for fold in folds]
        total, objects = np.sum(counts, axis=0), sum(fold.objects for fold in folds)
        return [self.goal.choose(cutoffs, total, objects, self.images)] + [
            self.goal.choose(cutoffs, total - own, objects - fold.objects, self.images - images)
            for fold, own, images in zip(folds, counts, self.images_per_fold, strict=True)
        ]

    def apply(self, cutoffs: Sequence[float], folds: Sequence[Sweep]) -> Choice:
        """Count what the cut-offs from `fit` admit."""
        chosen, *held_out = cutoffs
        pairs = zip(folds, held_out, strict=True)
        counts = np.sum([fold.at(np.array([chosen, own])) for fold, own in pairs], axis=0)
        objects = sum(fold.objects for fold in folds)
        met = bool(self.goal.met(counts[:, 0], objects, self.images))
        return self._choice(chosen, met, objects, counts.T)

    def total(self, classes: Sequence[Choice]) -> Choice:
        """The sum over the classes that meet the goal."""
        objects, counts = 0, np.zeros((2, 2), np.int64)
        for choice in classes:
            if choice.met:
                objects += choice.achieved.hits + choice.achieved.misses
                points = choice.achieved, choice.expected or choice.achieved
                counts += [(point.hits, point.false_alarms) for point in points]
        unmet = any(not c.met and c.achieved.hits + c.achieved.misses for c in classes)
        return self._choice(math.nan, objects > 0 and not unmet, objects, counts)

    def _choice(self, threshold: float, met: bool, objects: int, counts: Array) -> Choice:
        achieved, expected = (
            OperatingPoint(
                **vars(Counts.of(objects, hits, alarms)),
                false_alarms_per_image=alarms / self.images if self.images else math.nan,
            )
            for hits, alarms in counts.tolist()
        )
        return Choice(threshold, met, achieved, expected if len(self.images_per_fold) > 1 else None)
