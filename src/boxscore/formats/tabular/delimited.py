"""CSV and TSV, as programs write them and as spreadsheets save them."""

import csv
import io
import re
from collections.abc import Iterator, Sequence
from functools import cache
from itertools import islice
from typing import Any, NamedTuple

import numpy as np

from boxscore.formats.common.places import Places
from boxscore.formats.common.regular import Dialect, is_for_arrow, parse_columns
from boxscore.formats.common.source import HEAD_BYTES, Source, decode, head_text
from boxscore.formats.tabular.naming import COORDINATES, field_of, plain_name
from boxscore.formats.tabular.sheet import GROUPED, Column, Sheet
from boxscore.support.errors import InputError, show
from boxscore.tables import Origin

SUFFIXES = {".csv", ".tsv"}
DELIMITERS = ",;\t|"
MOST_TITLE_LINES = 30
MOST_BYTES = 1 << 32  # Open Images' training boxes take half of this.
LEAST_REGULAR_ROWS = 100  # Fewer are read sooner by Python.
NUMERIC_FIELDS = {*COORDINATES, "score"}
NUMBER = re.compile(r"\d+(?:\.\d+)?")
DECIMAL = re.compile(r"[-+]?\d*([.,])\d+(e[-+]?\d+)?", re.I)


class Header(NamedTuple):
    """The column names, and how many lines come before the first row."""

    names: list[str]
    delimiter: str
    lines: int


def recognises(source: Source) -> bool:
    """A file that is named like a table, or that has a header of usual names."""
    head = head_text(source.head)
    if source.is_folder or head.lstrip().startswith(("[", "{", "<")):
        return False
    named = SUFFIXES.intersection(map(str.lower, source.path.suffixes[-2:]))
    return bool(named or _find_header(head, {}, least_known=2))


def read_sheet(source: Source, mapped: dict[str, str]) -> Sheet:
    """Titles above the header, notes, empty rows and repeats of the header are skipped."""
    head = head_text(source.head)
    by_number = mapped and all(column.isdecimal() for column in mapped.values())
    header = _find_header(head, mapped, least_known=3 if by_number else 1)
    header = header or _numbered_header(head, bool(by_number), source.name)
    field_by_name = {plain_name(column): field for field, column in mapped.items()}
    fields = [field_by_name.get(plain_name(name)) or field_of(name) for name in header.names]
    numeric = [field in NUMERIC_FIELDS for field in fields]
    mark = _decimal_mark(head, header, numeric)
    data = source.read(MOST_BYTES)
    kinds = [(float if field in NUMERIC_FIELDS else str) if field else None for field in fields]
    sheet = _read_regular(data, header, kinds, mark, source.name)
    return sheet or _read_any(decode(data, source.name), header, mark, source.name)


def _reader(text: str, delimiter: str, skipped_lines: int, strict: bool = False) -> Any:
    lines = islice(io.StringIO(text, newline=""), skipped_lines, None)
    return csv.reader(lines, delimiter=delimiter, skipinitialspace=True, strict=strict)


def _head_rows(head: str, delimiter: str, skipped: int = 0) -> Iterator[tuple[int, list[str]]]:
    reader = _reader(head.replace("\0", ""), delimiter, skipped)
    return ((reader.line_num, row) for row in reader)


def _find_header(head: str, mapped: dict[str, str], least_known: int) -> Header | None:
    """The line and the delimiter that give the most known names."""
    chosen = {plain_name(column) for column in mapped.values() if not column.isdecimal()}
    best, most = None, least_known - 1
    for delimiter in DELIMITERS:
        for line, row in islice(_head_rows(head, delimiter), MOST_TITLE_LINES + 1):
            known = len({name for name in map(plain_name, row) if name in chosen or field_of(name)})
            if known > most:
                best, most = Header([name.strip() for name in row], delimiter, line), known
    return best


def _numbered_header(head: str, by_number: bool, name: str) -> Header:
    """Without a header, columns go by their numbers, from 1."""
    first = next((line for line in head.splitlines() if line.strip()), None)
    if first is None:
        raise InputError(f"{name} is empty. A table needs at least its header.")
    if not by_number:
        raise InputError(
            f"{name} has no header of known column names; it begins {show(first)}. Say what the "
            "columns hold, by name or by number, as in "
            "--columns image=1,xmin=2,ymin=3,xmax=4,ymax=5,class=6."
        )
    rows = {delimiter: next(_head_rows(first, delimiter))[1] for delimiter in DELIMITERS}
    delimiter = max(rows, key=lambda delimiter: len(rows[delimiter]))
    return Header([str(number + 1) for number in range(len(rows[delimiter]))], delimiter, 0)


def _decimal_mark(head: str, header: Header, numeric: list[bool]) -> str:
    """The mark of the first number that cannot be read as thousands, else the usual one."""
    marks = set()
    for _, row in _head_rows(head[: HEAD_BYTES // 4], header.delimiter, header.lines):
        for cell, is_numeric in zip(row, numeric, strict=False):
            if is_numeric and (number := DECIMAL.fullmatch(cell.strip())):
                if not GROUPED[number[1]].fullmatch(number[0]):
                    return number[1]
                marks.add(number[1])
    return "," if header.delimiter == ";" and marks != {"."} else "."


def _read_regular(
    data: bytes, header: Header, kinds: Sequence[type | None], mark: str, name: str
) -> Sheet | None:
    """The fast way, for a file with one row on every line. None for any other."""
    rows = data.count(b"\n") + (not data.endswith(b"\n")) - header.lines
    padded_quotes = f'{header.delimiter} "'.encode() in data[:HEAD_BYTES]
    ends_in_quotes = data.count(b'"', data.rfind(b"\n", 0, -1) + 1) % 2
    if rows < LEAST_REGULAR_ROWS or padded_quotes or ends_in_quotes or b"\0" in data[:HEAD_BYTES]:
        return None
    dialect, use_arrow = Dialect(header.delimiter, mark, header.lines), is_for_arrow(len(data))
    # A repeated header shows only in a column of numbers.
    columns = parse_columns(data, kinds, dialect, use_arrow) if float in kinds else None
    if columns is None or len(columns[kinds.index(float)]) != rows:
        return None

    @cache
    def fetch(position: int) -> Column:
        alone = [str if own == position else None for own in range(len(kinds))]
        found = columns if kinds[position] else parse_columns(data, alone, dialect, use_arrow)
        if found is None:
            raise InputError(f"{name} is not UTF-8. Save it as UTF-8.")
        column: Column = found[position]
        return column

    places = Places([name], [rows], "line", range(header.lines + 1, header.lines + rows + 1))
    return Sheet(header.names, fetch, Origin(name, places), mark)


def _read_any(text: str, header: Header, mark: str, name: str) -> Sheet:
    width, cells, lines = len(header.names), [], []
    csv.field_size_limit(max(csv.field_size_limit(), min(len(text), 2**31 - 1)))  # For masks.
    # Unless it is strict, a quote that is never closed takes in the rows after it.
    text = re.sub(rf'" +(?=[{header.delimiter}\r\n]|$)', '"', text)
    reader = _reader(text, header.delimiter, header.lines, strict=True)
    cells_in_last = width
    try:
        for row in reader:
            cells_in_last = len(row) if any(row) else width
            if row == header.names or not "".join(row).strip():
                continue
            if len(row) == 1 < width - 1:  # A note, unless it is a box with other delimiters.
                if len(NUMBER.findall(row[0])) < 4:
                    continue
                raise csv.Error(f"found 1 cell under {width} column names")
            lines.append(header.lines + reader.line_num)
            if len(row) != width:
                if "".join(row[width:]).strip():
                    raise csv.Error(f"found {len(row)} cells under {width} column names")
                row = (row + [""] * width)[:width]
            cells += row
    except csv.Error as error:
        raise InputError(
            f"{name}, line {header.lines + reader.line_num}: {error}. "
            f"Separate cells with {show(header.delimiter)}, quote any that contains it, "
            "and close every quote."
        ) from None

    # A note or a short row may be meant, but not where the file stops in the middle of one.
    if cells_in_last < width and not text.endswith(("\n", "\r")):
        raise InputError(
            f"{name}, line {header.lines + reader.line_num}: the file stops after {cells_in_last} "
            f"of {width} cells. Was it fully written? If so, end it with a line break."
        )

    @cache
    def fetch(position: int) -> Column:
        return cells[position::width]

    places = Places([name], [len(lines)], "line", np.array(lines))
    return Sheet(header.names, fetch, Origin(name, places), mark)
