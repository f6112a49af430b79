"""Checks where a command will write, before it does any work."""

import os
from collections.abc import Iterable
from pathlib import Path

from boxscore.support.errors import InputError
from boxscore.support.files import make_folder


def check_destinations(outputs: Iterable[str | Path | None], inputs: Iterable[object]) -> None:
    """Refuse to write over any of `inputs` that names a file, and make the folders needed."""
    # Unlike pathlib's, this test takes any text, however long.
    sources = [given for given in inputs if isinstance(given, str) and os.path.isfile(given)]  # noqa: PTH113
    for output in (Path(given) for given in outputs if given is not None):
        if output.is_file() and any(map(output.samefile, sources)):
            raise InputError(f"{output} is an input, and would be lost. Write somewhere else.")
        make_folder(output.parent)
