"""Flags and image sizes, as people and tools write them."""

from typing import Any

import numpy as np

from boxscore.support.arrays import Floats

TRUTH_VALUES = {"true": 1.0, "yes": 1.0, "1": 1.0, "1.0": 1.0, "false": 0.0, "no": 0.0}


def is_true(value: Any) -> bool:
    """Whether an attribute, often text, is set."""
    return bool(value and TRUTH_VALUES.get(str(value).strip().lower()))


def usable_sizes(sizes: Any) -> Floats:
    """[N, 2] widths and heights, NaN where either is no positive number.

    Tools write 0, or nothing, for a size that they could not read. What needs one refuses that.
    """
    try:
        sides = np.array(sizes, np.float64).reshape(len(sizes), 2)
    except TypeError, ValueError, OverflowError:
        if len(sizes) == 1:
            return np.full((1, 2), np.nan)
        return np.concatenate([usable_sizes([size]) for size in sizes])
    sides[~((sides > 0) & np.isfinite(sides)).all(axis=1)] = np.nan
    return sides
