"""Named columns from any source, and their cells as numbers, ids, flags or nested values."""

import json
import math
import re
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cache
from typing import Any
from unicodedata import normalize

import numpy as np

from boxscore.formats.common.values import TRUTH_VALUES
from boxscore.formats.tabular.naming import plain_name
from boxscore.support.arrays import Array, Flags, Floats
from boxscore.support.collector import collector_paused
from boxscore.support.errors import InputError, show, show_some
from boxscore.tables import Encoded, Origin
from boxscore.tables.ids import factorised, without_unused

# Numbers, with NaN for a blank; repeated values; or anything, with None for a blank.
type Column = Array | Encoded | Sequence[Any]

BLANKS = {"", "na", "n/a", "#n/a", "null", "none"}
# With a leading zero it is a name, such as 000139, and has to stay as written.
WHOLE_NUMBER = re.compile(r"(0|-?[1-9]\d{0,29})([.,]0*)?", re.ASCII)
THOUSANDS_SPACE = re.compile(r"(?<=\d) (?=\d{3}\b)")
GROUPED = {mark: re.compile(rf"[-+]?[1-9]\d{{0,2}}([{mark}]\d{{3}})+") for mark in ".,"}


@dataclass(frozen=True)
class Sheet:
    """A table whose columns are fetched when they are wanted.

    Attributes:
        names: The column names. Columns are referred to by their position here.
        fetch: Gives the column at a position.
        decimal_mark: In a text file, "." or ",". None where the source has typed columns.
        catalogs: The images, classes and verified labels that `convert` stored beside the rows.
        rows: The source's rows that `take` has kept. None: all of them.
    """

    names: Sequence[str]
    fetch: Callable[[int], Column]
    origin: Origin
    decimal_mark: str | None = None
    catalogs: Mapping[str, Any] = field(default_factory=dict)
    rows: Array | None = None

    def require(self, name: str) -> int:
        """The position of a column, whatever its case and punctuation."""
        names = list(map(plain_name, self.names))
        if plain_name(name) not in names:
            raise InputError(
                f"{self.origin.name} has no column {show(name)}. "
                f"Its columns are {show_some(self.names, most=20)}."
            )
        return names.index(plain_name(name))

    def take(self, rows: Array) -> Sheet:
        """The rows at some positions. Errors still name their places in the source."""

        @cache
        def fetch(position: int) -> Column:
            column = self.fetch(position)
            if isinstance(column, Encoded):
                return without_unused(column.codes[rows], column.values)
            return column[rows] if isinstance(column, np.ndarray) else [column[i] for i in rows]

        origin = self.origin.among(rows)
        kept = rows if self.rows is None else self.rows[rows]
        return replace(self, fetch=fetch, origin=origin, rows=kept)

    def blanks(self, position: int) -> Flags:
        """Per row, whether the cell is empty."""
        column = self.fetch(position)
        if isinstance(column, Encoded):
            return np.array(list(map(_is_blank, column.values)), np.bool_)[column.codes]
        if isinstance(column, np.ndarray):
            return np.asarray((column != column).all(axis=tuple(range(1, column.ndim))))
        return np.fromiter(map(_is_blank, column), np.bool_, len(column))

    def ids(self, position: int) -> Any:
        """A column of ids or names. In a text file, `7` and `7.0` are the number 7."""
        column = self.fetch(position)
        if self.decimal_mark is None or isinstance(column, np.ndarray):
            return column
        codes, values = column if isinstance(column, Encoded) else factorised(column)
        values = [value.strip() for value in values]
        if "" in values:
            row = int(np.argmax(codes == values.index("")))
            raise self.cell_error(row, position, "a name or a number", "")
        numbers = list(map(WHOLE_NUMBER.fullmatch, values))
        if all(numbers):
            values = [int(number[1]) for number in numbers if number]
        return Encoded(codes, values)

    def numbers(self, position: int) -> Array:
        """A column of numbers, with NaN for a blank."""
        column = self.fetch(position)
        if isinstance(column, np.ndarray):
            if column.ndim == 1:
                return column
            column = column.tolist()
        if isinstance(column, Encoded):
            first_row = np.empty(len(column.values), np.intp)
            first_row[column.codes[::-1]] = np.arange(len(column.codes))[::-1]
            return self._parsed(column.values, position, first_row)[column.codes]
        return self._parsed(column, position, range(len(column)))

    def flags(self, position: int) -> Flags:
        """A column of 0 and 1, or of false and true. Open Images' -1, for unknown, is false."""
        return np.asarray(self.numbers(position) > 0)

    def cells(self, position: int) -> list[Any]:
        """A column as Python values."""
        column = self.fetch(position)
        if isinstance(column, Encoded):
            return [column.values[code] for code in column.codes.tolist()]
        return list(column.tolist() if isinstance(column, np.ndarray) else column)

    def nested(self, position: int) -> Any:
        """A column of lists or objects. Text is read as JSON."""
        column = self.fetch(position)
        if isinstance(column, np.ndarray):
            return column
        values = self.cells(position)
        if str not in set(map(type, values)):
            return values
        with collector_paused():
            for row, value in enumerate(values):
                try:
                    values[row] = _from_text(value) if isinstance(value, str) else value
                except ValueError, RecursionError:
                    raise self.cell_error(row, position, "a list", value) from None
        return values

    def cell_error(self, row: int, position: int, wanted: str, found: Any) -> InputError:
        """An error about one cell."""
        name = show(self.names[position])
        return self.origin.error(row, f"column {name} must hold {wanted}, but found {show(found)}.")

    def _parsed(self, cells: Any, position: int, rows: Any) -> Floats:
        if self.decimal_mark != ",":
            try:
                return np.fromiter(map(float, cells), np.float64, len(cells))
            except TypeError, ValueError, OverflowError:
                pass
        numbers = np.empty(len(cells))
        for index, cell in enumerate(cells):
            try:
                numbers[index] = _number(cell, self.decimal_mark or ".")
            except (TypeError, ValueError, OverflowError) as error:
                wanted = "a number without a thousands separator" * isinstance(error, _Grouped)
                raise self.cell_error(rows[index], position, wanted or "a number", cell) from None
        return numbers


class _Grouped(ValueError):
    """1,234 among decimal points, or 1.234 among decimal commas, could be either number."""


def _is_blank(cell: Any) -> bool:
    if isinstance(cell, str):
        return not cell.strip()
    return cell is None or (isinstance(cell, float) and math.isnan(cell))


def _number(cell: Any, decimal_mark: str) -> float:
    if not isinstance(cell, str):
        return math.nan if cell is None else float(cell)
    text = normalize("NFKC", cell).strip().lower().replace("\N{MINUS SIGN}", "-")
    if text in BLANKS or text in TRUTH_VALUES:
        return TRUTH_VALUES.get(text, math.nan)
    if text.endswith("%"):
        return _number(text[:-1], decimal_mark) / 100
    if ("," in text and "." in text) or GROUPED[".,".replace(decimal_mark, "")].fullmatch(text):
        raise _Grouped
    return float(THOUSANDS_SPACE.sub("", text).replace(",", "."))


def _from_text(text: str) -> Any:
    """JSON, or a list of numbers as Python and NumPy print them."""
    import msgspec

    try:
        return msgspec.json.decode(text)
    except msgspec.DecodeError, ValueError:
        if not text.strip():
            return None
        if "{" in text or text.count("[") > 1:
            return json.loads(text.replace("'", '"'))
        return [float(item) for item in text.strip("[]() ").replace(",", " ").split()]
