"""Parses text as programs write it, in one library call. Anything else gives None."""

import io
from collections.abc import Callable, Sequence
from functools import cache
from importlib.util import find_spec
from typing import Any, NamedTuple

import numpy as np

from boxscore.support.arrays import Array, Floats
from boxscore.support.threads import thread_count
from boxscore.tables import Encoded
from boxscore.tables.ids import factorised

# PyArrow is five times faster than NumPy, and uses threads. Below this, importing it costs more.
ARROW_BYTES = 1 << 21
TO_COMMAS = bytes.maketrans(b" \n", b",,")
TO_LINES = bytes.maketrans(b" ", b"\n")
NUMPY_TYPES: dict[type | None, Any] = {float: np.float64, str: object, None: "U1"}


class Dialect(NamedTuple):
    """How fields are written. Without a delimiter, they lie between spaces and have no quotes."""

    delimiter: str | None = None
    decimal_mark: str = "."
    skipped_lines: int = 0


def is_for_arrow(total_bytes: int) -> bool:
    """Whether so much text should go to PyArrow, which is an extra. Both give the same bits."""
    return total_bytes >= ARROW_BYTES and find_spec("pyarrow") is not None


def parse_columns(
    text: bytes, kinds: Sequence[type | None], dialect: Dialect, use_arrow: bool
) -> list[Any] | None:
    """Each column as its kind: `float`, `str` as an `Encoded`, or None where it is not wanted.

    Blank lines are skipped.
    """
    for parse in (_by_arrow, _by_numpy) if use_arrow else (_by_numpy,):
        try:
            return parse(text, kinds, dialect)
        except ValueError:
            continue
    return None


def parse_ragged(text: bytes, use_arrow: bool) -> tuple[Floats, Array] | None:
    """Lines of any count of numbers between single spaces: the numbers, and each line's count."""
    text = text.replace(b"\r\n", b"\n") if b"\r" in text else text
    codes = np.frombuffer(text + b"\n", np.uint8)
    ends = codes[codes <= ord(" ")]  # The byte after each number.
    if not ((ends == ord(" ")) | (ends == ord("\n"))).all():
        return None
    numbers: Any
    if use_arrow:  # As one long column, which is read without the GIL.
        (numbers,) = parse_columns(text.translate(TO_LINES), [float], Dialect(), True) or [None]
    else:
        numbers = parse_list(text.translate(TO_COMMAS))
    if numbers is None or len(numbers) != len(ends):
        return None
    counts = np.diff(np.flatnonzero(ends == ord("\n")), prepend=-1)
    return numbers if use_arrow else np.fromiter(numbers, np.float64, len(numbers)), counts


def parse_list(text: bytes) -> list[float] | None:
    """Numbers between commas. msgspec reads them several times faster than NumPy or `float`."""
    import msgspec

    try:
        return _list_decoder()(b"[%b]" % text)
    except msgspec.DecodeError:
        return None


@cache
def _list_decoder() -> Callable[[bytes], list[float]]:
    import msgspec

    return msgspec.json.Decoder(list[float]).decode


def _by_numpy(text: bytes, kinds: Sequence[type | None], dialect: Dialect) -> list[Any]:
    if dialect.decimal_mark != ".":
        raise ValueError("NumPy reads only decimal points")
    table = np.loadtxt(
        io.TextIOWrapper(io.BytesIO(text), "utf-8-sig", newline="\n"),
        [("", NUMPY_TYPES[kind]) for kind in kinds],
        comments=None,
        delimiter=dialect.delimiter,
        quotechar=dialect.delimiter and '"',
        skiprows=dialect.skipped_lines,
        ndmin=1,
    )
    columns = zip(kinds, (table[name] for name in table.dtype.names or ()), strict=True)
    return [factorised(own.tolist()) if kind is str else kind and own for kind, own in columns]


def _by_arrow(text: bytes, kinds: Sequence[type | None], dialect: Dialect) -> list[Any]:
    import pyarrow as pa
    from pyarrow import csv

    names, words = list(map(str, range(len(kinds)))), pa.dictionary(pa.int32(), pa.string())
    types = {
        str(at): words if kind is str else pa.float64() for at, kind in enumerate(kinds) if kind
    }
    table = csv.read_csv(
        pa.BufferReader(text),
        csv.ReadOptions(
            use_threads=thread_count() > 1, skip_rows=dialect.skipped_lines, column_names=names
        ),
        csv.ParseOptions(
            delimiter=dialect.delimiter or " ", quote_char='"' if dialect.delimiter else False
        ),
        csv.ConvertOptions(
            column_types=types,
            include_columns=list(types),
            decimal_point=dialect.decimal_mark,
            null_values=None if dialect.delimiter else [],
        ),
    )
    columns = {name: _from_arrow(table[name].combine_chunks()) for name in types}
    for column in columns.values():
        is_word = isinstance(column, Encoded) and not dialect.delimiter
        if is_word and any(word.split() != [word] for word in column.values):
            raise ValueError("PyArrow parts fields only at single spaces")
    return list(map(columns.get, names))


def _from_arrow(column: Any) -> Any:
    if hasattr(column, "dictionary"):
        return Encoded(_from_arrow(column.indices), column.dictionary.to_pylist())
    # `to_numpy` imports pandas, which takes longer than reading most files.
    return (
        np.from_dlpack(column) if len(column) and not column.null_count else column.to_numpy(False)
    )
