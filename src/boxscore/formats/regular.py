"""Parses text as programs write it: every line a word and the same count of numbers."""

from __future__ import annotations

import io
from importlib.util import find_spec
from typing import NamedTuple

import numpy as np

from boxscore.support.arrays import Floats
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
    """None if the text is not regular. Blank lines are skipped."""
    try:
        return (use_arrow and _by_arrow(text, width)) or _by_numpy(text, width)
    except ValueError:
        return None


def _by_numpy(text: bytes, width: int) -> Regular:
    columns = [("word", object), ("numbers", np.float64, (width,))]
    table = np.loadtxt(io.BytesIO(text), columns, comments=None, encoding="utf-8", ndmin=1)
    words = Encoded(*encode(table["word"].tolist(), "word", Origin("text")))
    return Regular(words, table["numbers"])


def _by_arrow(text: bytes, width: int) -> Regular | None:
    """None unless single spaces part the fields, which is all that PyArrow's reader knows."""
    import pyarrow as pa
    from pyarrow import csv

    types = {"word": pa.dictionary(pa.int32(), pa.string())}
    types |= {str(column): pa.float64() for column in range(width)}
    try:
        table = csv.read_csv(
            pa.BufferReader(text),
            csv.ReadOptions(use_threads=False, column_names=list(types)),
            csv.ParseOptions(delimiter=" ", quote_char=False),
            csv.ConvertOptions(column_types=types, null_values=[]),
        )
    except pa.ArrowInvalid:
        return None
    first, *rest = (column.combine_chunks() for column in table.columns)
    words = first.dictionary.to_pylist()
    if any(word.split() != [word] for word in words):
        return None
    # `to_numpy` would import pandas.
    numbers = np.column_stack([np.from_dlpack(column) for column in rest])
    return Regular(Encoded(np.from_dlpack(first.indices), words), numbers)
