"""The "images" and "categories" sections, as catalogs."""

from collections.abc import Mapping, Sequence
from functools import cached_property
from typing import Any

from boxscore.formats.coco.document import Document
from boxscore.formats.coco.entries import Entries, by_key, entries_of
from boxscore.formats.common.values import usable_sizes
from boxscore.formats.federation.lvis import (
    ABSENT,
    PARTLY_LABELLED,
    frequencies,
    verified_labels,
)
from boxscore.support.arrays import Floats
from boxscore.tables import Classes, Images, Origin, VerifiedLabels

SIDES = "width", "height"
IMAGE_KEYS = "id", "file_name", *SIDES, ABSENT, PARTLY_LABELLED
CATEGORY_KEYS = "id", "name", "frequency"


class Catalogs:
    """What a document declares. `images` and `classes` are None where it lists none."""

    def __init__(self, document: Document) -> None:
        self._sections, self._name = document.sections, document.origin.name
        self._origin = Origin(self._name, unit="image")
        self._entries = entries_of(self._sections, "images", IMAGE_KEYS, self._origin)

    @cached_property
    def images(self) -> Images | None:
        """With their file names and sizes."""
        if not (ids := self._entries["id"]):
            return None
        # `convert` writes this key where its source leaves out the images without objects.
        complete = self._sections.get("lists_all_images") is not False
        names, sizes = _names(self._entries, "file_name"), _sizes(self._entries)
        return Images.of(ids, names, sizes=sizes, complete=complete, origin=self._origin)

    @cached_property
    def classes(self) -> Classes | None:
        """With their names and LVIS's frequencies."""
        origin = Origin(self._name, unit="category")
        entries = entries_of(self._sections, "categories", CATEGORY_KEYS, origin)
        if not entries["id"]:
            return None
        names, letters = _names(entries, "name"), frequencies(entries["frequency"])
        return Classes.of(entries["id"], names, frequency=letters, origin=origin)

    def verified(self, images: Images, classes: Classes) -> VerifiedLabels | None:
        """What LVIS's entries for the images say, as positions in a table's own catalogs."""
        return verified_labels(self._entries, images, classes, self._origin)


def sizes_of(images: Sequence[Mapping[str, Any]]) -> Floats:
    """The widths and heights in a list of COCO's dicts."""
    return _sizes(by_key(images, SIDES))


def _names(entries: Entries, key: str) -> list[Any] | None:
    """An entry without a name goes by its id, unless none has one."""
    names = entries[key]
    if all(names):
        return names
    named = zip(names, entries["id"], strict=True)
    return [name or own for name, own in named] if any(names) else None


def _sizes(entries: Entries) -> Floats:
    return usable_sizes(list(zip(*(entries[side] for side in SIDES), strict=True)))
