"""The ways in which two sources spell the same image."""

import re
from collections.abc import Callable, Hashable, Iterable, Iterator, Sequence
from unicodedata import normalize

import numpy as np

from boxscore.support.arrays import Indices

ABSENT, AMBIGUOUS = -1, -2
# Only these count as extensions, since stems such as "a_jpg.rf.0f3" have dots of their own.
IMAGE_SUFFIXES = (
    *(".jpg", ".jpeg", ".jfif", ".png", ".bmp", ".tif", ".tiff", ".webp", ".gif", ".avif", ".heic"),
    *(".heif", ".jp2", ".dng", ".mpo", ".pfm", ".ppm", ".pgm", ".dcm"),
)
EXTENSIONS = frozenset(suffix[1:] for suffix in IMAGE_SUFFIXES)
WHOLE_NUMBER = re.compile(r"(\d{1,30})(\.0*)?", re.ASCII)


def plain_path(name: object) -> str:
    """A path with forward slashes, plain spaces, and é as one character, not macOS's two."""
    return normalize("NFC", str(name)).replace("\\", "/").replace("\xa0", " ").strip()


def without_extension(name: object) -> str:
    """An image's plain path, without its extension."""
    path = plain_path(name)
    front, dot, suffix = path.rpartition(".")
    return front if dot and suffix.lower() in EXTENSIONS else path


def stem(name: object) -> str:
    """A file name without its folders and its image extension."""
    return without_extension(name).rpartition("/")[2]


def whole_number(name: object) -> int | None:
    """The number that a stem spells, as "000139.jpg" and "139.0" spell 139."""
    match = WHOLE_NUMBER.fullmatch(stem(name))
    return int(match[1]) if match else None


def join_by(
    key: Callable[[object], Hashable], wanted: Sequence[object], among: Sequence[object]
) -> Indices:
    """Per wanted name, the position of the one that has its key, else ABSENT or AMBIGUOUS."""
    place: dict[Hashable, int] = {}
    for index, value in enumerate(map(key, among)):
        place[value] = AMBIGUOUS if value in place else index
    place.pop(None, None)
    return np.array([place.get(key(value), ABSENT) for value in wanted], np.int32)


def joins_by_spelling(wanted: Sequence[object], among: Sequence[object]) -> Iterator[Indices]:
    """Joins that keep less and less of each name. Names that become equal have no partner."""
    for key in str, without_extension, _with_folder, stem, whole_number:
        found = join_by(key, wanted, among)
        claims = np.bincount(found[found >= 0], minlength=1)
        found[(found >= 0) & (claims[np.maximum(found, 0)] > 1)] = AMBIGUOUS
        yield found


def _with_folder(name: object) -> str:
    return "/".join(without_extension(name).split("/")[-2:])


def best_join(joins: Iterable[Indices]) -> Indices:
    """The first of several joins that finds every name, else the one that finds most."""
    tried = []
    for found in joins:
        if (found >= 0).all():
            return found
        tried.append(found)
    return max(tried, key=lambda found: ((found >= 0).sum(), (found != ABSENT).sum()))
