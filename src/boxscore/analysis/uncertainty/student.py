"""Student's t distribution, which widens an interval that rests on few images."""

from __future__ import annotations

import math
from functools import lru_cache

import numpy as np

from boxscore.support.arrays import Floats

STEPS = 4096
WIDEST_ANGLE = 12  # In units of 1 / sqrt(degrees). Under 1e-30 of the probability lies beyond.


def critical_value(degrees: int, tails: float) -> float:
    """The t that is exceeded, on either side, with probability `tails`."""
    angle, beyond = _table(degrees)
    return math.sqrt(degrees) * math.tan(np.interp(tails, beyond, angle))


def tail_probability(degrees: int, t: float) -> float:
    """The probability of a t this far from 0, on either side."""
    angle, beyond = _table(degrees)
    return float(np.interp(-math.atan(abs(t) / math.sqrt(degrees)), -angle, beyond))


@lru_cache(maxsize=16)
def _table(degrees: int) -> tuple[Floats, Floats]:
    """Falling angles, and the probability beyond each.

    Where t = sqrt(degrees) * tan(angle), the density goes as cos(angle) ** (degrees - 1).
    """
    angle = np.linspace(min(math.pi / 2, WIDEST_ANGLE / math.sqrt(degrees)), 0, STEPS + 1)
    mass = np.cumsum(np.cos((angle[1:] + angle[:-1]) / 2) ** (degrees - 1))
    return angle, np.append(0, mass / mass[-1])
