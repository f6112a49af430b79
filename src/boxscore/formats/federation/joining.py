"""Finds the images and classes that a side file names in the truth's catalogs."""

from __future__ import annotations

from collections.abc import Sequence
from typing import TypeVar

import numpy as np

from boxscore.formats.filenames import stem
from boxscore.support.arrays import Indices
from boxscore.support.options import Id
from boxscore.tables import Images
from boxscore.tables.catalogs import Catalog

C = TypeVar("C", bound=Catalog)


def find_written(written: Sequence[Id], catalog: Catalog) -> Indices:
    """Each key's position by id, else by name, else by an image's file stem. -1 if absent."""
    spellings = [catalog.titles(), list(map(str, catalog.ids.tolist()))]
    if isinstance(catalog, Images) and catalog.names is not None:
        spellings.insert(0, [stem(name) for name in catalog.titles()])
    place = {text: position for texts in spellings for position, text in enumerate(texts)}
    return np.array([place.get(str(key), -1) for key in written], np.int32)


def find_or_add(written: Sequence[Id], catalog: C) -> tuple[Indices, C]:
    """The positions of distinct keys, in a catalog that has gained those it lacked."""
    found = find_written(written, catalog)
    new = np.flatnonzero(found < 0)
    found[new] = len(catalog) + np.arange(len(new))
    return found, catalog.extended(Catalog.of([written[row] for row in new.tolist()]))
