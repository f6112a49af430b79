"""The formats, and how one is chosen for a path."""

from __future__ import annotations

from importlib import import_module
from types import ModuleType

from boxscore.formats.source import Source
from boxscore.support.errors import InputError, choose

# Each format's module, in the order in which they are tried. A module has `recognises(source)`,
# and `read_truth(source, options)`, `read_predictions(source, options)` or both.
FORMATS = {
    "coco": "boxscore.formats.coco",
}


def format_of(source: Source, named: str | None) -> ModuleType:
    """The named format's module, or the first that recognises `source`."""
    if named is not None:
        return import_module(choose("format", named, FORMATS))
    for module in map(import_module, FORMATS.values()):
        if module.recognises(source):
            return module
    raise InputError(f"{source.name} is not in a known format ({', '.join(FORMATS)}).")
