"""The keys that are read from each record, and how each becomes a column.

A field fills its column either from scanned blocks of a file or from records already parsed.
"""

import json
import math
from abc import ABC, abstractmethod
from collections.abc import Mapping, Sequence
from operator import methodcaller
from typing import Any

import numpy as np

from boxscore.formats.coco.growing import GrowingArray
from boxscore.formats.coco.kernels.gathering import gather_ids, gather_numbers
from boxscore.formats.coco.kernels.spans import fingerprints
from boxscore.support.arrays import Array, Flags
from boxscore.support.errors import show
from boxscore.tables import Encoded, Origin
from boxscore.tables.conversion import to_numpy
from boxscore.tables.ids import plain_id
from boxscore.tables.kernels.interning import Interner


class Field(ABC):
    """One key. `width` is how many numbers the scanner reads for it, or 0 for the value's span."""

    width = 0

    def __init__(self, key: str, required: bool = True) -> None:
        self.key, self.required = key, required

    def standardise(self, value: Any) -> Any:
        """`value` in the form that the scanner reads. A ValueError says what it must be."""
        return value

    def digest(self, text: bytearray, scanned: Array) -> Any:
        """Work on a block that can be done in parallel. The block may yet be discarded, so this
        must neither change the field nor raise."""
        return scanned

    @abstractmethod
    def append(self, text: bytearray, digested: Any, expected_rows: int) -> None:
        """Keep a block's rows. Blocks arrive in order."""

    @abstractmethod
    def column(self) -> Any:
        """All the rows appended."""

    @abstractmethod
    def gather(self, records: Sequence[Mapping[str, Any]]) -> Any:
        """The column of parsed records. It may raise anything if they are not standard."""


class IdField(Field):
    """An image's or a class's id, kept as a code into the distinct values."""

    def __init__(self, key: str) -> None:
        super().__init__(key)
        self._interner, self._codes = Interner(), GrowingArray(np.int32)

    def standardise(self, value: Any) -> Any:
        if (plain := plain_id(value)) is None:
            raise ValueError("a whole number or a string")
        return plain

    def append(self, text: bytearray, digested: Array, expected_rows: int) -> None:
        codes = self._codes.extend(len(digested), expected_rows)
        self._interner.encode_spans(text, digested, codes)

    def column(self) -> Encoded:
        tokens = self._interner.joined(ord(","))
        return Encoded(self._codes.filled(), json.loads(b"[" + tokens + b"]"))

    def gather(self, records: Sequence[Mapping[str, Any]]) -> Any:
        return gather_ids(records, self.key)


class RepeatsField(Field):
    """A key that ought to be unique. Its column is how many values repeat an earlier one."""

    def __init__(self, key: str) -> None:
        super().__init__(key, required=False)
        self._words = GrowingArray(np.uint64)

    def digest(self, text: bytearray, scanned: Array) -> Any:
        return fingerprints(text, scanned)

    def append(self, text: bytearray, digested: Array, expected_rows: int) -> None:
        self._words.extend(len(digested), expected_rows)[...] = digested

    def column(self) -> int:
        words = self._words.filled()
        words.sort()
        return int(np.count_nonzero(words[1:] == words[:-1]))

    def gather(self, records: Sequence[Mapping[str, Any]]) -> int:
        values = list(map(methodcaller("get", self.key), records))
        if not set(map(type, values)) <= {int, str}:
            values = [plain for plain in map(plain_id, values) if plain is not None]
        return len(values) - len(set(values))


class NumberField(Field):
    """One number, or a list of `width` numbers. An optional one is NaN where it is absent."""

    def __init__(self, key: str, width: int = 1, required: bool = True) -> None:
        super().__init__(key, required)
        self.width = width
        self._values = GrowingArray(np.float64, (width,))

    def standardise(self, value: Any) -> Any:
        wanted = "a finite number" if self.width == 1 else f"a list of {self.width} finite numbers"
        if value is None and not self.required:
            return None
        try:
            numbers = to_numpy(value).astype(np.float64).ravel().tolist()
        except TypeError, ValueError, OverflowError:
            raise ValueError(wanted) from None
        if len(numbers) != self.width or not all(map(math.isfinite, numbers)):
            raise ValueError(wanted)
        return numbers[0] if self.width == 1 else numbers

    def append(self, text: bytearray, digested: Array, expected_rows: int) -> None:
        self._values.extend(len(digested), expected_rows)[...] = digested

    def column(self) -> Array:
        return self._values.filled()[:, 0] if self.width == 1 else self._values.filled()

    def gather(self, records: Sequence[Mapping[str, Any]]) -> Array:
        column: Array = gather_numbers(records, self.key, self.width, self.required)
        return column


class FlagField(NumberField):
    """An optional number, of which only a byte is kept: whether it is there and not 0."""

    def __init__(self, key: str) -> None:
        super().__init__(key, required=False)
        self._values = GrowingArray(np.bool_, (1,))

    def digest(self, text: bytearray, scanned: Array) -> Array:
        return _is_set(scanned)

    def gather(self, records: Sequence[Mapping[str, Any]]) -> Array:
        return _is_set(super().gather(records))


def _is_set(numbers: Array) -> Flags:
    is_set: Flags = np.abs(numbers) > 0  # An absent one is NaN.
    return is_set


def standard_records(
    records: Sequence[Any], fields: Sequence[Field], origin: Origin, first_row: int = 0
) -> list[dict[str, Any]]:
    """The slow, careful path: records cut down to their standard fields, or the first fault."""
    return [_standard(record, fields, origin, row) for row, record in enumerate(records, first_row)]


def gather_columns(
    records: Sequence[Any], fields: Sequence[Field], origin: Origin
) -> dict[str, Any]:
    """The columns of records that are already Python objects."""
    try:
        return {field.key: field.gather(records) for field in fields}
    except LookupError, TypeError, ValueError, AttributeError, OverflowError, RuntimeError:
        records = standard_records(records, fields, origin)
        return {field.key: field.gather(records) for field in fields}


def _standard(record: Any, fields: Sequence[Field], origin: Origin, row: int) -> dict[str, Any]:
    if not isinstance(record, Mapping):
        keys = ", ".join(field.key for field in fields if field.required)
        raise origin.error(row, f"expected an object with {keys}, but found {show(record)}.")
    standard = {}
    for field in fields:
        if field.key in record:
            try:
                standard[field.key] = field.standardise(record[field.key])
            except ValueError as wanted:
                problem = f'"{field.key}" must be {wanted}, but found {show(record[field.key])}.'
                raise origin.error(row, problem) from None
        elif field.required:
            advice = _ADVICE.get(field.key, "")
            problem = f'"{field.key}" is missing. Its keys are {show(list(record))}.{advice}'
            raise origin.error(row, problem)
    return standard


_ADVICE = {
    "score": " AP ranks by score, so each record needs one. Truth comes first, then predictions.",
    "segmentation": " Masks cannot be scored without it. For boxes, use --geometry box.",
    "keypoints": " Poses cannot be scored without it. For boxes, use --geometry box.",
    "bbox": " For masks or poses, choose that geometry (--geometry).",
}
