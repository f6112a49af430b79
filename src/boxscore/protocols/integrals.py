"""The ways to turn a precision-recall curve into one number."""

from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Literal

import numpy as np

from boxscore.support.arrays import Floats


@dataclass(frozen=True)
class Integral:
    """How the curve's envelope (the best precision at this recall or beyond) is integrated.

    Attributes:
        grid: The recalls at which it is sampled. Empty: its exact area is the only sample.
        sum: How samples become AP. "mean" and "running" differ only in rounding, as their
            references do: NumPy's mean, or adding `sample / count` in order.
        interpolated: Read the curve as `np.interp` does: where it drops at exactly a grid point,
            take the value after the drop.
        sloped_tail: Past the last recall, fall in a line to (1, 0) instead of at once.
    """

    name: str
    grid: tuple[float, ...] = field(default=(), repr=False)
    sum: Literal["mean", "running", "trapezoid"] = "running"
    interpolated: bool = False
    sloped_tail: bool = False

    @cached_property
    def recalls(self) -> Floats:
        """The grid, as an array."""
        return np.array(self.grid, np.float64)

    @property
    def samples(self) -> int:
        """How many samples one curve gives."""
        return len(self.grid) or 1

    def average(self, samples: Floats) -> Floats:
        """AP from samples along the last axis."""
        samples = np.ascontiguousarray(samples)  # The layout decides NumPy's order of adding.
        if self.sum == "mean":
            return np.asarray(samples.mean(axis=-1))
        if self.sum == "trapezoid":
            heights = (samples[..., 1:] + samples[..., :-1]) / 2
            return np.asarray((np.diff(self.recalls) * heights).sum(axis=-1))
        return np.asarray(np.cumsum(samples / self.samples, axis=-1)[..., -1])


ALL_POINT = Integral("all-point")
HUNDRED_AND_ONE_POINT = Integral("101-point", tuple(np.linspace(0, 1, 101).tolist()), "mean")
# MATLAB builds 0:0.1:1 inward from both ends, which leaves only 0.3 a hair high.
ELEVEN_POINT = Integral(
    "11-point", tuple(k * 0.1 if k <= 5 else 1 - (10 - k) * 0.1 for k in range(11)), "mean"
)
# NumPy's grid is a hair high at 0.3, 0.6 and 0.7, so a recall of exactly 6/10 misses its point.
ELEVEN_POINT_NUMPY = Integral("11-point (NumPy grid)", tuple(np.arange(0, 1.1, 0.1).tolist()))
# Ultralytics reads its curve with `np.interp`, so even a perfect detector gets only 0.995.
TRAPEZOID = replace(
    HUNDRED_AND_ONE_POINT, name="101-point trapezoid", sum="trapezoid", interpolated=True
)
TRAPEZOID_SLOPED = replace(TRAPEZOID, name="101-point trapezoid (sloped tail)", sloped_tail=True)

METHODS = {method.name: method for method in (ALL_POINT, ELEVEN_POINT, HUNDRED_AND_ONE_POINT)}
