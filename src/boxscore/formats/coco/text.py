"""Steps through the outer structure of a JSON document, and words its syntax errors."""

import io
import json
import re
from typing import Any

from boxscore.formats.coco.kernels.tokens import MAX_DEPTH, PADDING, find_value_end
from boxscore.formats.common.source import Source
from boxscore.formats.common.stream import PushbackStream
from boxscore.support.errors import InputError, show
from boxscore.support.progress import begin_stage

BLOCK_SIZE = 1 << 20
# One record, or one section other than the annotations. Spans into it must fit 32 bits.
MAX_VALUE_BYTES = 1 << 29
ZEROS = bytes(PADDING)
# A failure this near the end of the text may only mean that a token was cut in two.
LONGEST_TOKEN = len("-Infinity")
SPACE = re.compile(rb"[ \n\r\t]*")


class JsonText:
    """A document being read from a stream, with a window of its text in memory."""

    def __init__(self, source: Source, block_size: int = BLOCK_SIZE) -> None:
        self.name, self.size, self.block_size = source.name, source.size, block_size
        self.advance = begin_stage(f"Reading {source.path.name}", source.size or None)
        self._stream = source.stream
        if (encoding := json.detect_encoding(source.head)) != "utf-8":
            recoded = decode(source.stream.readall(), self.name, encoding).encode(
                errors="surrogatepass"
            )
            self._stream, self.size = PushbackStream(io.BytesIO(recoded)), len(recoded)
        self._window, self._at = ZEROS, 0

    def next_symbol(self) -> bytes:
        """The next byte that is not white space, which stays unread. Empty at the end."""
        while True:
            self._at = SPACE.match(self._window, self._at).end()  # type: ignore[union-attr]
            if self._at < self._length:
                return self._window[self._at : self._at + 1]
            if not self._read_more():
                return b""

    def take(self, symbol: bytes) -> bool:
        """Step over `symbol` if it comes next."""
        found = self.next_symbol() == symbol
        self._at += len(symbol) * found
        return found

    def expect(self, symbol: bytes) -> None:
        """Step over `symbol`, or refuse the document. An empty one expects its end."""
        if not self.take(symbol):
            raise self.unexpected()

    def value(self) -> Any:
        """Parse the next value."""
        return parse(self.value_text(), self.name)

    def value_text(self) -> bytes:
        """Step over the next value, checking its syntax, and return its text."""
        self.next_symbol()
        ended = False
        while True:
            end, complete, too_deep = find_value_end(self._window, self._at)
            # A number near the end of the window might go on in the next block.
            if complete and (ended or end < self._length - LONGEST_TOKEN):
                start, self._at = self._at, end
                self.advance(end - start)
                return self._window[start:end]
            self.check_failure(self._window, self._length, end, too_deep, self._window_start)
            if ended:
                raise self.cut_short()
            ended = not self._read_more()

    def release(self) -> PushbackStream:
        """The stream, at the current position. Reading here resumes wherever it is left."""
        self._stream.unread(memoryview(self._window)[self._at : self._length])
        self._window, self._at = ZEROS, 0
        return self._stream

    def check_failure(
        self, text: bytes | bytearray, length: int, failed_at: int, too_deep: bool, offset: int
    ) -> None:
        """Refuse a failed scan, unless more text could mend it. `text` starts at byte `offset`."""
        if too_deep:
            raise InputError(f"{self.name} nests values more than {MAX_DEPTH} deep.")
        if failed_at < length - LONGEST_TOKEN:
            raise self._syntax_error(text[:length], failed_at, offset)
        if length > MAX_VALUE_BYTES:
            raise InputError(f"{self.name} has a single value of over {MAX_VALUE_BYTES >> 20} MB.")

    def unexpected(self) -> InputError:
        """The error for whatever comes next."""
        if not self.next_symbol():
            return self.cut_short()
        return self._syntax_error(self._window[: self._length], self._at, self._window_start)

    def cut_short(self) -> InputError:
        """The error for a document that stops too soon."""
        return InputError(
            f"{self.name} is not valid JSON: it is cut short, or broken at its very end "
            f"(byte {self._stream.position:,}). Was it fully written?"
        )

    def _syntax_error(self, text: bytes | bytearray, at: int, offset: int) -> InputError:
        before, after = (
            part.decode(errors="replace")
            for part in (text[max(at - 40, 0) : at], text[at : at + 20])
        )
        return InputError(
            f"{self.name} is not valid JSON at byte {offset + at:,}: "
            f"found {show(after)} after {show(before)}."
        )

    @property
    def _length(self) -> int:
        return len(self._window) - PADDING

    @property
    def _window_start(self) -> int:
        return self._stream.position - self._length

    def _read_more(self) -> bool:
        """Drop what has been read and at least double the rest. False at the end of the stream."""
        unread = memoryview(self._window)[self._at : self._length]
        more = self._stream.read(max(min(self.block_size, 1 << 16), len(unread))) or b""
        self._window, self._at = b"".join((unread, more, ZEROS)), 0
        return bool(more)


def decode(text: bytes | bytearray, name: str, encoding: str = "utf-8") -> str:
    """Bytes as text, as `json.loads` would take them."""
    try:
        return text.decode(encoding, "surrogatepass")
    except UnicodeDecodeError as error:
        near = bytes(text[max(error.start - 20, 0) : error.end + 20])
        raise InputError(
            f"{name} is not valid {encoding} near {show(near)}. Save it as UTF-8."
        ) from error


def parse(text: bytes | bytearray, name: str) -> Any:
    """Text that has passed the scanner, as Python objects."""
    decoded = decode(text, name)
    try:
        return json.loads(decoded)
    except ValueError as error:  # Python has its own limit on the digits of an integer.
        raise InputError(f"{name}: {error}") from error
