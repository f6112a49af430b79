"""Painted masks. Tools store runs along rows, and COCO down columns.

One is turned into the other without unpacking any pixels, so that a mask costs as much as its
outline, however large it or its image is.
"""

import numpy as np

from boxscore.formats.labelling.figures import Figure
from boxscore.support.arrays import Array, Counts
from boxscore.support.errors import InputError
from boxscore.tables import Masks, Origin
from boxscore.tables.masks.kernels.encoding import MAX_CROSSINGS

MOST_PIXELS = 1 << 28


def check_pixels(count: float, place: str) -> None:
    """Refuse a mask or an image past the limit."""
    if not 0 <= count <= MOST_PIXELS:
        raise InputError(f"{place}: a mask has at most {MOST_PIXELS:,} pixels, not {count:,.0f}.")


def bitmap(edges: Array, width: int, place: str, left: int = 0, top: int = 0) -> Figure | None:
    """A patch, cut down to its paint. None if it has none.

    `edges` are the rising offsets, row after row, at which the paint starts and stops.
    """
    # Between each two of these, the pixels differ from those above them.
    starts, ends = np.sort(np.concatenate([edges, edges + width])).reshape(-1, 2).T
    lengths = ends - starts
    if not (count := lengths.sum()):
        return None
    if count > MAX_CROSSINGS:
        raise InputError(f"{place}: the mask crosses pixel columns over {MAX_CROSSINGS:,} times.")
    y, x = np.divmod(np.repeat(ends - np.cumsum(lengths), lengths) + np.arange(count), width)
    corners = np.array([[x.min(), y[0]], [x.max() + 1, y[-1]]])
    columns, rows = (corners[1] - corners[0]).tolist()
    # With an empty row below, no run goes on into the next column.
    offsets = np.sort((x - corners[0, 0]) * (rows + 1) + (y - y[0]))
    patch = Masks.of_edges(offsets, (rows + 1, columns), Origin(place, unit="mask"))
    return Figure("bitmap", np.add(corners, [left, top], dtype=np.float64), patch)


def placed(patch: Masks, left: int, top: int, height: int, width: int) -> Counts:
    """A patch's edges in an image, as `Masks` counts them. What lies outside is cut off."""
    x, y = np.divmod(patch.edges()[0], patch.common_size()[0])
    inside = (x >= -left) & (x < width - left)
    edges: Counts = (x[inside] + left) * height + np.clip(y[inside] + top, 0, height)
    return edges
