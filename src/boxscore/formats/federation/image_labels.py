"""Open Images' table of verified image-level labels: ImageID, LabelName and Confidence (1 or 0)."""

import numpy as np

from boxscore.formats.federation.joining import find_or_add
from boxscore.formats.tabular import open_sheet
from boxscore.support.errors import InputError, show_some
from boxscore.support.options import PathLike
from boxscore.tables import Truth, VerifiedLabels
from boxscore.tables.ids import encode

KEY_COLUMNS = {"images": "ImageID", "classes": "LabelName"}


def with_image_labels(truth: Truth, path: PathLike) -> Truth:
    """`truth` with these verified labels, and with the images and classes that only they name."""
    sheet = open_sheet(path, "image labels")
    keys = {kind: sheet.ids(sheet.require(name)) for kind, name in KEY_COLUMNS.items()}
    confidence = sheet.numbers(sheet.require("Confidence"))
    if not len(confidence):
        raise InputError(f"{sheet.origin.name} has no labels, so nothing was loaded.")
    if len(unsure := np.flatnonzero((confidence != 0) & (confidence != 1))):
        raise sheet.origin.error(
            unsure[0],
            f"Confidence must be 1 or 0, but found {confidence[unsure[0]]}. "
            "Give the human-verified labels, not the machine-generated ones.",
        )
    positions, catalogs = [], {}
    for kind, column in keys.items():
        known = getattr(truth, kind)
        codes, distinct = encode(column, KEY_COLUMNS[kind], sheet.origin)
        found, catalogs[kind] = find_or_add(distinct.tolist(), known)
        if len(known) and (found >= len(known)).all():
            raise InputError(
                f"{sheet.origin.name} and {truth.origin.name} have no {kind} in common: one has "
                f"{show_some(distinct.tolist())}, and the other {show_some(known.titles())}. "
                "Check that both are for the same split, and use the same names."
            )
        positions.append(found[codes])
    image, label = positions
    verified = VerifiedLabels(image, label, confidence == 1, np.ones(len(image), np.bool_))
    return truth.replace(verified=verified, **catalogs)
