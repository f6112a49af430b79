"""What the formats with one text file per image share."""

from __future__ import annotations

import re
from collections.abc import Sequence
from typing import Any

from boxscore.formats.filenames import WHOLE_NUMBER
from boxscore.formats.folder import file_stem, image_ids
from boxscore.formats.lines import Lines, sample_fields
from boxscore.formats.source import Source
from boxscore.tables import Encoded, Images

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


def shared_columns(lines: Lines, paths: Sequence[str]) -> dict[str, Any]:
    """The arguments of a table, but for coordinates and scores. An image may have no file."""
    ids = image_ids(paths)
    codes, words = lines.words
    numbers = [WHOLE_NUMBER.fullmatch(word) for word in words]
    labels = [int(number[1]) for number in numbers if number] if all(numbers) else words
    return {
        "image_ids": Encoded(lines.file, ids),
        "labels": Encoded(codes, labels),
        "images": Images.of(ids, complete=False),
        "origin": lines.origin,
        "copy": False,
    }
