"""Pass-or-fail checks for continuous integration. An undefined figure never passes."""

from collections.abc import Mapping
from dataclasses import dataclass

from boxscore.analysis.common.answer import Answer
from boxscore.analysis.common.arguments import analysis, number
from boxscore.results import Result
from boxscore.results.records import Record
from boxscore.support.errors import InputError, choose, show

COUNT_FIGURES = ("precision", "recall", "F1")
CLASS_FIGURES = ("AP", "AP50", "AP75", "AR", *COUNT_FIGURES)


@dataclass(frozen=True)
class Gate(Record):
    """One figure, and the least value that it may have."""

    metric: str
    minimum: float
    value: float
    passed: bool


@dataclass(frozen=True)
class Gates(Answer):
    """True only if every gate passed, so `assert check_gates(...)` works."""

    passed: bool
    checks: tuple[Gate, ...]

    def __bool__(self) -> bool:
        return self.passed


@analysis
def check_gates(result: Result, minimums: Mapping[str, float]) -> Gates:
    """Check figures against their least allowed values.

    Args:
        minimums: From 0 to 1, for any key of `result.metrics`, for "precision", "recall" and "F1",
            or for one class's figure, as in "AP50:person".
    """
    if not isinstance(minimums, Mapping):
        raise InputError(f"Expected minimums such as {{'mAP': 0.4}}, but found {show(minimums)}.")
    checks = []
    for metric, given in minimums.items():
        value = _figure(result, str(metric))
        minimum = number(f"The minimum for {metric}", given, 0, 1)
        checks.append(Gate(metric, minimum, value, passed=value >= minimum))
    return Gates(all(gate.passed for gate in checks), tuple(checks))


def _figure(result: Result, metric: str) -> float:
    key, of_class, name = metric.partition(":")
    if metric in result.metrics or not of_class:
        figures = {**result.metrics, **{key: result.counts[key] for key in COUNT_FIGURES}}
    else:
        result.class_position(name)  # Refuses an unknown class.
        scores = result.classes.get(name)  # None where the class was left out of the scoring.
        figures = {key: scores[key] if scores else float("nan") for key in CLASS_FIGURES}
        metric = key
    return float(choose("metric", metric, figures))
