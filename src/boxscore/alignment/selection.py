"""The options that narrow what is scored: some images, some classes, or no classes at all."""

import os
from collections.abc import Iterable
from typing import Any

import numpy as np

from boxscore.alignment.classes import find_classes
from boxscore.alignment.images import find_images
from boxscore.formats.common.lists import read_image_set
from boxscore.support.arrays import Flags, Indices
from boxscore.support.errors import InputError, show_some
from boxscore.support.kernels.sorting import group_rows
from boxscore.tables import Classes, Images, Instances, Origin, Truth
from boxscore.tables.catalogs import Catalog
from boxscore.tables.conversion import to_numpy

EVERY_CLASS = Classes.of([0], ["all classes"])


def chosen_images(truth: Truth, image_set: Any) -> Flags:
    """Per image, whether `image_set` (ids, names or a file of them) lists it."""
    is_file = isinstance(image_set, str | os.PathLike)
    listed = read_image_set(image_set) if is_file else as_list(image_set)
    wanted = Images.of(listed, origin=Origin("the image set", unit="entry"))
    found = find_images(wanted, truth.images)
    if not truth.images.complete and (found >= 0).any():
        wanted, found = wanted.take(found >= 0), found[found >= 0]  # The rest are empty images.
    return _chosen("images", wanted, found, truth.images, truth.origin)


def chosen_classes(truth: Truth, classes: Any) -> Flags:
    """Per class, whether `classes` (ids or names) lists it."""
    wanted = Classes.of(as_list(classes), origin=Origin("classes", unit="entry"))
    # One at a time where needed, so that names and ids can be mixed.
    found = find_classes(wanted, truth)
    for index in np.flatnonzero(found < 0):
        found[index] = find_classes(wanted.take(np.array([index])), truth)[0]
    return _chosen("classes", wanted, found, truth.classes, truth.origin)


def merge_classes[T: Instances](table: T, scored_classes: Flags | None, by_class: bool) -> T:
    """The table with one class. `by_class` puts rows in class order, as COCO does to break ties."""
    if scored_classes is not None:
        table = table.take(scored_classes[table.label])
    if by_class:
        table = table.take(group_rows(table.label, len(table.classes))[0])
    return table.reindex("label", EVERY_CLASS, np.zeros(len(table.classes), np.int32))


def as_list(given: Any) -> list[Any]:
    """One id or name, or any collection of them, as a list."""
    if hasattr(given, "shape"):
        return list(to_numpy(given).ravel().tolist())
    return list(given) if isinstance(given, Iterable) and not isinstance(given, str) else [given]


def _chosen(kind: str, wanted: Catalog, found: Indices, among: Catalog, origin: Origin) -> Flags:
    if not len(wanted):
        raise InputError(f"The list of {kind} to score is empty.")
    if (found < 0).any():
        raise InputError(
            f"{origin.name} lacks {(found < 0).sum():,} of the {len(wanted):,} {kind} to score: "
            f"{show_some(wanted.ids[found < 0].tolist())}. It has {show_some(among.titles())}"
        )
    chosen = np.zeros(len(among), np.bool_)
    chosen[found] = True
    return chosen
