"""One result, or two to compare, with the analyses that charts and the report share."""

from functools import cached_property

import numpy as np

from boxscore.analysis.common.arguments import checked_result
from boxscore.analysis.cutoffs import Thresholds, choose_thresholds, operating_cutoff
from boxscore.analysis.errors import (
    Calibration,
    ConfusionMatrix,
    ErrorBreakdown,
    calibration,
    confusion_matrix,
    error_breakdown,
)
from boxscore.analysis.errors.reliability import has_probabilities
from boxscore.analysis.uncertainty import Comparison, Intervals, compare, interval
from boxscore.results import Counts, Result
from boxscore.support.errors import InputError, show


class Model:
    """One result's analyses, each run once. Those that it cannot give are None.

    Attributes:
        letter: "A" or "B" in a comparison, else empty.
    """

    def __init__(self, result: Result, letter: str = "") -> None:
        self.result, self.letter = checked_result(result), letter

    @cached_property
    def cutoff(self) -> float:
        """The score from which hits and false alarms are counted."""
        return operating_cutoff(self.result, self.result.rules.main_threshold)

    @cached_property
    def counts(self) -> Counts:
        """The outcomes at `cutoff`."""
        return self.result.counts_at(self.cutoff)

    @cached_property
    def thresholds(self) -> Thresholds:
        return choose_thresholds(self.result)

    @cached_property
    def errors(self) -> ErrorBreakdown | None:
        return None if self.result.dataset is None else error_breakdown(self.result)

    @cached_property
    def confusion(self) -> ConfusionMatrix | None:
        if self.result.dataset is None:
            return None
        return confusion_matrix(self.result, score_cutoff=self.cutoff)

    @cached_property
    def calibration(self) -> Calibration | None:
        return calibration(self.result) if has_probabilities(self.result) else None


class Study:
    """What a report or a set of charts is about."""

    def __init__(
        self,
        results: Result | tuple[Result, Result],
        uncertainty: Intervals | Comparison | None = None,
    ) -> None:
        """`uncertainty` is what `interval` or `compare` gave. Default: they run with defaults."""
        if isinstance(results, tuple | list) and len(results) == 2:
            self.models = list(map(Model, results, "AB", strict=True))
        else:
            self.models = [Model(results)]
        self.results = [model.result for model in self.models]
        expected = Intervals if len(self.models) == 1 else Comparison
        own_maps = [result.metrics["mAP"] for result in self.results]
        if uncertainty is None:
            uncertainty = (
                interval(*self.results) if expected is Intervals else compare(*self.results)
            )
        elif not isinstance(uncertainty, expected):
            raise InputError(f"Expected {expected.__name__}, but found {show(uncertainty)}.")
        elif not np.array_equal(_maps(uncertainty), own_maps, equal_nan=True):
            raise InputError(
                f"`uncertainty` is about other results, or of these in another order: "
                f"mAP there is {_maps(uncertainty)}, and here {own_maps}."
            )
        self.uncertainty: Intervals | Comparison = uncertainty


def _maps(uncertainty: Intervals | Comparison) -> list[float]:
    if isinstance(uncertainty, Comparison):
        return [uncertainty.a, uncertainty.b]
    return [uncertainty.mAP.value]
