"""Parts of a dataset that are small enough to score again."""

import numpy as np

from boxscore.engine import MatchTable
from boxscore.support.arrays import Array, Flags, Floats, Indices
from boxscore.tables import Instances

# Its multiples spread more evenly than random numbers, and fall into no rhythm.
GOLDEN_RATIO = (1 + 5**0.5) / 2


def some_images(among: Flags, row_image: Indices, rows: int) -> Flags:
    """Of the flagged images, an even spread with about `rows` rows, or all if they have fewer."""
    counts = np.bincount(row_image, minlength=len(among))
    order = np.argsort(np.arange(len(among)) * GOLDEN_RATIO % 1)
    order = order[among[order]]
    chosen = np.zeros(len(among), np.bool_)
    chosen[order[: np.searchsorted(np.cumsum(counts[order]), rows) + 1]] = True
    return chosen


def rows_on[T: Instances](table: T, images: Flags) -> T:
    """A table's rows on the flagged images."""
    return table if images.all() else table.take(np.flatnonzero(images[table.image]))


def table_on(table: MatchTable, images: Flags) -> MatchTable:
    """A match table's rows on the flagged images."""
    return table.take(*(np.flatnonzero(images[of]) for of in (table.image, table.object_image)))


def best_scored(scores: Floats, count: int) -> Array:
    """The rows of roughly the `count` highest scores, with all their ties."""
    if count >= len(scores):
        return np.arange(len(scores), dtype=np.intp)
    some = np.sort(scores[spaced(len(scores), 2000)])
    lowest = some[min(int(len(some) * (1 - count / len(scores))), len(some) - 1)]
    return np.flatnonzero(scores >= lowest)


def spaced(count: int, most: int) -> Indices:
    """About `most` of `count` rows. An odd step seldom keeps time with an image's rows."""
    return np.arange(0, count, count // most | 1, dtype=np.int32)
