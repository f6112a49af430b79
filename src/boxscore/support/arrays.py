"""The kinds of NumPy array that the layers pass to each other."""

from __future__ import annotations

from typing import TYPE_CHECKING, Any, TypeAlias

import numpy as np

if TYPE_CHECKING:
    from numpy.typing import NDArray

Array: TypeAlias = "NDArray[Any]"
Floats: TypeAlias = "NDArray[np.float64]"
Flags: TypeAlias = "NDArray[np.bool_]"
Indices: TypeAlias = "NDArray[np.int32]"
Counts: TypeAlias = "NDArray[np.int64]"
Words: TypeAlias = "NDArray[np.uint64]"

MAX_ROWS = np.iinfo(np.int32).max - 1


def spans_of(lengths: Array) -> Counts:
    """[N, 2] where each run starts and ends, for runs of these lengths laid end to end."""
    ends = np.cumsum(lengths, dtype=np.int64)
    return np.column_stack([ends - lengths, ends])
