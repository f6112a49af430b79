"""A JSON file's bytes, kept because the file may be gone or changed when its dicts are wanted."""

from __future__ import annotations

import io
import json
from pathlib import Path
from typing import Any

from boxscore.formats.coco.document import Document, FieldMaker, scan_document
from boxscore.formats.coco.text import JsonText
from boxscore.formats.source import HEAD_BYTES, Source
from boxscore.formats.stream import PushbackStream
from boxscore.support.options import PathLike
from boxscore.support.threads import parallel_map

# Filling fresh memory takes a good share of a whole evaluation, so pieces are read side by side.
PIECE_BYTES = 1 << 22


class Text:
    """It can be read any number of times."""

    def __init__(self, path: PathLike) -> None:
        self.path = Path(path)
        starts = range(0, self.path.stat().st_size or 1, PIECE_BYTES)

        def read(start: int) -> bytes:
            with self.path.open("rb") as file:
                if start:  # A pipe is one piece, and cannot seek.
                    file.seek(start)
                return file.read(-1 if start == starts[-1] else PIECE_BYTES)

        self._pieces = parallel_map(read, starts)

    def start(self) -> JsonText:
        """A reader at the first byte."""
        return JsonText(self._source())

    def scan(self, make_fields: FieldMaker = list) -> Document:
        """Columns and sections. Without fields, this checks the JSON and reads the sections."""
        return scan_document(self._source(), make_fields)

    def parse(self) -> Any:
        """Everything, as Python objects."""
        return json.loads(b"".join(self._pieces))

    def _source(self) -> Source:
        stream, size = PushbackStream(_Pieces(self._pieces)), sum(map(len, self._pieces))
        return Source(self.path, False, stream, self._pieces[0][:HEAD_BYTES], size)


class _Pieces(io.BufferedIOBase):
    """Reads pieces as one, without joining them."""

    def __init__(self, pieces: list[bytes]) -> None:
        self._unread = list(map(io.BytesIO, reversed(pieces)))

    def readinto(self, buffer: Any) -> int:
        count = 0
        while self._unread and count < len(buffer):
            count += self._unread[-1].readinto(memoryview(buffer)[count:])
            if count < len(buffer):
                self._unread.pop()
        return count
