"""Where a table's rows came from, so that an error can point at one."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from typing import SupportsInt

from boxscore.support.arrays import Array
from boxscore.support.errors import InputError


@dataclass(frozen=True)
class Origin:
    """A table's source.

    Attributes:
        name: The file or folder, or a word for data in memory.
        locate: Describes a row by its position, as in "labels/7.txt, line 3". It must be
            picklable. Without one, rows are numbered from 1.
        unit: What the source calls a row.
    """

    name: str
    locate: Callable[[int], str] | None = None
    unit: str = "record"

    def where(self, row: int) -> str:
        """The place of one row."""
        return self.locate(row) if self.locate else f"{self.name}, {self.unit} {row + 1}"

    def among(self, rows: Array) -> Origin:
        """The origin of a selection of rows."""
        return Origin(self.name, partial(self._where_among, rows))

    def _where_among(self, rows: Array, row: int) -> str:
        return self.where(int(rows[row]))

    def error(self, row: SupportsInt, problem: str) -> InputError:
        """An error about one row."""
        return InputError(f"{self.where(int(row))}: {problem}")
