"""The "images" and "categories" sections, as catalogs."""

from __future__ import annotations

from collections.abc import Mapping
from typing import Any

import numpy as np

from boxscore.formats.coco.document import Document
from boxscore.support.arrays import Floats
from boxscore.support.errors import InputError, show
from boxscore.tables import Classes, Images, Origin


def images_of(document: Document) -> Images | None:
    """The declared images, if there are any."""
    entries, ids, origin = _entries(document, "images", "image")
    if not entries:
        return None
    names, sizes = _names(entries, ids, "file_name"), sizes_of(entries)
    # `convert` writes this key where its source leaves out the images without objects.
    complete = document.sections.get("lists_all_images") is not False
    return Images.of(ids, names, sizes=sizes, complete=complete, origin=origin)


def classes_of(document: Document) -> Classes | None:
    """The declared classes, if there are any."""
    entries, ids, origin = _entries(document, "categories", "category")
    return Classes.of(ids, _names(entries, ids, "name"), origin=origin) if entries else None


def _entries(document: Document, key: str, unit: str) -> tuple[list[Any], list[Any], Origin]:
    entries, origin = document.sections.get(key) or [], Origin(document.origin.name, unit=unit)
    if not isinstance(entries, list | tuple):
        raise InputError(f'{origin.name}: "{key}" must be a list, but found {show(entries)}.')
    try:
        return list(entries), [entry["id"] for entry in entries], origin
    except (LookupError, TypeError):
        row = next(i for i, e in enumerate(entries) if not isinstance(e, Mapping) or "id" not in e)
        problem = f'expected an object with an "id", but found {show(entries[row])}.'
        raise origin.error(row, problem) from None


def _names(entries: list[Any], ids: list[Any], key: str) -> list[Any] | None:
    """An entry without a name goes by its id, unless none has one."""
    names = [entry.get(key) for entry in entries]
    if not any(names):
        return None
    return names if all(names) else [name or own for name, own in zip(names, ids, strict=True)]


def sizes_of(entries: list[Any]) -> Floats | None:
    """Sizes are optional here. What needs one refuses its absence."""
    try:
        sides = [[entry.get(side) for entry in entries] for side in ("width", "height")]
        sizes = np.array(sides, np.float64).T
    except (TypeError, ValueError, OverflowError):
        return None
    return np.where(np.isfinite(sizes) & (sizes > 0), sizes, np.nan) if sizes.ndim == 2 else None
