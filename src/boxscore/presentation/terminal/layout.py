"""The parts that a view is made of, and how they are fitted to a width.

Rich is slow to import, and its tables take about a millisecond a row, which is longer than scoring
takes. So it only measures and wraps the text that is not ASCII.
"""

import textwrap
from collections.abc import Callable, Iterable, Iterator, Sequence
from itertools import zip_longest
from typing import Literal, NamedTuple

from boxscore.presentation.common.wording import printable

TEXT_WIDTH = 80
COLUMN_GAP = "  "
NARROWEST_WORDS = 10

type Style = Literal["plain", "strong", "faint", "notice", "good", "bad"]
type Paint = Callable[[str, Style], str]


class Paragraph(NamedTuple):
    """Text that wraps. If it has a label to start with, only the label takes the style."""

    text: str
    style: Style = "plain"
    label: str = ""


class Grid(NamedTuple):
    """A table. The first `word_columns` wrap, and the rest hold figures, which are never cut."""

    headings: Sequence[str]
    rows: Sequence[Sequence[object]]
    word_columns: int = 1


type View = list[Paragraph | Grid]
BLANK = Paragraph("")


def note(message: str, label: str = "Note") -> View:
    """Something that the reader should not overlook."""
    return [Paragraph(message, "notice", f"{label}: ")]


def section(title: str, *parts: str | Grid) -> View:
    """A title, then remarks and tables."""
    body = (Paragraph(part, "faint") if isinstance(part, str) else part for part in parts)
    return [Paragraph(title, "strong"), *body]


def spaced(*views: View) -> View:
    """The views that are not empty, with a blank line between them."""
    return [part for view in views if view for part in (BLANK, *view)][1:]


def render(
    view: View, width: int = TEXT_WIDTH, paint: Paint = lambda text, _: text, rule: str = "─"
) -> str:
    """A view as text. `paint` gives a style its look, and `rule` underlines headings."""
    lines: list[str] = []
    for part in view:
        if isinstance(part, Grid):
            headings, *rows = _grid_rows(part, width)
            lines += paint(headings, "strong"), rule * _width(headings), *map(str.rstrip, rows)
        else:
            text = "\n".join(_wrapped(printable(part.label + part.text), width))
            styled = len(printable(part.label).rstrip() or text)
            lines.append(paint(text[:styled], part.style) + text[styled:])
    return "\n".join(lines)


def _grid_rows(grid: Grid, width: int) -> Iterator[str]:
    """The headings, then the rows, some of which may take several lines."""
    cells = zip(grid.headings, *grid.rows, strict=True)
    columns = [list(map(printable, column)) for column in cells]
    words, figures = columns[: grid.word_columns], columns[grid.word_columns :]
    figures = [_padded(column, _widest(column), str.rjust) for column in figures]
    room = width - sum(len(column[0]) for column in figures) - len(COLUMN_GAP) * (len(columns) - 1)
    widths = _shared_out(room, list(map(_widest, words)))
    words = [_padded(column, own, str.ljust) for column, own in zip(words, widths, strict=True)]
    line_width = width - room + sum(widths)
    for row in zip(*words, *figures, strict=True):
        line = COLUMN_GAP.join(row)
        yield line if _width(line) <= line_width else _wrapped_row(row, widths)


def _shared_out(room: int, wanted: Sequence[int]) -> list[int]:
    """Widths for columns of words. The widest give way first."""
    most = max(room, NARROWEST_WORDS)
    while most > NARROWEST_WORDS and sum(min(own, most) for own in wanted) > room:
        most -= 1
    return [min(own, most) for own in wanted]


def _wrapped_row(row: Sequence[str], widths: Sequence[int]) -> str:
    columns = (
        _padded(_wrapped(cell.rstrip(), width), width, str.ljust)
        for cell, width in zip(row, widths, strict=False)
    )
    first, *more = (
        [cell or " " * width for cell, width in zip(line, widths, strict=True)]
        for line in zip_longest(*columns)
    )
    lines = [*first, *row[len(widths) :]], *more
    return "\n".join(COLUMN_GAP.join(line).rstrip() for line in lines)


def _padded(cells: Iterable[str], width: int, justify: Callable[[str, int], str]) -> list[str]:
    return [justify(c, width if c.isascii() else width + len(c) - _width(c)) for c in cells]


def _widest(cells: Sequence[str]) -> int:
    return max(map(len if "".join(cells).isascii() else _width, cells))


def _width(text: str) -> int:
    """In a terminal's cells, of which a Chinese character takes two."""
    if text.isascii():
        return len(text)
    from rich.cells import cell_len

    return cell_len(text)


def _wrapped(text: str, width: int) -> list[str]:
    if _width(text) <= width:
        return [text]
    if text.isascii():
        return textwrap.wrap(text, width, break_on_hyphens=False)
    from rich.console import Console
    from rich.text import Text

    return [line.plain.rstrip() for line in Text(text).wrap(Console(), width, overflow="fold")]
