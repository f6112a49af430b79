"""Reads a JSON array of records in blocks, scanning them in parallel.

A block is cut where a record seems to start, which is a guess: the same bytes could be inside a
string or a nested object. Blocks are therefore accepted in order, and a scan counts only if the
block before it ended exactly between two records. Otherwise its text is scanned again, joined to
the unfinished record.
"""

import json
import math
import re
from collections import deque
from collections.abc import Sequence
from concurrent.futures import Future, ThreadPoolExecutor
from typing import Any

from boxscore.formats.coco.fields import Field, standard_records
from boxscore.formats.coco.kernels.records import RecordScanner
from boxscore.formats.coco.text import ZEROS, JsonText, decode, parse
from boxscore.support.threads import thread_count
from boxscore.tables import Origin

# A record's opening brace, through its first key.
OPENING = re.compile(rb'\{\s{0,200}"[^"]{0,200}"')
OPENING_SEARCH = 512
SPARE_ROOM = 1.1
BLOCKS_PER_SMALL_FILE, SMALLEST_BLOCK = 12, 1 << 17


class _Block:
    """Some text, and the result of scanning it. Reused, so that its memory stays in cache."""

    def __init__(self, fields: Sequence[Field], text: bytearray, length: int = 0) -> None:
        self.fields, self.text, self.length = fields, text, length
        self.scanner = RecordScanner(fields)
        self.digests: list[Any] = []

    @classmethod
    def of(cls, fields: Sequence[Field], text: bytes | bytearray) -> _Block:
        return cls(fields, bytearray(text) + ZEROS, len(text))

    def scan(self) -> _Block:
        scanner = self.scanner
        scanner.scan(self.text, self.length)
        self.digests = [
            field.digest(self.text, column[: 0 if scanner.irregular else scanner.count])
            for field, column in zip(self.fields, scanner.columns, strict=True)
        ]
        return self

    def rest(self, start: int = 0) -> bytearray:
        return self.text[start : self.length]


class RecordReader:
    """Appends the records of one array to `fields`. The opening bracket has been read."""

    def __init__(self, text: JsonText, fields: Sequence[Field], origin: Origin) -> None:
        self.text, self.fields, self.origin = text, fields, origin
        self.stream = text.release()
        self.start = self.accepted_to = self.stream.position
        opening = OPENING.match(self.stream.peek(OPENING_SEARCH))
        self.opening = opening.group() if opening else b"{"
        # A small file gets small blocks: fresh memory is slow, and every thread should get some.
        fitted = max(text.size // BLOCKS_PER_SMALL_FILE, SMALLEST_BLOCK) if text.size else math.inf
        self.block_size = int(min(text.block_size, fitted))
        self.rows, self.closed = 0, False
        self.unfinished = bytearray()  # Text from the start of a record that no scan completed.
        self.retry_at = 0

    def read(self) -> None:
        """Read through the closing bracket, and leave the stream just after it."""
        threads = thread_count()
        # For less than one full-sized block, threads cost more than they save.
        if threads == 1 or 0 < self.text.size - self.start <= self.text.block_size:
            block = self._new_block()
            while not self.closed and self._fill(block):
                self._accept(block if self.unfinished else block.scan())
        else:
            self._read_in_parallel(threads)
        if not self.closed:
            self._keep(_Block.of(self.fields, self.unfinished).scan())
        if not self.closed:
            raise self.text.cut_short()
        self.stream.unread(self.unfinished)

    def _read_in_parallel(self, threads: int) -> None:
        scanning: deque[Future[_Block]] = deque()
        with ThreadPoolExecutor(threads) as pool:
            while not self.closed:
                if len(scanning) <= threads + 1:
                    block = self._new_block()
                else:
                    self._accept(block := scanning.popleft().result())
                if self.closed or not self._fill(block):
                    break
                scanning.append(pool.submit(block.scan))
            for future in scanning:
                self._accept(future.result())

    def _new_block(self) -> _Block:
        return _Block(self.fields, bytearray(self.block_size + len(ZEROS)))

    def _fill(self, block: _Block) -> bool:
        """Read the next block, up to the last place where a record seems to start."""
        length = self.stream.readinto(memoryview(block.text)[: self.block_size])
        cut = block.text.rfind(self.opening, 1, length) if length == self.block_size else -1
        if cut > 0:
            self.stream.unread(block.text[cut:length])
            length = cut
        block.length = length
        block.text[length : length + len(ZEROS)] = ZEROS
        return length > 0

    def _accept(self, block: _Block) -> None:
        if not self.closed and not self.unfinished:
            self._keep(block)
            return
        self.unfinished += block.rest()
        # Waiting for the text to double keeps the work linear, however long a record is.
        if not self.closed and len(self.unfinished) >= self.retry_at:
            self._keep(_Block.of(self.fields, self.unfinished).scan())

    def _keep(self, block: _Block) -> None:
        """Take the rows of a block that is known to start between records."""
        scanner = block.scanner
        if not scanner.closed:
            self.text.check_failure(
                block.text, block.length, scanner.failed_at, scanner.too_deep, self.accepted_to
            )
        if scanner.non_ascii:
            decode(block.text[: scanner.consumed], self.text.name)
        self.accepted_to += scanner.consumed
        self.text.advance(scanner.consumed)
        self._append(self._standardised(block) if scanner.irregular else block)
        self.closed, self.unfinished = scanner.closed, block.rest(scanner.consumed)
        self.retry_at = 2 * len(self.unfinished)

    def _standardised(self, block: _Block) -> _Block:
        """Let Python judge unusual records, and write those that it accepts in the usual form."""
        without_separator = block.text[: block.scanner.consumed].rstrip()[:-1]
        records = parse(b"[" + without_separator + b"]", self.text.name)
        standard = standard_records(records, self.fields, self.origin, self.rows)
        return _Block.of(self.fields, json.dumps(standard).encode()[1:]).scan()

    def _append(self, block: _Block) -> None:
        if not block.scanner.count:
            return
        self.rows += block.scanner.count
        bytes_ahead = 0 if block.scanner.closed else max(self.text.size - self.accepted_to, 0)
        rows_ahead = bytes_ahead * self.rows / (self.accepted_to - self.start)
        for field, digest in zip(self.fields, block.digests, strict=True):
            field.append(block.text, digest, self.rows + int(SPARE_ROOM * rows_ahead))
