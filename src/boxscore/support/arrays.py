"""The kinds of NumPy array that the layers pass to each other."""

from typing import TYPE_CHECKING, Any

import numpy as np

if TYPE_CHECKING:
    from numpy.typing import NDArray

type Array = NDArray[Any]
type Floats = NDArray[np.float64]
type Flags = NDArray[np.bool_]
type Indices = NDArray[np.int32]
type Counts = NDArray[np.int64]
type Words = NDArray[np.uint64]

MAX_ROWS = np.iinfo(np.int32).max - 1


def spans_of(lengths: Array) -> Counts:
    """[N, 2] where each run starts and ends, for runs of these lengths laid end to end."""
    ends = np.cumsum(lengths, dtype=np.int64)
    return np.column_stack([ends - lengths, ends])
