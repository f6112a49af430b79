"""An array whose final length can only be estimated."""

from typing import Any

import numpy as np

from boxscore.support.arrays import Array


class GrowingArray:
    """Rows appended block by block, without the doubled memory of joining blocks at the end."""

    def __init__(self, dtype: Any, row_shape: tuple[int, ...] = ()) -> None:
        self._array = np.empty((0, *row_shape), dtype)
        self._length = 0

    def __len__(self) -> int:
        return self._length

    def extend(self, rows: int, expected: int) -> Array:
        """Room for `rows` more. `expected` estimates the final length; unused room costs nothing,
        since the system backs a page with memory only once it is written."""
        start, end = self._length, self._length + rows
        if end > len(self._array):
            capacity = max(end, expected, 2 * len(self._array))
            grown = np.empty((capacity, *self._array.shape[1:]), self._array.dtype)
            grown[:start] = self._array[:start]
            self._array = grown
        self._length = end
        return self._array[start:end]

    def filled(self) -> Array:
        """The rows so far."""
        return self._array[: self._length]
