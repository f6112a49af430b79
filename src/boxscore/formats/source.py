"""A path that a user gave: a folder, a file, a gzip file or a pipe."""

from __future__ import annotations

import gzip
import io
import sys
import zlib
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass
from pathlib import Path

from boxscore.formats.stream import PushbackStream
from boxscore.support.errors import InputError
from boxscore.support.options import PathLike

STANDARD_INPUT = "-"
GZIP_MAGIC = b"\x1f\x8b"
HEAD_BYTES = 1 << 16


@dataclass(frozen=True)
class Source:
    """An opened path. For a folder, `stream` and `head` are empty.

    Attributes:
        stream: The content, decompressed. It can be read once.
        head: Its first bytes, from which a format is recognised.
        size: Its length in bytes, or 0 where that is not known in advance.
    """

    path: Path
    is_folder: bool
    stream: PushbackStream
    head: bytes = b""
    size: int = 0

    @property
    def name(self) -> str:
        """What messages call it."""
        return "standard input" if str(self.path) == STANDARD_INPUT else str(self.path)


@contextmanager
def open_source(given: PathLike) -> Iterator[Source]:
    """Open a path. Inside the block, any failure to read becomes an `InputError`."""
    path = Path(given)
    try:
        with ExitStack() as stack:
            if str(path) != STANDARD_INPUT and path.is_dir():
                yield Source(path, True, PushbackStream(io.BytesIO()))
                return
            if str(path) == STANDARD_INPUT:
                file, size = open(sys.stdin.fileno(), "rb", closefd=False), 0  # noqa: SIM115
            else:
                file, size = path.open("rb"), path.stat().st_size
            stream = PushbackStream(stack.enter_context(file))
            if stream.peek(len(GZIP_MAGIC)) == GZIP_MAGIC:
                stream, size = PushbackStream(gzip.GzipFile(fileobj=stream)), 0
            yield Source(path, False, stream, stream.peek(HEAD_BYTES), size)
    except (OSError, EOFError, zlib.error) as error:
        culprit = getattr(error, "filename", None) or path
        reason = getattr(error, "strerror", None) or error
        raise InputError(f"Cannot read {culprit}: {reason}.") from error
