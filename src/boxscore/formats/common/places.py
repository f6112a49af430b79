"""Tells the file and the line behind a row of a table."""

from bisect import bisect_right
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from boxscore.support.arrays import Array


@dataclass(frozen=True, eq=False)
class Places:
    """An `Origin`'s `locate`, for rows that come from one file after another.

    Attributes:
        counts: How many rows each file has.
        numbers: Each row's number in its file. None: they count from 1.
    """

    paths: Sequence[str]
    counts: Sequence[int] | Array
    unit: str = "line"
    numbers: Sequence[int] | Array | None = None

    def __call__(self, row: int) -> str:
        ends = np.cumsum(self.counts)
        file = bisect_right(ends, row)
        nth = row - ends[file] + self.counts[file] + 1
        number = nth if self.numbers is None else self.numbers[row]
        return f"{self.paths[file]}, {self.unit} {number}"
