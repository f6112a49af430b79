"""The pieces of text that reads well at 80 columns: figures, tables and notes."""

from __future__ import annotations

import io
import math
import unicodedata
from collections.abc import Iterable, Iterator, Sequence

from rich.cells import cell_len, set_cell_size
from rich.console import Console, ConsoleOptions, RenderableType
from rich.segment import Segment
from rich.style import Style
from rich.text import Text

TEXT_WIDTH = 80
COLUMN_GAP = 2
NARROWEST_NAMES = 10
# Control, direction-changing and unencodable characters could garble or forge terminal output.
UNSAFE_CATEGORIES = {"Cc", "Cf", "Cs", "Zl", "Zp"}


def printable(text: object) -> str:
    """A user's text, with anything that a terminal would act on written as an escape."""
    written = str(text)
    if written.isprintable():
        return written
    return "".join(
        ascii(letter)[1:-1] if unicodedata.category(letter) in UNSAFE_CATEGORIES else letter
        for letter in written
    )


def figure(value: float, digits: int = 3) -> str:
    """A value from 0 to 1, or "n/a"."""
    return "n/a" if math.isnan(value) else f"{value:.{digits}f}"


def signed(value: float, digits: int = 3) -> str:
    """A difference, or "n/a". Adding 0.0 turns -0.0 into 0.0."""
    return "n/a" if math.isnan(value) else f"{round(value, digits) + 0.0:+.{digits}f}"


def note(message: str, label: str = "Note") -> RenderableType:
    """Something that the reader should not overlook."""
    return Text.assemble((f"{label}: ", "bold yellow"), printable(message))


def plain_table(headings: Sequence[str], rows: Iterable[Sequence[object]]) -> RenderableType:
    """A first column of names, which wraps, then columns of figures, which are never cut."""
    return _PlainTable([list(map(printable, row)) for row in (headings, *rows)])


class _PlainTable:
    """Rich's own table takes about a millisecond a row, which is longer than scoring takes."""

    def __init__(self, rows: list[list[str]]) -> None:
        self.rows = rows

    def __rich_console__(self, console: Console, options: ConsoleOptions) -> Iterator[Segment]:
        widths = [max(map(cell_len, column)) for column in zip(*self.rows, strict=True)]
        for_figures = sum(widths[1:]) + COLUMN_GAP * len(widths[1:])
        for_names = max(1, min(widths[0], max(options.max_width - for_figures, NARROWEST_NAMES)))
        for number, (name, *cells) in enumerate(self.rows):
            first, *more = _wrapped(name, console, for_names)
            line = set_cell_size(first, for_names) + "".join(
                " " * (COLUMN_GAP + width - cell_len(cell)) + cell
                for cell, width in zip(cells, widths[1:], strict=True)
            )
            yield Segment("\n".join([line, *more]), None if number else Style(bold=True))
            yield Segment.line()
            if not number:
                yield Segment(("-" if options.ascii_only else "─") * (for_names + for_figures))
                yield Segment.line()


def _wrapped(text: str, console: Console, width: int) -> list[str]:
    if cell_len(text) <= width:
        return [text]
    return [line.plain.rstrip() for line in Text(text).wrap(console, width, overflow="fold")]


def as_text(view: RenderableType) -> str:
    """A view as a string without colour."""
    output = io.StringIO()
    Console(file=output, width=TEXT_WIDTH, force_jupyter=False, color_system=None).print(
        view, crop=False
    )
    return "\n".join(line.rstrip() for line in output.getvalue().splitlines())
