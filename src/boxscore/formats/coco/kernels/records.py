"""Scans a run of JSON records straight into columns."""

import cython
import numpy as np
from cython import NULL, Py_ssize_t, address, bint, cfunc, declare, double, exceptval, nogil
from cython.cimports.boxscore.formats.coco.kernels.numbers import read_number
from cython.cimports.boxscore.formats.coco.kernels.tokens import (
    Notes,
    skip_space,
    skip_string,
    skip_value,
)
from cython.cimports.boxscore.support.kernels.intrinsics import Bytes, Text
from cython.cimports.libc.math import NAN
from cython.cimports.libc.stdint import int32_t, uint64_t
from cython.cimports.libc.string import memcmp, memcpy

from boxscore.formats.coco.kernels.tokens import PADDING

MOST_FIELDS = declare(Py_ssize_t, 16)
QUICK_KEY_BYTES = declare(Py_ssize_t, 16)
UNKNOWN = declare(Py_ssize_t, -1)

# A wanted key with its closing quote, its first two words again, and where its values go.
Field = cython.struct(
    key=Text,
    head=uint64_t,
    head_mask=uint64_t,
    tail=uint64_t,
    tail_mask=uint64_t,
    length=Py_ssize_t,
    width=Py_ssize_t,
    numbers=cython.p_double,
    spans=cython.pointer[int32_t],
)


@cfunc
@nogil
@exceptval(check=False)
def _space(at: Text) -> Text:
    """Spares the call for the gaps that `json.dumps` leaves: none, or one space."""
    if at[0] > ord(" "):
        return at
    return at + 1 if at[0] == ord(" ") and at[1] > ord(" ") else skip_space(at)


@cython.final
@cython.cclass
class RecordScanner:
    """Scans `record, record, ...` up to a closing bracket, or until something does not parse.

    After `scan`, `columns` holds a row per record for each field: `width` numbers (the first is
    NaN where there is no value), or for a width of 0 the value's `(start, length)` in the text
    (a length of 0 where there is none).

    Attributes:
        count: Rows in the columns.
        consumed: Where the first unread record starts, or the position after the bracket.
        closed: Whether the bracket was reached.
        irregular: Whether a record was valid JSON of an unexpected shape. The columns are then
            incomplete, and Python must look at the records.
    """

    columns = declare(list, visibility="readonly")
    count = declare(Py_ssize_t, visibility="readonly")
    consumed = declare(Py_ssize_t, visibility="readonly")
    failed_at = declare(Py_ssize_t, visibility="readonly")
    closed = declare(bint, visibility="readonly")
    irregular = declare(bint, visibility="readonly")
    too_deep = declare(bint, visibility="readonly")
    non_ascii = declare(bint, visibility="readonly")

    keys: list  # Owns the text that the fields point to.
    fields: Field[16]
    field_count: Py_ssize_t
    required: uint64_t
    shortest_record: Py_ssize_t
    capacity: Py_ssize_t
    origin: Text
    notes: Notes
    odd_record: bint

    def __init__(self, fields) -> None:
        """`fields` have a `key` of up to 31 ASCII characters, a `width` and `required`."""
        if len(fields) > MOST_FIELDS or any(len(field.key) >= PADDING for field in fields):
            raise ValueError("too many fields, or too long a key")
        self.field_count, self.shortest_record = len(fields), len("{},")
        self.keys = [field.key.encode() + b'"' for field in fields]
        for index, field in enumerate(fields):
            key: bytes = self.keys[index]
            slot: cython.pointer[Field] = address(self.fields[index])
            slot.head, slot.tail = _words(key)
            slot.head_mask, slot.tail_mask = _words(b"\xff" * len(key))
            slot.key, slot.length, slot.width = key, len(key), field.width
            if field.required:
                self.required |= 1 << index
                self.shortest_record += len(key) + len('":0')

    def scan(self, text: Bytes, length: Py_ssize_t) -> None:
        """`text[length:]` starts with the zero padding that the token functions need."""
        self._reserve(length // self.shortest_record + 2)
        self.origin = address(text[0])
        self.notes = Notes(NULL, False, False, False)
        self.count, self.closed, self.irregular = 0, False, False
        with nogil:
            self._scan_records()
        self.failed_at = length if self.closed else self.notes.failed_at - self.origin
        self.too_deep, self.non_ascii = self.notes.too_deep, self.notes.non_ascii

    def _reserve(self, rows: Py_ssize_t) -> None:
        if rows <= self.capacity:
            return
        self.capacity, self.columns = 0, []
        numbers: double[:, ::1]
        spans: int32_t[:, ::1]
        for index in range(self.field_count):
            if self.fields[index].width:
                numbers = column = np.empty((2 * rows, self.fields[index].width))
                self.fields[index].numbers = address(numbers[0, 0])
            else:
                spans = column = np.empty((2 * rows, 2), np.int32)
                self.fields[index].spans = address(spans[0, 0])
            self.columns.append(column)
        self.capacity = 2 * rows

    @cfunc
    @nogil
    @exceptval(check=False)
    def _scan_records(self) -> cython.void:
        at: Text = self.origin
        while not self.closed:
            at = _space(at)
            self.consumed = at - self.origin
            self.odd_record = False
            at = self._read_record(at) if at[0] == ord("{") else self._skip_odd(at)
            if at == NULL:
                return
            at = _space(at)
            if at[0] != ord(",") and at[0] != ord("]"):
                self._fail(at)
                return
            self.count += not self.odd_record
            self.irregular |= self.odd_record
            self.closed = at[0] == ord("]")
            at += 1
        self.consumed = at - self.origin

    @cfunc
    @nogil
    @exceptval(check=False)
    def _read_record(self, at: Text) -> Text:
        seen: uint64_t = 0
        at = _space(at + 1)
        more: bint = at[0] != ord("}")
        while more:
            index: Py_ssize_t = self._find_field(at)
            at = self._skip_key(at) if index == UNKNOWN else at + 1 + self.fields[index].length
            if at == NULL:
                return NULL
            at = _space(at)
            if at[0] != ord(":"):
                return self._fail(at)
            at = _space(at + 1)
            if index == UNKNOWN:
                at = skip_value(at, address(self.notes))
            else:
                seen |= cython.cast(uint64_t, 1) << index
                at = self._read_field(at, index)
            if at == NULL:
                return NULL
            at = _space(at)
            more = at[0] == ord(",")
            if more:
                at = _space(at + 1)
        if at[0] != ord("}"):
            return self._fail(at)
        self._mark_absent(seen)
        return at + 1

    @cfunc
    @nogil
    @exceptval(check=False)
    def _find_field(self, at: Text) -> Py_ssize_t:
        if at[0] != ord('"'):
            return UNKNOWN
        key = declare(uint64_t[2])
        memcpy(key, at + 1, cython.sizeof(key))
        index: Py_ssize_t
        for index in range(self.field_count):
            field: cython.pointer[Field] = address(self.fields[index])
            if (
                key[0] & field.head_mask == field.head
                and key[1] & field.tail_mask == field.tail
                and (field.length <= QUICK_KEY_BYTES or not memcmp(at + 1, field.key, field.length))
            ):
                return index
        return UNKNOWN

    @cfunc
    @nogil
    @exceptval(check=False)
    def _skip_key(self, at: Text) -> Text:
        self.notes.escaped = False
        at = skip_string(at, address(self.notes))
        self.odd_record |= self.notes.escaped  # It could be a wanted key in disguise.
        return at

    @cfunc
    @nogil
    @exceptval(check=False)
    def _read_field(self, at: Text, index: Py_ssize_t) -> Text:
        field: cython.pointer[Field] = address(self.fields[index])
        end: Text
        if field.width == 0:
            end = skip_value(at, address(self.notes))
            field.spans[2 * self.count] = at - self.origin
            field.spans[2 * self.count + 1] = 0 if end == NULL else end - at
            return end
        values: cython.p_double = field.numbers + self.count * field.width
        end = read_number(at, values) if field.width == 1 else _read_list(at, values, field.width)
        if end != NULL:
            return end
        if (self.required >> index) & 1 or not _stands_for_number(at, field.width, values):
            return self._skip_odd(at)
        return skip_value(at, address(self.notes))

    @cfunc
    @nogil
    @exceptval(check=False)
    def _mark_absent(self, seen: uint64_t) -> cython.void:
        self.odd_record |= (seen & self.required) != self.required
        index: Py_ssize_t
        i: Py_ssize_t
        for index in range(self.field_count):
            if not (seen >> index) & 1:
                field: cython.pointer[Field] = address(self.fields[index])
                for i in range(field.width):
                    field.numbers[self.count * field.width + i] = NAN
                if field.width == 0:
                    field.spans[2 * self.count] = field.spans[2 * self.count + 1] = 0

    @cfunc
    @nogil
    @exceptval(check=False)
    def _skip_odd(self, at: Text) -> Text:
        self.odd_record = True
        return skip_value(at, address(self.notes))

    @cfunc
    @nogil
    @exceptval(check=False)
    def _fail(self, at: Text) -> Text:
        self.notes.failed_at = at
        return NULL


@cfunc
@nogil
@exceptval(check=False)
def _stands_for_number(at: Text, width: Py_ssize_t, value: cython.p_double) -> bint:
    """An optional number may be true, false or null, and an optional list null or empty."""
    if width == 1 and at[0] in b"tf":
        value[0] = at[0] == ord("t")
        return True
    value[0] = NAN
    is_empty: bint = at[0] == ord("[") and skip_space(at + 1)[0] == ord("]")
    return at[0] == ord("n") or (width > 1 and is_empty)


@cfunc
@nogil
@exceptval(check=False)
def _read_list(at: Text, values: cython.p_double, count: Py_ssize_t) -> Text:
    """NULL unless this is a list of exactly `count` numbers."""
    i: Py_ssize_t
    for i in range(count):
        if at[0] != (ord(",") if i else ord("[")):
            return NULL
        at = read_number(_space(at + 1), values + i)
        if at == NULL:
            return NULL
        at = _space(at)
    return at + 1 if at[0] == ord("]") else NULL


def _words(text: bytes) -> tuple:
    return int.from_bytes(text[:8], "little"), int.from_bytes(text[8:16], "little")
