"""Predictions in one text file per class, each line an image, a score and coordinates."""

import re
from collections.abc import Sequence
from typing import Any

from boxscore.formats.common.folder import file_stem
from boxscore.formats.common.lines import Grammar, read_lines
from boxscore.formats.common.source import Source
from boxscore.support.arrays import Floats
from boxscore.support.errors import InputError, show
from boxscore.tables import Classes, Encoded


def class_files(source: Source, pattern: re.Pattern[str]) -> list[str]:
    """The text files whose stems fit `pattern`."""
    start = len(str(source.path)) if source.is_folder and source.path.name else 0
    # Every pattern has an underscore, which rules most folders of label files out at little cost.
    paths = [path for path in source.files(".txt") if "_" in path[start:]]
    return [path for path in paths if pattern.fullmatch(file_stem(path))]


def read_class_files(
    source: Source, paths: Sequence[str], pattern: re.Pattern[str], grammar: Grammar
) -> tuple[Floats, dict[str, Any]]:
    """The coordinates, and the other arguments of `Predictions`.

    A file's class is the group "name" of `pattern`, or else its whole stem.
    """
    if not paths:
        raise InputError(f"{source.name} has no .txt files, so nothing was loaded.")
    file_of: dict[str, str] = {}
    for path in paths:
        match = pattern.fullmatch(file_stem(path))
        name = match["name"] if match else file_stem(path)
        if file_of.setdefault(name, path) != path:
            raise InputError(
                f"{file_of[name]} and {path} are both for the class {show(name)}. "
                "Keep each run's files in a folder of their own."
            )
    lines = read_lines(source, paths, grammar)
    numbers = lines.numbers.reshape(len(lines), grammar.width or -1)
    return numbers[:, 1:], {
        "image_ids": lines.words,
        "labels": Encoded(lines.file, list(file_of)),
        "classes": Classes.of(list(file_of)),
        "scores": numbers[:, 0],
        "origin": lines.origin,
        "copy": False,
    }
