"""Intervals for one model's mAP and each class's AP."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

import numpy as np

from boxscore.analysis.common.answer import Answer
from boxscore.analysis.common.arguments import analysis
from boxscore.analysis.common.image_table import ImageValues, image_groups
from boxscore.analysis.uncertainty.bootstrap import (
    Bootstrap,
    Spread,
    evidence_for,
    observed_figures,
)
from boxscore.analysis.uncertainty.optimism import optimism
from boxscore.results import Result
from boxscore.results.records import Record
from boxscore.support.arrays import Floats
from boxscore.support.frozen import FrozenDict

ROUNDING_ERROR = 1e-9


@dataclass(frozen=True)
class Estimate(Record):
    """A figure and its interval, which is NaN where fewer than two groups hold an object.

    Attributes:
        groups: How many images, or groups of images, hold an object that the figure is about.
    """

    value: float
    interval: tuple[float, float]
    standard_error: float
    groups: int


@dataclass(frozen=True)
class Intervals(Answer):
    """What `interval` returns. `classes` has those with objects, each with an interval of its own.

    Attributes:
        groups: How many images, or groups of images, were resampled.
    """

    mAP: Estimate
    classes: Mapping[str, Estimate]
    confidence: float
    resamples: int
    seed: int
    groups: int
    grouped: bool


@analysis
def interval(
    result: Result,
    *,
    resamples: int = 1000,
    confidence: float = 0.95,
    seed: int = 0,
    group_by: ImageValues | None = None,
    image_table: Any = None,
) -> Intervals:
    """How far mAP and each class's AP could move on other images of the same kind.

    Args:
        group_by: Keeps related images, such as one video's frames, together: a column of
            `image_table`, or a mapping from image to group.
        image_table: A CSV, TSV or Parquet file, or a data frame, with one row per image.
    """
    bootstrap = Bootstrap(resamples, confidence, seed)
    groups = image_groups(result.image_catalog, group_by, image_table)
    observed = observed_figures(result)
    spread = bootstrap.spread(
        bootstrap.figures(result, groups), observed, evidence_for(result, groups)
    )
    lows, _ = _wilson(_deflated(observed, spread, optimism(result, groups)), spread, confidence)
    plain_lows, highs = _wilson(observed, spread, confidence)
    columns = observed, np.minimum(lows, plain_lows), highs, spread.error, spread.groups
    overall, *per_class = (
        Estimate(value, (low, high), error, count)
        for value, low, high, error, count in zip(*(c.tolist() for c in columns), strict=True)
    )
    names = (result.class_names[label] for label in result.totals[0].classes)
    return Intervals(
        overall,
        FrozenDict(zip(names, per_class, strict=True)),
        confidence,
        resamples,
        seed,
        groups.total,
        grouped=group_by is not None,
    )


def _deflated(observed: Floats, spread: Spread, excess: Floats) -> Floats:
    """The figures less each class's optimism, which a mean over classes does not cancel."""
    # Optimism fades faster than the standard error. More than that is the curve's true shape.
    excess = np.fmin(excess, spread.error[1:])
    return observed - np.append(excess.sum() / max(len(excess), 1), excess)


def _wilson(figures: Floats, spread: Spread, confidence: float) -> tuple[Floats, Floats]:
    """Wilson's interval, for the number of trials that would give the same standard error.

    It stays within 0 to 1. A figure that no resample moves, such as a perfect score on five images,
    is not certain for all that: there, each group counts as one trial.
    """
    value = np.clip(figures, 0, 1)
    variance = value * (1 - value)
    with np.errstate(invalid="ignore", divide="ignore"):
        moved = np.minimum(spread.error, variance) > ROUNDING_ERROR
        trials = np.where(moved, variance / spread.error**2, spread.groups)
        reach = spread.multipliers(1 - confidence) ** 2 / trials
    centre = (value + reach / 2) / (1 + reach)
    margin = np.sqrt(reach * variance + reach**2 / 4) / (1 + reach)
    return np.clip(centre - margin, 0, value), np.clip(centre + margin, value, 1)
