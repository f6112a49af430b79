"""Files that list one thing per line."""

from __future__ import annotations

from boxscore.formats.source import open_source
from boxscore.support.options import PathLike


def read_image_set(path: PathLike) -> list[str]:
    """The images that a file lists."""
    with open_source(path) as source:
        lines = source.stream.readall().decode("utf-8-sig").splitlines()
    return [line.strip() for line in lines if line.strip()]
