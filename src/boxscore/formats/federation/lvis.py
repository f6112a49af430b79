"""LVIS's additions to a COCO dataset: two lists of classes per image, and class frequencies."""

from collections.abc import Mapping, Sequence
from itertools import chain
from types import NoneType
from typing import Any

import numpy as np

from boxscore.support.arrays import Indices
from boxscore.support.errors import show
from boxscore.tables import Classes, Images, Origin, VerifiedLabels
from boxscore.tables.catalogs import Catalog
from boxscore.tables.ids import encode, positions

ABSENT, PARTLY_LABELLED = "neg_category_ids", "not_exhaustive_category_ids"
FREQUENCIES = "r", "c", "f"


def frequencies(given: Sequence[Any]) -> list[str] | None:
    """Each class's letter, or "" where it has none. None if no class has one."""
    if not any(given):
        return None
    letters = [letter if letter in FREQUENCIES else "" for letter in given]
    return letters if any(letters) else None


def verified_labels(
    entries: Mapping[str, Sequence[Any]], images: Images, classes: Classes, origin: Origin
) -> VerifiedLabels | None:
    """From the values of "id" and of the two lists for each image. None if none has a list."""
    if all(set(map(type, entries[key])) == {NoneType} for key in (ABSENT, PARTLY_LABELLED)):
        return None
    owners = _find(entries["id"], images, "id", origin)
    absent, partly = (
        _listed_classes(entries[key], key, owners, classes, origin)
        for key in (ABSENT, PARTLY_LABELLED)
    )
    image, label = np.concatenate([absent, partly], axis=1)
    present = np.arange(len(image)) >= absent.shape[1]
    return VerifiedLabels(image, label, present, exhaustive=~present)


def _listed_classes(
    given: Sequence[Any], key: str, owners: Indices, classes: Classes, origin: Origin
) -> Indices:
    """[2, N] image and class positions. A class that the file does not declare is left out."""
    lists = [() if listed is None else listed for listed in given]
    for row, listed in enumerate(lists):
        if not isinstance(listed, list | tuple | np.ndarray):
            raise origin.error(row, f'"{key}" must be a list, but found {show(listed)}.')
    entry = np.repeat(np.arange(len(lists)), list(map(len, lists)))
    label = _find(list(chain(*lists)), classes, f'each of "{key}"', origin.among(entry))
    return np.array([owners[entry], label], np.int32)[:, label >= 0]


def _find(ids: Sequence[Any], catalog: Catalog, name: str, origin: Origin) -> Indices:
    codes, distinct = encode(ids, name, origin)
    return positions(distinct, catalog.ids)[codes]
