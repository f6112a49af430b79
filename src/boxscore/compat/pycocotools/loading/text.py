"""A copy of a JSON file, kept because the file may be gone or changed when its dicts are wanted."""

import io
import os
import sys
import tempfile
import weakref
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from pathlib import Path
from typing import IO, Any

from boxscore.formats.coco.document import Document, FieldMaker, scan_document
from boxscore.formats.coco.text import JsonText
from boxscore.formats.common.settings import parse_json
from boxscore.formats.common.source import HEAD_BYTES, Source
from boxscore.formats.common.stream import PushbackStream
from boxscore.support.options import PathLike
from boxscore.support.threads import thread_count

# From this size on, the copy is a nameless temporary file, which Linux fills quicker than memory.
ON_DISK_FROM_BYTES = 1 << 23
COPY_BYTES = 1 << 24


class Text:
    """It can be read any number of times, also by threads and forked processes at once."""

    def __init__(self, path: Path, content: bytes | IO[bytes], size: int) -> None:
        self.path, self._content, self._size = path, content, size

    def __reduce__(self) -> tuple[Any, ...]:
        return Text, (self.path, self._read(), self._size)

    @classmethod
    @contextmanager
    def of(cls, given: PathLike) -> Iterator[Text]:
        """Inside the block, a large file is read in place while it is copied."""
        path = Path(given)
        with path.open("rb") as file:
            size = os.fstat(file.fileno()).st_size
            if size < ON_DISK_FROM_BYTES or sys.platform != "linux":
                yield cls(path, content := file.read(), len(content))
                return
            text = cls(path, file, size)
            with ThreadPoolExecutor(1) as pool:
                copying = pool.submit(text._copy, file)
                if thread_count() == 1:
                    copying.result()
                yield text
            text._content = copying.result()

    def ends(self) -> bytes:
        """The first and the last bytes, as a sample."""
        return self._read(0, HEAD_BYTES) + self._read(max(self._size - HEAD_BYTES, HEAD_BYTES))

    def start(self) -> JsonText:
        """A reader at the first byte."""
        return JsonText(self._source())

    def scan(self, make_fields: FieldMaker = list) -> Document:
        """Columns and sections. Without fields, this checks the JSON and reads the sections."""
        return scan_document(self._source(), make_fields)

    def parse(self) -> Any:
        """Everything, as Python objects."""
        return parse_json(self._read(), str(self.path))

    def _copy(self, file: IO[bytes]) -> bytes | IO[bytes]:
        try:
            with tempfile.TemporaryFile() as copy:
                done = 0
                while count := os.sendfile(copy.fileno(), file.fileno(), done, COPY_BYTES):
                    done += count
                kept = os.fdopen(os.dup(copy.fileno()), "rb")
                weakref.finalize(self, kept.close)
        except OSError:  # There is no room, or nowhere to write.
            return file.read()
        return kept

    def _stream(self, start: int = 0) -> io.BufferedIOBase:
        if not isinstance(self._content, bytes):
            return io.BufferedReader(_OwnPosition(self._content.fileno(), start))
        stream = io.BytesIO(self._content)
        stream.seek(start)
        return stream

    def _read(self, start: int = 0, count: int | None = None) -> bytes:
        return self._stream(start).read(count or max(self._size - start, 0))

    def _source(self) -> Source:
        stream = PushbackStream(self._stream())
        return Source(self.path, False, stream, self._read(0, HEAD_BYTES), self._size)


class _OwnPosition(io.RawIOBase):
    """Reads a file without moving its position, which others share."""

    def __init__(self, descriptor: int, position: int) -> None:
        self._descriptor, self._position = descriptor, position

    def readable(self) -> bool:
        return True

    def readinto(self, buffer: Any) -> int:
        count = os.preadv(self._descriptor, [buffer], self._position)
        self._position += count
        return count
