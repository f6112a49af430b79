"""The ways in which two sources spell the same image."""

from __future__ import annotations

import re
from unicodedata import normalize

# Only these count as extensions, since stems such as "a_jpg.rf.0f3" have dots of their own.
IMAGE_SUFFIXES = (
    *(".jpg", ".jpeg", ".jfif", ".png", ".bmp", ".tif", ".tiff", ".webp", ".gif", ".avif", ".heic"),
    *(".heif", ".jp2", ".dng", ".mpo", ".pfm", ".ppm", ".pgm", ".dcm"),
)
WHOLE_NUMBER = re.compile(r"(\d{1,30})(\.0*)?", re.ASCII)


def without_extension(name: object) -> str:
    """An image's path, with forward slashes and without its extension."""
    path = normalize("NFC", str(name)).replace("\\", "/")  # macOS splits the accent off an é.
    return path.rpartition(".")[0] if path.lower().endswith(IMAGE_SUFFIXES) else path


def stem(name: object) -> str:
    """A file name without its folders and its image extension."""
    return without_extension(name).rpartition("/")[2]


def whole_number(name: object) -> int | None:
    """The number that a stem spells, as "000139.jpg" and "139.0" spell 139."""
    match = WHOLE_NUMBER.fullmatch(stem(name))
    return int(match[1]) if match else None
