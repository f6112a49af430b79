"""Checks on what an analysis is asked."""

from collections.abc import Callable
from functools import wraps
from numbers import Integral, Real
from typing import Any, Concatenate

from boxscore.alignment import Dataset
from boxscore.results import Result
from boxscore.support.errors import InputError, show
from boxscore.support.threads import using_threads


def analysis[**P, T](
    function: Callable[Concatenate[Result, P], T],
) -> Callable[Concatenate[Result, P], T]:
    """Check that the first argument is a result, and keep to the threads that it was given."""

    @wraps(function)
    def checked(result: Result, /, *args: P.args, **kwargs: P.kwargs) -> T:
        with using_threads(checked_result(result).options.get("threads")):
            return function(result, *args, **kwargs)

    return checked


def checked_result(given: object) -> Result:
    """Refuse a path, say, in place of a result."""
    if not isinstance(given, Result):
        raise InputError(f"Expected what `boxscore.evaluate` returns, but found {show(given)}.")
    return given


def dataset_of(result: Result, purpose: str) -> Dataset:
    """The shapes that were matched, for an analysis that has to measure them again."""
    if result.dataset is None:
        raise InputError(
            f"{purpose} needs the boxes, which a streamed or distributed result does not keep. "
            "Score the same data with `boxscore.evaluate`."
        )
    return result.dataset


def whole_number(name: str, given: Any, low: int, high: int = 2**63) -> int:
    """`given`, if it is a whole number within the limits."""
    if not isinstance(given, Integral) or not low <= int(given) <= high:
        limits = f"from {low:,}" + (f" to {high:,}" if high < 2**63 else "")
        raise InputError(f"{name} must be a whole number {limits}, not {show(given)}.")
    return int(given)


def number(name: str, given: Any, low: float, high: float) -> float:
    """`given`, if it is a number within the limits."""
    if not isinstance(given, Real) or not low <= float(given) <= high:
        raise InputError(f"{name} must be a number from {low:g} to {high:g}, not {show(given)}.")
    return float(given)
