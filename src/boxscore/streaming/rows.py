"""One side of some images, checked and copied into long columns."""

import math
from bisect import bisect_right
from collections.abc import Sequence
from typing import Any

import numpy as np

from boxscore.streaming.entries import Entries, required
from boxscore.streaming.kernels.columns import Column, put_image
from boxscore.streaming.labels import EXACT_LIMIT, Vocabulary
from boxscore.support.arrays import Floats, Indices
from boxscore.tables import Origin
from boxscore.tables.conversion import float_column, to_numpy
from boxscore.tables.layouts import check_sizes, layout_named

BELOW_ZERO = math.nextafter(0, -1)


def box_column(layout: str, optional: bool = False) -> Column:
    """Boxes without a negative size. Optional ones are NaN where they are missing."""
    return Column("boxes", (4,), math.nan if optional else None, box_form=layout_named(layout).form)


def object_columns() -> list[Column]:
    """What a target may say of each object, besides where it is."""
    area = Column("area", default=math.nan, limits=(BELOW_ZERO, math.inf))
    return [area, *(Column(key, default=0) for key in ("iscrowd", "difficult", "ignore"))]


class Rows:
    """A column of labels, and other columns of as many rows.

    Attributes:
        side: What messages call the list that the images come in.
        ends: Image `i` has the rows `ends[i]:ends[i + 1]`.
        named: Whether the last image's labels were strings.
    """

    def __init__(
        self,
        side: str,
        vocabulary: Vocabulary,
        columns: Sequence[Column] = (),
        layout: str = "xyxy",
        label_key: str = "labels",
    ) -> None:
        self.side, self.label_key = side, label_key
        self._vocabulary, self.layout = vocabulary, layout
        self._columns = [
            Column(label_key, limits=(-EXACT_LIMIT, EXACT_LIMIT), whole=True),
            *columns,
        ]
        self._by_key = {column.key: column for column in self._columns}
        self.ends, self.named = [0], False

    def append(self, entries: Entries, index: int) -> int:
        """Add the image at `index` in its batch, and return how many rows it has."""
        start, self.named = self.ends[-1], False
        try:
            rows: int = put_image(self._columns, entries, start, to_numpy)
        except TypeError, ValueError:
            rows = -1
        if rows < 0:
            rows = self._put_unusual(entries, start, self.origin(index))
        self.ends.append(start + rows)
        return rows

    def keep(self, images: int) -> None:
        """Forget all but the first `images`."""
        del self.ends[images + 1 :]

    def origin(self, index: int) -> Origin:
        """Where an image of the current batch is."""
        return Origin(f"{self.side}[{index}]", unit="row")

    def batch_origin(self) -> Origin:
        """Where every row is, if all the images came in one batch."""
        return Origin(self.side, self._locate)

    def column(self, key: str, first_image: int = 0) -> Floats:
        """A view, which later images may overwrite."""
        view: Floats = self._by_key[key].array[self.ends[first_image] : self.ends[-1]]
        return view

    def last(self, key: str) -> Floats:
        """A view of the last image's rows."""
        return self.column(key, -2)

    def images(self) -> Indices:
        """Each row's image."""
        return np.repeat(np.arange(len(self.ends) - 1, dtype=np.int32), np.diff(self.ends))

    def _locate(self, row: int) -> str:
        image = bisect_right(self.ends, row) - 1
        return self.origin(image).where(row - self.ends[image])

    def _put_unusual(self, entries: Entries, start: int, origin: Origin) -> int:
        """Convert what the kernel does not take, such as class names, or say what is wrong."""
        labels, *others = self._columns
        given = required(entries, labels.key, origin)
        codes, ids = self._vocabulary.resolve(given, labels.key, origin)
        plain: dict[str, Any] = {labels.key: np.zeros(len(codes))}
        for column in others:
            if column.default is None or entries.get(column.key) is not None:
                given = required(entries, column.key, origin)
                shape = len(codes), *column.shape
                plain[column.key] = float_column(given, column.key, shape, origin, copy=False)
        if put_image(self._columns, plain, start, to_numpy) < 0:
            check_sizes(plain.get("boxes", ()), self.layout, origin)
            row = int(np.argmin(plain["area"]))
            raise origin.error(row, f"area must not be negative, but is {plain['area'][row]}.")
        labels.array[start : start + len(codes)] = self._vocabulary.numbers(ids)[codes]
        self.named = any(isinstance(own, str) for own in ids)
        return len(codes)
