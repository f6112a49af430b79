"""LVIS's additions to a COCO dataset: two lists of classes per image, and class frequencies."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from dataclasses import replace
from itertools import chain
from typing import Any

import numpy as np

from boxscore.support.arrays import Indices
from boxscore.support.errors import show
from boxscore.tables import Classes, Origin, Truth, VerifiedLabels
from boxscore.tables.catalogs import Catalog
from boxscore.tables.ids import encode, positions

ABSENT, PARTLY_LABELLED = "neg_category_ids", "not_exhaustive_category_ids"
FREQUENCIES = "r", "c", "f"


def with_lvis_fields(truth: Truth, sections: Mapping[str, Any]) -> Truth:
    """`truth` with what its document's "images" and "categories", already checked, say of LVIS."""
    images, categories = sections["images"], sections.get("categories") or []
    if any(entry.get("frequency") in FREQUENCIES for entry in categories):
        truth = truth.replace(classes=_with_frequency(truth, categories))
    if not any(ABSENT in entry or PARTLY_LABELLED in entry for entry in images):
        return truth
    absent, partly = (_listed_classes(truth, images, key) for key in (ABSENT, PARTLY_LABELLED))
    image, label = np.concatenate([absent, partly], axis=1)
    present = np.arange(len(image)) >= absent.shape[1]
    return truth.replace(verified=VerifiedLabels(image, label, present, exhaustive=~present))


def _with_frequency(truth: Truth, categories: Sequence[Mapping[str, Any]]) -> Classes:
    origin = Origin(truth.origin.name, unit="category")
    given = [entry.get("frequency") for entry in categories]
    frequency = np.full(len(truth.classes), "", "U1")
    places = _find([entry["id"] for entry in categories], truth.classes, "id", origin)
    frequency[places] = [letter if letter in FREQUENCIES else "" for letter in given]
    return replace(truth.classes, frequency=frequency)


def _listed_classes(truth: Truth, images: Sequence[Mapping[str, Any]], key: str) -> Indices:
    """[2, N] image and class positions. A class that the file does not declare is left out."""
    origin = Origin(truth.origin.name, unit="image")
    lists = [() if entry.get(key) is None else entry[key] for entry in images]
    for row, listed in enumerate(lists):
        if not isinstance(listed, list | tuple | np.ndarray):
            raise origin.error(row, f'"{key}" must be a list, but found {show(listed)}.')
    owner = np.repeat(np.arange(len(lists)), list(map(len, lists)))
    image = _find([entry["id"] for entry in images], truth.images, "id", origin)[owner]
    within_lists = replace(origin, locate=lambda row: origin.where(owner[row]))
    label = _find(list(chain(*lists)), truth.classes, f'each of "{key}"', within_lists)
    return np.array([image, label], np.int32)[:, label >= 0]


def _find(ids: list[Any], catalog: Catalog, name: str, origin: Origin) -> Indices:
    codes, distinct = encode(ids, name, origin)
    return positions(distinct, catalog.ids)[codes]
