"""Finds the images and classes that a side file names in the truth's catalogs."""

from collections.abc import Sequence

import numpy as np

from boxscore.formats.common.filenames import ABSENT, AMBIGUOUS, join_by, stem
from boxscore.support.arrays import Indices
from boxscore.support.errors import InputError, show
from boxscore.support.options import Id
from boxscore.tables import Images
from boxscore.tables.catalogs import Catalog


def find_written(written: Sequence[Id], catalog: Catalog) -> Indices:
    """Each key's position by id, else by name, else by an image's file stem. -1 if absent."""
    found = join_by(str, written, catalog.ids.tolist())
    if catalog.names is not None:
        for key in (str, stem) if isinstance(catalog, Images) else (str,):
            if (absent := found == ABSENT).any():
                found[absent] = join_by(key, written, catalog.titles())[absent]
    if (ambiguous := found == AMBIGUOUS).any():
        name, kind = show(written[int(ambiguous.argmax())]), type(catalog).__name__.lower()
        raise InputError(f"{name} fits several of the truth's {kind}. Use their ids.")
    return found


def find_or_add[C: Catalog](written: Sequence[Id], catalog: C) -> tuple[Indices, C]:
    """The positions of distinct keys, in a catalog that has gained those it lacked."""
    found = find_written(written, catalog)
    new = np.flatnonzero(found < 0)
    found[new] = len(catalog) + np.arange(len(new))
    return found, catalog.extended(Catalog.of([written[row] for row in new.tolist()]))
