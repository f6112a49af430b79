"""Text files whose every line is a word followed by numbers, read in bulk into columns."""

from __future__ import annotations

import io
import re
from bisect import bisect_right
from codecs import BOM_UTF8
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from itertools import accumulate, chain
from typing import NamedTuple

import numpy as np

from boxscore.formats.folder import Batch, heads, read_batches
from boxscore.formats.regular import is_for_arrow, parse_ragged, parse_regular
from boxscore.formats.source import Source, decode, head_text
from boxscore.support.arrays import Array, Floats, Indices
from boxscore.support.errors import InputError, show
from boxscore.support.threads import parallel_map
from boxscore.tables import Encoded, Origin
from boxscore.tables.ids import encode

NUMBER = re.compile(r"[-+]?(\d+(\.\d*)?|\.\d+)(e[-+]?\d+)?|[-+]?(nan|inf)", re.I | re.ASCII)
DECIMAL_COMMA = re.compile(r"\s[-+]?\d+,\d+(e[-+]?\d+)?(\s|$)", re.I)
DECIMAL = re.compile(r'(?<![^\s;"])[-+]?(\d+)([.,])(\d+)(?![^\s;"])')
GROUPING_SPACE = re.compile(r"(?<=\d)[\xa0\u202f](?=\d{3}\b)")
SAMPLE_LINES = 20
# Enough to make a library call's overhead vanish, and little enough to stay in the CPU's cache.
BATCH_BYTES = 1 << 19
# What `split_fields` treats specially.
LOOSE_MARKS = (b'"', b"#", b",", b";", b"\0")


class Grammar(NamedTuple):
    """What a format's lines hold.

    Attributes:
        expected: A line's fields, for messages.
        width: How many numbers end each line, so that the word before them may have spaces.
            None where that varies.
        arrange: Brings the fields of a format with another order into this one. It gives None
            for a line that is no record.
    """

    expected: str
    width: int | None
    arrange: Callable[[list[str]], list[str] | None] | None = None


@dataclass(frozen=True)
class Places:
    """Tells the file and line of a row. File `f` has the rows from `starts[f]`, on `lines[f]`."""

    paths: Sequence[str]
    starts: Sequence[int]
    lines: Sequence[Sequence[int]]
    unit: str = "line"

    def __call__(self, row: int) -> str:
        file = bisect_right(self.starts, row) - 1
        return f"{self.paths[file]}, {self.unit} {self.lines[file][row - self.starts[file]]}"


@dataclass(frozen=True, eq=False)
class Lines:
    """One row per record.

    Attributes:
        file: Each row's position in the paths that were read.
        words: Each row's first field.
        numbers: All the other fields, row after row.
        counts: How many of those each row has.
    """

    file: Indices
    words: Encoded
    numbers: Floats
    counts: Array
    origin: Origin

    def __len__(self) -> int:
        return len(self.file)


class _Parsed(NamedTuple):
    lines: Sequence[Sequence[int]]
    words: Encoded
    numbers: Floats
    counts: Array


def read_lines(source: Source, paths: Sequence[str], grammar: Grammar) -> Lines:
    """Read files that were found through `source`."""
    texts = read_batches(source, paths, BATCH_BYTES)
    use_arrow = is_for_arrow(sum(len(data) for batch in texts for data in batch.contents))
    batches = parallel_map(
        lambda batch: _parse_at_once(batch, grammar, use_arrow) or _parse_by_line(batch, grammar),
        texts,
    )
    del texts
    lines = [numbers for batch in batches for numbers in batch.lines]
    sizes = list(map(len, lines))
    origin = Origin(source.name, Places(paths, [0, *accumulate(sizes)], lines))
    code_of: dict[str, int] = {}
    codes = []
    for own_codes, words in (batch.words for batch in batches):
        new_code = [code_of.setdefault(str(word), len(code_of)) for word in words]
        codes.append(np.array(new_code, np.int32)[own_codes])
    return Lines(
        np.repeat(np.arange(len(paths), dtype=np.int32), sizes),
        Encoded(np.concatenate(codes), list(code_of)),
        np.concatenate([batch.numbers.ravel() for batch in batches]),
        np.concatenate([batch.counts for batch in batches]),
        origin,
    )


def sample_fields(source: Source, paths: Sequence[str]) -> list[list[str]]:
    """The fields of a few lines that have enough numbers for a box, to recognise a format by."""
    sample = []
    for head in heads(source, paths):
        lines = head_text(head).splitlines()[:SAMPLE_LINES]
        sample += [fields for fields in map(split_fields, lines) if _is_record(fields)]
    return sample


def is_number(field: str) -> bool:
    """Whether a field is written as a number."""
    return NUMBER.fullmatch(field) is not None


def split_fields(line: str) -> list[str]:
    """A line's fields, between spaces, tabs, commas or semicolons. Comments have none."""
    if line.startswith("# "):
        return []
    if '"' in line:
        line = line.replace('"', "")
    if not line.isascii():
        line = GROUPING_SPACE.sub("", line)
    if ";" in line:
        line = line.replace(",", ".").replace(";", " ")
    elif "," in line:
        if DECIMAL_COMMA.search(line) and len(line.split()) > 4:
            line = re.sub(r"(?<=\d),(?=\d)", ".", line)
        else:
            line = re.sub(r",(?=\s*([-+.\d,]|$))|(?<=\d),", " ", line)  # A name keeps its commas.
    return line.split()


def _is_record(fields: list[str]) -> bool:
    return _numbers_in(fields) >= max(4, len(fields) / 3)  # A README has more words.


def _numbers_in(fields: list[str]) -> int:
    return sum(map(is_number, fields))


def _parse_at_once(batch: Batch, grammar: Grammar, use_arrow: bool) -> _Parsed | None:
    """Records with nothing between them, as programs write them. None for anything else."""
    contents = [data.removeprefix(BOM_UTF8).rstrip() for data in batch.contents]
    text = b"\n".join(filter(None, contents))
    width = grammar.width or len(io.BytesIO(text).readline().split()) - 1
    if grammar.arrange or not text or width < 1 or any(mark in text for mark in LOOSE_MARKS):
        return None
    breaks = np.flatnonzero(np.frombuffer(text + b"\n", np.uint8) == ord("\n"))
    ends = np.cumsum([len(data) + bool(data) for data in contents])
    lines = [range(1, 1 + count) for count in np.diff(np.searchsorted(breaks, ends), prepend=0)]
    if regular := parse_regular(text, width, use_arrow):
        counts = np.full(len(regular.numbers), width, np.int32)
        return _Parsed(lines, *regular, counts) if len(counts) == len(breaks) else None
    if grammar.width or not (ragged := parse_ragged(text, use_arrow)) or ragged[1].min() < 2:
        return None
    numbers, counts = ragged
    firsts = np.cumsum(counts) - counts
    distinct, codes = np.unique(numbers[firsts], return_inverse=True)
    words = Encoded(codes.astype(np.int32), [f"{number:.17g}" for number in distinct])
    return _Parsed(lines, words, np.delete(numbers, firsts), counts - 1)


def _parse_by_line(batch: Batch, grammar: Grammar) -> _Parsed:
    """Blank lines, titles, other separators, spaces in names, and mistakes."""
    lines: list[list[int]] = []
    words, rows = [], []
    for path, data in zip(*batch, strict=True):
        lines.append([])
        for number, word, values in _records(path, decode(data, path), grammar):
            lines[-1].append(number)
            words.append(word)
            rows.append(values)
    return _Parsed(
        lines,
        Encoded(*encode(words, "word", Origin(""))),
        np.fromiter(chain.from_iterable(rows), np.float64),
        np.fromiter(map(len, rows), np.int32),
    )


def _records(path: str, text: str, grammar: Grammar) -> Iterator[tuple[int, str, list[float]]]:
    """Each record's line number, word and numbers. Titles above the first record are skipped."""
    title: InputError | None = None
    started = False
    if "," in text:
        _check_decimal_mark(path, text)
    for number, line in enumerate(text.splitlines(), 1):
        fields: list[str] | None = split_fields(line)
        if fields and grammar.arrange:
            fields = grammar.arrange(fields)
        if not fields:
            continue
        first = max(len(fields) - grammar.width, 1) if grammar.width else 1
        try:
            values = list(map(float, fields[first:]))
        except ValueError:
            values = []
        if len(values) >= (grammar.width or 1):
            started, title = True, None
            yield number, " ".join(fields[:first]), values
            continue
        found = f"expected {grammar.expected}, but found {show(line.strip())}."
        title = title or InputError(f"{path}, line {number}: {found} Correct or remove it.")
        if started or _numbers_in(fields):
            break
    if title:
        raise title


def _check_decimal_mark(path: str, text: str) -> None:
    """Beside decimal commas, 1,200 or 1.200 is a decimal only if other numbers have that mark."""
    numbers = list(DECIMAL.finditer(text))
    if all(number[2] == "." for number in numbers):
        return
    sure = {n[2] for n in numbers if len(n[3]) != 3 or len(n[1]) > 3 or n[1].startswith("0")}
    if doubtful := next((number for number in numbers if number[2] not in sure), None):
        line = text.count("\n", 0, doubtful.start()) + 1
        raise InputError(
            f"{path}, line {line}: in {doubtful[0]}, the mark may be for thousands or decimals. "
            "Write numbers with a decimal point and no other mark."
        )
