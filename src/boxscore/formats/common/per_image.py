"""What the formats with one text file per image share."""

import re
from collections.abc import Sequence
from typing import Any

from boxscore.formats.common.folder import file_stem, image_ids
from boxscore.formats.common.lines import Lines, is_number, sample_fields
from boxscore.formats.common.source import Source
from boxscore.tables import Encoded, Images

LARGEST_EXACT = 2**53
COMPANION = re.compile(
    r"_?(predefined_)?(classes|labels|names|train|val|valid|trainval|test|notes|readme.*|licen[cs]e.*)",
    re.IGNORECASE,
)


def label_files(source: Source, paths: Sequence[str] | None = None) -> list[str]:
    """The text files that are for an image, as opposed to `classes.txt` and the like.

    `test.txt` can be either, so content decides.
    """
    paths = source.files(".txt") if paths is None else paths
    return [p for p in paths if not COMPANION.fullmatch(file_stem(p)) or sample_fields(source, [p])]


def class_number(word: str) -> int | None:
    """The class that a field numbers: "3", "3.0", or "3.0e+00" as `numpy.savetxt` writes it."""
    value = float(word) if is_number(word) else -1.0
    return int(value) if value.is_integer() and 0 <= value <= LARGEST_EXACT else None


def shared_columns(lines: Lines, paths: Sequence[str]) -> dict[str, Any]:
    """The arguments of a table, but for coordinates and scores. An image may have no file."""
    ids = image_ids(paths)
    codes, words = lines.words
    numbers = list(map(class_number, words))
    labels: Any = words if None in numbers else numbers
    return {
        "image_ids": Encoded(lines.file, ids),
        "labels": Encoded(codes, labels),
        "images": Images.of(ids, complete=False),
        "origin": lines.origin,
        "copy": False,
    }
