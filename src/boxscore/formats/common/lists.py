"""Files that list one thing per line."""

import re

from boxscore.formats.common.source import decode, open_source
from boxscore.support.options import PathLike

# VOC's per-class sets say after each image whether it has the class. All the images are scored.
WITH_PRESENCE = re.compile(r"(.*\S)\s+(?:-1|0|1)")
MOST_LIST_BYTES = 1 << 28


def read_list(path: PathLike) -> list[str]:
    """A file's lines, stripped."""
    with open_source(path) as source:
        lines = decode(source.read(MOST_LIST_BYTES), source.name).splitlines()
    return [line.strip() for line in lines]


def read_image_set(path: PathLike) -> list[str]:
    """The images that a file lists, each once."""
    lines = [line for line in read_list(path) if line and not line.startswith("# ")]
    pairs = [pair[1] for line in lines if (pair := WITH_PRESENCE.fullmatch(line))]
    # "photo 0" and "photo 1" are two names, not one image listed twice.
    return pairs if len(set(pairs)) == len(lines) else list(dict.fromkeys(lines))
