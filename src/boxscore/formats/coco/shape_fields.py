"""The fields whose values vary in length: segmentations, and lists of numbers."""

import json
from collections.abc import Callable, Mapping, Sequence
from contextlib import suppress
from functools import partial
from operator import itemgetter, methodcaller
from typing import Any, NamedTuple

import numpy as np

from boxscore.formats.coco.fields import Field, NumberField
from boxscore.formats.coco.growing import GrowingArray
from boxscore.formats.coco.kernels.gathering import gather_lists
from boxscore.formats.coco.kernels.shapes import NOT_NUMBERS, read_lists, read_masks
from boxscore.support.arrays import Array, Floats, Indices
from boxscore.support.threads import using_threads
from boxscore.tables import Masks, Origin
from boxscore.tables.conversion import to_numpy

# Rows of varying length are given this much more room than the average so far suggests.
HEADROOM = 1.5


class Lists(NamedTuple):
    """Each record's numbers, end to end. A length is 0 if absent, and -1 for another value."""

    numbers: Floats
    lengths: Indices

    def of_length(self, length: int) -> tuple[Array, Floats]:
        """The rows that have `length` numbers, and those numbers."""
        rows = np.flatnonzero(self.lengths == length)
        if len(rows) * length == len(self.numbers):
            return rows, self.numbers.reshape(len(rows), length)
        starts = np.cumsum(np.maximum(self.lengths, 0))[rows] - length
        return rows, self.numbers[starts[:, None] + np.arange(length)]

    def require(self, acceptable: Array, wanted: str, origin: Origin) -> None:
        """Refuse the first row that is not acceptable."""
        if not acceptable.all():
            row = int(np.argmin(acceptable))
            found = "something else" if self.lengths[row] < 0 else f"{self.lengths[row]} numbers"
            raise origin.error(row, f"{wanted}, but found {found}.")

    def rows(self, origin: Origin, key: str) -> Floats:
        """[N, length] numbers, where every row must be as long as the first."""
        length = int(self.lengths[0]) if len(self.lengths) else 0
        self.require(self.lengths > 0, f'"{key}" must be a list of finite numbers', origin)
        self.require(self.lengths == length, f'"{key}" had {length} numbers at first', origin)
        return self.of_length(length)[1]


class ListField(Field):
    """A list of any number of numbers. A list of lists is flattened."""

    def __init__(self, key: str, required: bool = True) -> None:
        super().__init__(key, required)
        self._numbers, self._lengths = GrowingArray(np.float64), GrowingArray(np.int32)

    def digest(self, text: bytearray, scanned: Array) -> Any:
        return read_lists(text, scanned)

    def append(self, text: bytearray, digested: Any, expected_rows: int) -> None:
        numbers, lengths = digested
        self._lengths.extend(len(lengths), expected_rows)[...] = lengths
        _append(self._numbers, numbers, expected_rows / len(self._lengths))

    def column(self) -> Lists:
        return Lists(self._numbers.filled(), self._lengths.filled())

    def gather(self, records: Sequence[Mapping[str, Any]]) -> Lists:
        with suppress(TypeError, ValueError, OverflowError, RuntimeError):
            return Lists(*gather_lists(records, self.key, self.required))
        fetch = itemgetter(self.key) if self.required else methodcaller("get", self.key, ())
        flat = list(map(_flattened, map(fetch, records)))
        lengths = np.array([NOT_NUMBERS if v is None else len(v) for v in flat], np.int32)
        return Lists(np.concatenate([[], *(v for v in flat if v is not None)]), lengths)


class OptionalBoxField(NumberField):
    """A "bbox" beside a shape. Its column is a `ListField`'s, but files are read in one pass."""

    def __init__(self) -> None:
        super().__init__("bbox", 4, required=False)

    def standardise(self, value: Any) -> Any:
        return None if value == [] else super().standardise(value)

    def column(self) -> Any:
        boxes = super().column()
        present = ~np.isnan(boxes[:, 0])
        return Lists((boxes if present.all() else boxes[present]).ravel(), present * np.int32(4))

    def gather(self, records: Sequence[Mapping[str, Any]]) -> Any:
        return ListField(self.key, required=False).gather(records)


class MaskField(Field):
    """Polygons or an RLE. Its column is a function from an `Origin` to checked `Masks`."""

    def __init__(self) -> None:
        super().__init__("segmentation")
        self._text, self._points = GrowingArray(np.uint8), GrowingArray(np.float64, (2,))
        self._rows = [
            GrowingArray(np.int64, (2,)),  # As in `Masks`: spans, sizes, areas and boxes.
            GrowingArray(np.int32, (2,)),
            GrowingArray(np.float64),
            GrowingArray(np.float64, (4,)),
        ]
        self._unusual: dict[int, bytearray] = {}  # For Python to judge.

    def digest(self, text: bytearray, scanned: Array) -> Any:
        packed, unusual = read_masks(text, scanned)
        with using_threads(1):  # Blocks are already digested side by side.
            return Masks.measured(*packed), unusual, scanned[unusual]

    def append(self, text: bytearray, digested: Any, expected_rows: int) -> None:
        masks, unusual, places = digested
        for row, (start, length) in zip(unusual.tolist(), places.tolist(), strict=True):
            self._unusual[len(self._rows[0]) + row] = text[start : start + length]
        spans = masks.spans + np.where(masks.sizes < 0, len(self._points), len(self._text))
        columns = spans, masks.sizes, masks.areas, masks.boxes
        for kept, column in zip(self._rows, columns, strict=True):
            kept.extend(len(masks), expected_rows)[...] = column
        _append(self._text, masks.text, expected_rows / len(self._rows[0]))
        _append(self._points, masks.points, expected_rows / len(self._rows[0]))

    def column(self) -> Callable[[Origin], Masks]:
        return self._masks

    def gather(self, records: Sequence[Mapping[str, Any]]) -> Callable[[Origin], Masks]:
        return partial(Masks.of, list(map(itemgetter(self.key), records)))

    def _masks(self, origin: Origin) -> Masks:
        masks = Masks(*(kept.filled() for kept in (self._text, self._points, *self._rows)))
        if self._unusual:
            rows = np.array(list(self._unusual))
            # As floats, since Python refuses an integer with very many digits.
            values = (json.loads(text, parse_int=float) for text in self._unusual.values())
            masks = masks.with_rows(rows, Masks.of(values, origin.among(rows)))
        return masks.checked(origin)


def _append(kept: GrowingArray, values: Array, growth: float) -> None:
    """`growth` is how many times longer the file is expected to be than its part so far."""
    total = len(kept) + len(values)
    kept.extend(len(values), int(total * (1 + HEADROOM * (growth - 1))))[...] = values


def _flattened(value: Any) -> Floats | None:
    try:
        numbers = to_numpy(() if value is None else value).astype(np.float64)
    except TypeError, ValueError, OverflowError:
        return None
    return numbers.ravel() if numbers.ndim else None
