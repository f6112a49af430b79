"""A byte stream that can take bytes back, so that a pipe can be inspected and then read whole."""

import io
from typing import Any


class PushbackStream(io.RawIOBase):
    """Reads `source`, after any bytes that were given back.

    Attributes:
        position: How many bytes have been read and not given back.
    """

    def __init__(self, source: io.BufferedIOBase) -> None:
        self._source = source
        self._held = memoryview(b"")
        self.position = 0

    def readable(self) -> bool:
        return True

    def readinto(self, buffer: Any) -> int:
        """Fill `buffer`. Fewer bytes than it holds mean that the stream has ended."""
        target = memoryview(buffer).cast("B")
        count = min(len(target), len(self._held))
        target[:count], self._held = self._held[:count], self._held[count:]
        if count < len(target):
            count += self._source.readinto(target[count:])
        self.position += count
        return count

    def unread(self, data: bytes | bytearray | memoryview) -> None:
        """Make `data` the next bytes to be read."""
        self._held = memoryview(b"".join((data, self._held)))
        self.position -= len(data)

    def rewound(self) -> io.BufferedIOBase:
        """A source that can seek, at its start. Reading it whole copies nothing."""
        self._source.seek(0)
        return self._source

    def peek(self, count: int) -> bytes:
        """The next bytes, which stay unread."""
        data = self.read(count) or b""
        self.unread(data)
        return data
