"""Writes files whole or not at all."""

import os
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from boxscore.support.errors import InputError
from boxscore.support.options import PathLike


def make_folder(folder: PathLike) -> None:
    """Make a folder for output, and its parents, unless it exists."""
    try:
        Path(folder).mkdir(parents=True, exist_ok=True)
    except OSError as error:
        raise InputError(f"Cannot make the folder {folder}: {error.strerror}.") from error


@contextmanager
def atomic_path(destination: PathLike) -> Iterator[Path]:
    """A path to write to, which replaces `destination` only if the block succeeds."""
    given = Path(destination)
    try:
        if given.exists() and not given.is_file():
            yield given  # A pipe or a device, such as /dev/stdout, must not be replaced.
            return
        target = given.resolve()
        draft = target.with_name(f".{os.urandom(6).hex()}{target.suffix}")
        try:
            yield draft
            if target.exists():
                draft.chmod(target.stat().st_mode)
            draft.replace(target)
        finally:
            draft.unlink(missing_ok=True)
    except OSError as error:
        raise InputError(f"Cannot write {given}: {error.strerror or error}.") from error
