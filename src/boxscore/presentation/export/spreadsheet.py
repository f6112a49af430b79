"""Writes CSV in which a user's text stays text, even in a spreadsheet."""

import re
from collections.abc import Iterable, Mapping
from pathlib import Path

import msgspec
import numpy as np

from boxscore.support.arrays import Array
from boxscore.support.threads import row_tasks

# Text that a spreadsheet would run, even in quotes.
FORMULA = re.compile(r"\s*[=+\-@＝＋－＠]|[\t\r\n]")
# Names that it would turn into a number or a date, and show differently: 007, 1e5, 3-4, 50%.
REWRITTEN = re.compile(r"(?!(0|[1-9]\d{0,10})\Z)[.(]?\d[\d\s.,:/%)eE+\-]*\Z")


def write_csv(columns: Mapping[str, Array], path: Path) -> None:
    """Numbers keep their full precision, and NaN and None are empty cells."""
    texts = (set(column.tolist()) for column in columns.values() if column.dtype == object)
    # Excel reads UTF-8 only after a byte-order mark, which other readers can trip on.
    plain = all(str(text).isascii() for own in texts for text in own)
    with path.open("w", encoding="ascii" if plain else "utf-8-sig", newline="") as file:
        file.write(",".join(columns) + "\n")
        for rows in row_tasks(max(map(len, columns.values()))):
            cells = (_cells(name, column[rows]) for name, column in columns.items())
            file.write("\n".join(map(",".join, zip(*cells, strict=True))) + "\n")


def _cells(name: str, column: Array) -> Iterable[str]:
    values = column.tolist()
    if column.dtype == object:
        quoted = {text: _quoted(text, is_class=name.endswith("class")) for text in set(values)}
        return map(quoted.__getitem__, values)
    if column.dtype == np.bool_ or np.isinf(column).any():
        return (repr(value) if value == value else "" for value in values)
    # It writes the shortest exact digits as `repr` does, many times faster, and NaN as null.
    return msgspec.json.encode(values)[1:-1].decode().replace("null", "").split(",")


def _quoted(text: str | None, is_class: bool) -> str:
    """A cell that stays text in a spreadsheet."""
    if text is None:
        return ""
    if FORMULA.match(text) or (is_class and REWRITTEN.match(text)):
        text = "'" + text
    return '"' + text.replace('"', '""') + '"'
