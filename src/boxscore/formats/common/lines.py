"""Text files whose every line is a word followed by numbers, read in bulk into columns."""

import io
import re
from codecs import BOM_UTF8
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from itertools import accumulate, chain
from typing import NamedTuple

import numpy as np

from boxscore.formats.common.folder import Batch, heads, read_batches
from boxscore.formats.common.memo import remembered
from boxscore.formats.common.places import Places
from boxscore.formats.common.regular import (
    Dialect,
    is_for_arrow,
    parse_columns,
    parse_ragged,
)
from boxscore.formats.common.source import Source, decode, head_text
from boxscore.support.arrays import Array, Floats, Indices
from boxscore.support.errors import InputError, show
from boxscore.support.threads import parallel_map, stop_if_abandoned
from boxscore.tables import Encoded, Origin
from boxscore.tables.ids import factorised

NUMBER = re.compile(r"[-+]?(\d+(\.\d*)?|\.\d+)(e[-+]?\d+)?|[-+]?(nan|inf)", re.I | re.ASCII)
DECIMAL_COMMA = re.compile(r"\s[-+]?\d+,\d+(e[-+]?\d+)?(\s|$)", re.I)
DECIMAL = re.compile(r'(?<![^\s;"])[-+]?(\d+)([.,])(\d+)(?![^\s;"])')
GROUPING_SPACE = re.compile(r"(?<=\d)[\xa0\u202f](?=\d{3}\b)")
SAMPLE_LINES = 20
# Enough to make a library call's overhead vanish, and little enough to stay in the CPU's cache.
BATCH_BYTES = 1 << 19
# What `split_fields` treats specially.
LOOSE_MARKS = (b'"', b"#", b",", b";", b"\0")

# Each row's word, all the numbers, and how many of those each row has.
type _Columns = tuple[Encoded, Floats, Array]


class Grammar(NamedTuple):
    """What a format's lines hold.

    Attributes:
        expected: A line's fields, for messages.
        width: How many numbers end each line, so that the word before them may have spaces.
            None where that varies.
        arrange: Brings the fields of a format with another order into this one. It gives None
            for a line that is no record.
        usual: For such a format, how many numbers its usual line has before and after the word.
            `arrange` fills up with zeros.
        header: Matches the lines that may start a file.
    """

    expected: str
    width: int | None
    arrange: Callable[[list[str]], list[str] | None] | None = None
    usual: tuple[int, int] | None = None
    header: re.Pattern[bytes] | None = None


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
    """Per file, how many records it has. Then each record's line, word and numbers."""

    records: Array
    lines: Array
    words: Encoded
    numbers: Floats
    counts: Array


@remembered
def read_lines(source: Source, paths: Sequence[str], grammar: Grammar) -> Lines:
    """Read files that were found through `source`."""

    def parse(batch: Batch) -> _Parsed:
        likely_total = sum(map(len, batch.contents)) * len(paths) // (len(batch.paths) or 1)
        parsed = _parse_at_once(batch, grammar, is_for_arrow(likely_total))
        return parsed or _parse_by_line(batch, grammar)

    batches = parallel_map(parse, read_batches(source, paths, BATCH_BYTES))
    records, lines, words, numbers, counts = zip(*batches, strict=True)
    per_file = np.concatenate(records)
    new_codes, distinct = factorised([word for part in words for word in part.values])
    firsts = accumulate((len(part.values) for part in words), initial=0)
    codes = [new_codes[first:][part.codes] for part, first in zip(words, firsts, strict=False)]
    return Lines(
        np.repeat(np.arange(len(paths), dtype=np.int32), per_file),
        Encoded(np.concatenate(codes), distinct),
        np.concatenate(numbers),
        np.concatenate(counts),
        Origin(source.name, Places(paths, per_file, "line", np.concatenate(lines))),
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
    above = np.zeros(len(contents), np.int32)
    for file, match in enumerate(map(grammar.header.match, contents) if grammar.header else ()):
        if match:
            above[file], contents[file] = match[0].count(b"\n"), contents[file][match.end() :]
    text = b"\n".join(filter(None, contents))
    if not text or any(mark in text for mark in LOOSE_MARKS):
        return None
    records = np.array([data.count(b"\n") + bool(data) for data in contents])
    starts = np.cumsum(records) - records
    lines = (np.arange(records.sum()) + np.repeat(above + 1 - starts, records)).astype(np.int32)
    found = _same_width(text, grammar, use_arrow) if grammar.width or use_arrow else None
    if found is None and not grammar.width:
        found = _any_width(text, use_arrow) or _same_width(text, grammar, use_arrow=False)
    return _Parsed(records, lines, *found) if found and len(found[2]) == len(lines) else None


def _same_width(text: bytes, grammar: Grammar, use_arrow: bool) -> _Columns | None:
    width = grammar.width or len(io.BytesIO(text).readline().split()) - 1
    before, after = grammar.usual or (0, width)
    kinds = [*[float] * before, str, *[float] * after]
    if width < 1 or not (columns := parse_columns(text, kinds, Dialect(), use_arrow)):
        return None
    words = columns.pop(before)
    columns += [np.zeros(len(words.codes))] * (width - len(columns))
    return words, np.column_stack(columns).ravel(), np.full(len(words.codes), width, np.int32)


def _any_width(text: bytes, use_arrow: bool) -> _Columns | None:
    if not (ragged := parse_ragged(text, use_arrow)) or ragged[1].min() < 2:
        return None
    numbers, counts = ragged
    firsts = np.cumsum(counts) - counts
    distinct, codes = np.unique(numbers[firsts], return_inverse=True)
    if not np.isfinite(distinct).all():  # "Nan" and "Infinity" are names.
        return None
    words = Encoded(codes.astype(np.int32), [str(n).removesuffix(".0") for n in distinct.tolist()])
    return words, np.delete(numbers, firsts), counts - 1


def _parse_by_line(batch: Batch, grammar: Grammar) -> _Parsed:
    """Blank lines, titles, other separators, spaces in names, and mistakes."""
    records, lines, words, rows = [], [], [], []
    for path, data in zip(*batch, strict=True):
        records.append(0)
        for number, word, values in _records(path, decode(data, path), grammar):
            records[-1] += 1
            lines.append(number)
            words.append(word)
            rows.append(values)
    return _Parsed(
        np.array(records, np.intp),
        np.array(lines, np.int32),
        factorised(words),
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
        stop_if_abandoned()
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
