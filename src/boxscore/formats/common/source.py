"""A path that a user gave: a folder, a file, a gzip file or a pipe."""

import gzip
import io
import json
import os
import sys
import zlib
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass
from functools import cached_property
from itertools import chain
from pathlib import Path
from typing import Any

from boxscore.formats.common.memo import remembered
from boxscore.formats.common.stream import PushbackStream
from boxscore.support.errors import InputError, show
from boxscore.support.options import PathLike

STANDARD_INPUT = "-"
GZIP_MAGIC = b"\x1f\x8b"
HEAD_BYTES = 1 << 16
# For formats that are parsed whole. COCO JSON is scanned in blocks, and has no such limit.
MOST_WHOLE_BYTES = 1 << 30
# Annotations shrink 5 to 50 times under gzip, and a bomb about 1,000 times.
MOST_EXPANSION = 250
FREE_EXPANSION_BYTES = 1 << 25


@dataclass(frozen=True, repr=False)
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

    def __repr__(self) -> str:
        return f"Source({self.name!r})"

    @property
    def name(self) -> str:
        """What messages call it."""
        return "standard input" if str(self.path) == STANDARD_INPUT else str(self.path)

    def read(self, most: int = MOST_WHOLE_BYTES) -> bytes:
        """The whole content of a file, which is refused if it is longer than `most` bytes."""
        if self.is_folder:
            raise InputError(f"{self.name} is a folder, where a file was expected.")
        if 0 < self.size <= most:
            return self.stream.rewound().read()
        blocks: list[bytes] = []
        while max(self.size, self.stream.position) <= most:
            if not (block := self.stream.read(HEAD_BYTES)):
                return b"".join(blocks)
            blocks.append(block)
        raise too_large(self.name, most)

    def files(self, *suffixes: str) -> list[str]:
        """The paths of a folder's files with these lower-case suffixes, in any case, sorted.

        Hidden files are left out. A file stands for a folder that holds only itself.
        """
        if not self.is_folder:
            named = self.path.name.lower().removesuffix(".gz").endswith(suffixes)
            return [self.name] if named else []
        return sorted(chain.from_iterable(self.by_suffix.get(suffix, ()) for suffix in suffixes))

    @cached_property
    @remembered
    def by_suffix(self) -> dict[str, list[str]]:
        """A folder's files by lower-case suffix. Every format asks, so it is listed once."""
        groups: dict[str, list[str]] = {}
        for path in list_files(self.path):
            suffix = path[path.rfind(".") :].lower()
            groups.setdefault("" if os.sep in suffix else suffix, []).append(path)
        return groups


def list_files(folder: PathLike) -> list[str]:
    """The paths of a folder's files."""
    return list_folder(os.fspath(folder))[0]


@remembered
def list_folder(folder: str) -> tuple[list[str], list[str]]:
    """The paths of its files and of its folders, sorted, without hidden ones such as `._*`."""
    found: tuple[list[str], list[str]] = [], []
    with os.scandir(folder) as entries:
        for entry in entries:
            if entry.name[0] != "." and entry.name != "__MACOSX":
                found[entry.is_dir()].append(entry.path)
    return sorted(found[0]), sorted(found[1])


def too_large(name: str, most: int) -> InputError:
    """The refusal of a file that is past its format's limit."""
    return InputError(f"{name} is larger than {most >> 20:,} MiB, the limit for its format.")


def decode(data: bytes, name: str) -> str:
    """Text in UTF-8, or in the encoding that a byte-order mark names."""
    try:
        return data.decode(json.detect_encoding(data))
    except UnicodeDecodeError as error:
        line = data.count(b"\n", 0, error.start) + 1
        raise InputError(f"{name}, line {line}: the text is not UTF-8. Save it as UTF-8.") from None


def head_text(head: bytes) -> str:
    """A file's first bytes as text that is good enough to recognise a format by."""
    return head.decode(json.detect_encoding(head), "ignore")


class _Expanding(gzip.GzipFile):
    """Decompresses a stream, and stops where it turns out to be a bomb."""

    def __init__(self, packed: PushbackStream) -> None:
        super().__init__(fileobj=packed)
        self._packed = packed

    def readinto(self, buffer: Any) -> int:
        count = super().readinto(buffer)
        if self.tell() > FREE_EXPANSION_BYTES + MOST_EXPANSION * self._packed.position:
            raise OSError(f"it expands more than {MOST_EXPANSION} times. If it is sound, unpack it")
        return count


def path_of(given: Any) -> Path:
    """A user's path. An empty one, as from an unset variable, is not the current folder."""
    if not isinstance(given, str | os.PathLike) or given == "" or "\0" in str(given):
        raise InputError(f"Expected the path of a file, but found {show(given)}.")
    return Path(given)


@contextmanager
def open_source(given: PathLike) -> Iterator[Source]:
    """Open a path. Inside the block, any failure to read becomes an `InputError`."""
    path = path_of(given)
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
                stream, size = PushbackStream(_Expanding(stream)), 0
            yield Source(path, False, stream, stream.peek(HEAD_BYTES), size)
    except (OSError, EOFError, zlib.error) as error:
        culprit = getattr(error, "filename", None) or path
        reason = getattr(error, "strerror", None) or error
        raise InputError(f"Cannot read {culprit}: {reason}.") from error
