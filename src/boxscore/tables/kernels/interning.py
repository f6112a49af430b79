"""Numbers distinct byte strings in order of first appearance, so that ids become small codes."""

import cython
import numpy as np
from cython import Py_ssize_t, cfunc, declare, exceptval, nogil, uchar
from cython.cimports.boxscore.support.kernels.intrinsics import (
    Bytes,
    Spans,
    Text,
    multiply_high,
    prefetch,
)
from cython.cimports.libc.stdint import int32_t, int64_t, uint64_t
from cython.cimports.libc.string import memcmp, memcpy

LOOK_AHEAD = declare(Py_ssize_t, 16)
WORD = declare(Py_ssize_t, 8)
FIRST_CAPACITY = declare(Py_ssize_t, 256)
GOLDEN_RATIO = declare(uint64_t, 0x9E3779B97F4A7C15)
NONE = declare(int32_t, -1)


@cython.final
@cython.cclass
class Interner:
    """A hash table with open addressing, at most a quarter full. One thread uses it at a time."""

    count = declare(Py_ssize_t, visibility="readonly")
    slots: int32_t[::1]  # The code in each slot, or NONE.
    prints: uint64_t[::1]  # Per code, its `fingerprint`.
    starts: int64_t[::1]  # Per code: where its bytes are in `store`.
    store: uchar[::1]

    def __init__(self) -> None:
        self.slots = np.full(4 * FIRST_CAPACITY, NONE, np.int32)
        self.prints = np.empty(FIRST_CAPACITY, np.uint64)
        self.starts = np.zeros(FIRST_CAPACITY + 1, np.int64)
        self.store = np.empty(WORD * FIRST_CAPACITY, np.uint8)

    def encode_spans(self, text: Bytes, spans: Spans, codes: int32_t[::1]) -> None:
        """Write the code of each `(start, length)` span. `text` runs 8 bytes past every span."""
        self._encode(text, spans, 0, codes)

    def encode_items(self, text: Bytes, width: Py_ssize_t, codes: int32_t[::1]) -> None:
        """Write the code of each `width`-byte item. `width` is 8 or more."""
        self._encode(text, np.empty((0, 2), np.int32), width, codes)

    def stored(self) -> bytes:
        """The distinct strings, end to end."""
        return bytes(self.store[: self.starts[self.count]])

    def joined(self, separator: uchar) -> bytes:
        """The distinct strings, with a byte between them."""
        out: uchar[::1] = np.full(self.starts[self.count] + self.count + 1, separator, np.uint8)
        code: Py_ssize_t
        for code in range(self.count):
            start: int64_t = self.starts[code]
            length: int64_t = self.starts[code + 1] - start
            memcpy(cython.address(out[start + code]), cython.address(self.store[start]), length)
        return bytes(out[: max(out.shape[0] - 2, 0)])

    @cfunc
    @cython.exceptval(check=True)
    def _encode(
        self,
        text: Bytes,
        spans: Spans,
        width: Py_ssize_t,
        codes: int32_t[::1],
    ) -> cython.void:
        row: Py_ssize_t = 0
        length: Py_ssize_t = width
        start: Py_ssize_t
        while True:
            with nogil:
                while row < codes.shape[0]:
                    start = row * width if width else spans[row, 0]
                    length = width if width else spans[row, 1]
                    if row + LOOK_AHEAD < spans.shape[0]:  # Another thread scanned this text.
                        prefetch(cython.address(text[spans[row + LOOK_AHEAD, 0]]))
                    codes[row] = self._code(cython.address(text[start]), length)
                    if codes[row] == NONE:
                        break
                    row += 1
            if row == codes.shape[0]:
                return
            self._grow(length)

    @cfunc
    @nogil
    @exceptval(check=False)
    @cython.inline
    def _code(self, item: Text, length: Py_ssize_t) -> int32_t:
        """The item's code, adding it if it is new. NONE if there is no room to add it."""
        word: uint64_t = fingerprint(item, length)
        last_slot: Py_ssize_t = self.slots.shape[0] - 1
        slot: Py_ssize_t = _mix(word) & last_slot
        code: int32_t = self.slots[slot]
        while code != NONE:
            if self.prints[code] == word and self._holds(code, item, length):
                return code
            slot = (slot + 1) & last_slot
            code = self.slots[slot]
        return self._add(slot, word, item, length)

    @cfunc
    @nogil
    @exceptval(check=False)
    @cython.inline
    def _holds(self, code: int32_t, item: Text, length: Py_ssize_t) -> cython.bint:
        start: int64_t = self.starts[code]
        if self.starts[code + 1] - start != length:
            return False
        return length <= WORD or memcmp(cython.address(self.store[start]), item, length) == 0

    @cfunc
    @nogil
    @exceptval(check=False)
    def _add(self, slot: Py_ssize_t, word: uint64_t, item: Text, length: Py_ssize_t) -> int32_t:
        code: int32_t = self.count
        start: int64_t = self.starts[code]
        if code == self.prints.shape[0] or start + length >= self.store.shape[0]:
            return NONE
        memcpy(cython.address(self.store[start]), item, length)
        self.starts[code + 1] = start + length
        self.prints[code] = word
        self.slots[slot] = code
        self.count += 1
        return code

    @cfunc
    @cython.exceptval(check=True)
    def _grow(self, length: Py_ssize_t) -> cython.void:
        self.store = _enlarged(self.store, 4 * (self.starts[self.count] + length))
        if self.count < self.prints.shape[0]:
            return
        capacity: Py_ssize_t = 4 * self.count
        self.prints = _enlarged(self.prints, capacity)
        self.starts = _enlarged(self.starts, capacity + 1)
        self.slots = np.full(4 * capacity, NONE, np.int32)
        last_slot: Py_ssize_t = self.slots.shape[0] - 1
        code: int32_t
        for code in range(self.count):
            slot: Py_ssize_t = _mix(self.prints[code]) & last_slot
            while self.slots[slot] != NONE:
                slot = (slot + 1) & last_slot
            self.slots[slot] = code


def _enlarged(values, length) -> np.ndarray:
    values = np.asarray(values)
    larger = np.empty(max(length, len(values)), values.dtype)
    larger[: len(values)] = values
    return larger


@cfunc
@nogil
@exceptval(check=False)
def _mix(word: uint64_t) -> uint64_t:
    return (word * GOLDEN_RATIO) ^ multiply_high(word, GOLDEN_RATIO)


@cfunc
@nogil
@exceptval(check=False)
def fingerprint(item: Text, length: Py_ssize_t) -> uint64_t:
    """The bytes themselves if they fit in a word, else their hash. It may read 8 in any case."""
    word: uint64_t = 0
    if length <= WORD:
        memcpy(cython.address(word), item, 8)
        return word << (8 * (WORD - length)) if length else 0
    total: uint64_t = 0
    offset: Py_ssize_t = 0
    while offset < length:
        memcpy(cython.address(word), item + min(offset, length - WORD), 8)
        total = _mix(total ^ word)
        offset += WORD
    return total
