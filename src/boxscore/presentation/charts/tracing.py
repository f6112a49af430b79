"""Traces a result's precision-recall and F1 curves in few enough points to draw."""

from collections.abc import Sequence
from dataclasses import replace
from functools import cached_property

import numpy as np

from boxscore.analysis.common.arguments import checked_result
from boxscore.analysis.cutoffs import Goal
from boxscore.analysis.cutoffs.sweep import Sweep
from boxscore.engine import accumulate
from boxscore.presentation.charts.chart import FAINT, GREEN, VERMILION
from boxscore.presentation.charts.lines import DASHED, DOTTED, Axes, Line, model_styles
from boxscore.protocols.integrals import HUNDRED_AND_ONE_POINT
from boxscore.results import Result
from boxscore.results.records import count_fields
from boxscore.support.arrays import Array, Floats
from boxscore.support.options import Id

MOST_POINTS = 240
RECALL_AXES = Axes("recall", "precision")


class Tracer:
    """The curves of one model, or of several to compare, at one IoU threshold.

    Every class gets the same lines in the same order, so one drawing can show any of them.
    """

    def __init__(
        self, results: Sequence[Result], iou: float | None = None, points: int = MOST_POINTS
    ) -> None:
        self.models = [_Curves(checked_result(result), iou) for result in results]
        self.points, self.alone = points, len(results) == 1
        self.iou = results[0].rules.thresholds[self.models[0].threshold]
        self.styles = model_styles(len(results))

    @cached_property
    def score_axes(self) -> Axes:
        """From 0 to 1, or further if the scores go further."""
        scores = [model.result.matches.score for model in self.models]
        low, high = min(s.min(initial=0) for s in scores), max(s.max(initial=1) for s in scores)
        return Axes(
            "score threshold",
            "F1, precision and recall" if self.alone else "F1",
            float(low),
            float(high),
        )

    def precision_recall(self, name: Id) -> list[Line]:
        """A class's interpolated curve and its best F1. For one model, the measured curve too."""
        lines = []
        for model, (letter, colour, dash) in zip(self.models, self.styles, strict=True):
            label = model.result.class_position(name)
            if self.alone:
                recall, precision, _ = model.result.curve(name, iou=self.iou)
                kept = self._thinned(_corners(recall))
                lines.append(Line("measured", recall[kept], precision[kept], FAINT, width=1.2))
            recall, precision = model.recalls, model.interpolated(label)
            kept = _corners(precision)
            lines.append(
                Line(letter or "interpolated", recall[kept], precision[kept], colour, dash)
            )
            _, precision, recall = model.rates(label, model.best_cutoff(label))
            lines.append(Line.dot(recall[0], precision[0], colour))
        return lines

    def f1(self, name: Id | None) -> list[Line]:
        """F1 against score, for a class or all together. For one model, its parts too."""
        lines, axes = [], self.score_axes
        for model, (letter, colour, dash) in zip(self.models, self.styles, strict=True):
            label = None if name is None else model.result.class_position(name)
            best = model.best_cutoff(label)
            cutoffs = np.sort(np.append(np.linspace(axes.low, axes.high, self.points // 2), best))
            f1, precision, recall = model.rates(label, cutoffs)
            if self.alone:
                lines.append(Line("precision", cutoffs, precision, GREEN, DASHED, 1.5))
                lines.append(Line("recall", cutoffs, recall, VERMILION, DOTTED, 1.8))
            lines.append(Line(letter or "F1", cutoffs, f1, colour, dash))
            lines.append(Line.dot(best[0], model.rates(label, best)[0, 0], colour))
        return lines

    def _thinned(self, rows: Array) -> Array:
        spread = np.linspace(0, len(rows) - 1, min(len(rows), self.points))
        thinned: Array = rows[spread.round().astype(np.intp)]
        return thinned


class _Curves:
    def __init__(self, result: Result, iou: float | None) -> None:
        self.result, self.threshold = result, result.threshold_index(iou)
        # An integral that takes the exact area has no samples of its own to show.
        self.integral = (
            result.rules.integral if result.rules.integral.grid else HUNDRED_AND_ONE_POINT
        )
        self.recalls = self.integral.recalls

    @cached_property
    def with_objects(self) -> Floats:
        """[class, recall] interpolated precision, for the classes in `totals`."""
        result, totals = self.result, self.result.totals[0]
        if self.integral != result.rules.integral:
            table = replace(result.matches, protocol=replace(result.rules, integral=self.integral))
            [totals] = accumulate(table, result.ranking, size_ranges=[0])
        return totals.samples[:, self.threshold]

    def interpolated(self, label: int) -> Floats:
        """One class's row of those, or NaN if it has no objects."""
        if not self.result.tally.objects[label]:
            return np.full(len(self.recalls), np.nan)
        row: Floats = self.with_objects[self.result.totals[0].classes.searchsorted(label)]
        return row

    def best_cutoff(self, label: int | None) -> Floats:
        """[1] the score with the best F1, for a class or all together."""
        _, best = self._pooled if label is None else self._by_class
        return best[[label or 0]]

    def rates(self, label: int | None, cutoffs: Floats) -> Floats:
        """[3, cut-off] F1, precision and recall. A ratio of 0 to 0 is NaN."""
        (sweep, _), part = self._pooled if label is None else self._by_class, label or 0
        hits, alarms = sweep.at(part, cutoffs)
        with np.errstate(invalid="ignore"):
            fields = count_fields(sweep.objects[part], hits, alarms, np.divide)
        return np.array([fields[key] for key in ("F1", "precision", "recall")])

    @cached_property
    def _pooled(self) -> tuple[Sweep, Floats]:
        return self._swept(by_class=False)

    @cached_property
    def _by_class(self) -> tuple[Sweep, Floats]:
        return self._swept(by_class=True)

    def _swept(self, by_class: bool) -> tuple[Sweep, Floats]:
        sweep = Sweep.of(self.result.matches, self.threshold, by_class=by_class)
        return sweep, Goal().best(sweep, self.result.matches.images)


def _corners(values: Floats) -> Array:
    """The positions of the first and last of each run of equal values."""
    changes = np.diff(values, prepend=np.nan, append=np.nan) != 0
    return np.flatnonzero(changes[:-1] | changes[1:])
