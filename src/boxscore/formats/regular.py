"""Parses text as programs write it, in one library call. Anything else gives None."""

from __future__ import annotations

import io
from importlib.util import find_spec
from typing import Any, NamedTuple

import numpy as np

from boxscore.support.arrays import Array, Floats
from boxscore.tables import Encoded, Origin
from boxscore.tables.ids import encode

# PyArrow is several times faster than NumPy, and uses threads. Below this, importing it costs more.
ARROW_BYTES = 1 << 22


class Regular(NamedTuple):
    """Each line's word, and its numbers as [N, width]."""

    words: Encoded
    numbers: Floats


def is_for_arrow(total_bytes: int) -> bool:
    """Whether so much text should go to PyArrow, which is an extra. Both give the same bits."""
    return total_bytes >= ARROW_BYTES and find_spec("pyarrow") is not None


def parse_regular(text: bytes, width: int, use_arrow: bool) -> Regular | None:
    """Lines of a word and `width` numbers. Blank lines are skipped."""
    try:
        return (use_arrow and _by_arrow(text, width)) or _by_numpy(text, width)
    except ValueError:
        return None


def parse_ragged(text: bytes, use_arrow: bool) -> tuple[Floats, Array] | None:
    """Lines of any count of numbers between single spaces: the numbers, and each line's count."""
    text = text.replace(b"\r\n", b"\n")
    codes = np.frombuffer(text + b"\n", np.uint8)
    ends = codes[codes <= ord(" ")]  # The byte after each number.
    try:
        if use_arrow:
            numbers = np.from_dlpack(_arrow_columns(text.replace(b" ", b"\n"), 0, 1)[0])
        else:
            numbers = np.loadtxt(
                [text.replace(b"\n", b" ").decode("ascii")], comments=None, ndmin=1
            )
    except ValueError:
        return None
    counts = np.diff(np.flatnonzero(ends == ord("\n")), prepend=-1)
    return (np.asarray(numbers, np.float64), counts) if len(numbers) == len(ends) else None


def _by_numpy(text: bytes, width: int) -> Regular:
    columns = [("word", object), ("numbers", np.float64, (width,))]
    table = np.loadtxt(io.BytesIO(text), columns, comments=None, encoding="utf-8", ndmin=1)
    words = Encoded(*encode(table["word"].tolist(), "word", Origin("text")))
    return Regular(words, table["numbers"])


def _by_arrow(text: bytes, width: int) -> Regular | None:
    """None unless single spaces part the fields, which is all that PyArrow's reader knows."""
    try:
        first, *rest = _arrow_columns(text, 1, width)
    except ValueError:
        return None
    words = first.dictionary.to_pylist()
    if any(word.split() != [word] for word in words):
        return None
    codes, *columns = map(np.from_dlpack, [first.indices, *rest])  # `to_numpy` imports pandas.
    return Regular(Encoded(np.asarray(codes, np.int32), words), np.column_stack(columns))


def _arrow_columns(text: bytes, words: int, numbers: int) -> list[Any]:
    import pyarrow as pa
    from pyarrow import csv

    kinds = [pa.dictionary(pa.int32(), pa.string())] * words + [pa.float64()] * numbers
    types = {str(column): kind for column, kind in enumerate(kinds)}
    table = csv.read_csv(
        pa.BufferReader(text),
        csv.ReadOptions(use_threads=False, column_names=list(types)),
        csv.ParseOptions(delimiter=" ", quote_char=False),
        csv.ConvertOptions(column_types=types, null_values=[]),
    )
    return [column.combine_chunks() for column in table.columns]
