"""Student's t distribution, which widens an interval that rests on few images."""

import math
from collections.abc import Iterator

import numpy as np

from boxscore.support.arrays import Counts, Flags, Floats

STEPS = 4096
WIDEST_ANGLE = 12  # In units of 1 / sqrt(degrees). Under 1e-30 of the probability lies beyond.


def critical_values(degrees: Counts, tails: float) -> Floats:
    """The t that is exceeded, on either side, with probability `tails`."""
    angles = np.empty(len(degrees))
    for own, angle, beyond in _tables(degrees):
        angles[own] = np.interp(tails, beyond, angle)
    return np.sqrt(degrees) * np.tan(angles)


def tail_probabilities(degrees: Counts, t: Floats) -> Floats:
    """The probability of a t this far from 0, on either side."""
    angles, probabilities = np.arctan(abs(t) / np.sqrt(degrees)), np.empty(len(degrees))
    for own, angle, beyond in _tables(degrees):
        probabilities[own] = np.interp(-angles[own], -angle, beyond)
    return probabilities


def _tables(degrees: Counts) -> Iterator[tuple[Flags, Floats, Floats]]:
    """For each distinct value: where it is, falling angles, and the probability beyond each.

    Where t = sqrt(degrees) * tan(angle), the density goes as cos(angle) ** (degrees - 1).
    """
    for value in np.unique(degrees).tolist():
        angle = np.linspace(min(math.pi / 2, WIDEST_ANGLE / math.sqrt(value)), 0, STEPS + 1)
        mass = np.cumsum(np.cos((angle[1:] + angle[:-1]) / 2) ** (value - 1))
        yield degrees == value, angle, np.append(0, mass / mass[-1])
