"""Open Images' CSV of verified image-level labels: ImageID, LabelName and Confidence (1 or 0)."""

from __future__ import annotations

import csv
import io

import numpy as np

from boxscore.formats.federation.joining import find_or_add
from boxscore.formats.source import open_source
from boxscore.support.errors import InputError, show, show_some
from boxscore.support.options import PathLike
from boxscore.tables import Origin, Truth, VerifiedLabels
from boxscore.tables.ids import encode

COLUMNS = "ImageID", "LabelName", "Confidence"
PRESENT = {"1": True, "1.0": True, "0": False, "0.0": False}


def with_image_labels(truth: Truth, path: PathLike) -> Truth:
    """`truth` with these verified labels, and with the images and classes that only they name."""
    image_ids, names, present, origin = _read(path)
    positions, catalogs = [], {}
    for kind, written in ("images", image_ids), ("classes", names):
        known = getattr(truth, kind)
        codes, distinct = encode(written, kind, origin)
        found, catalogs[kind] = find_or_add(distinct.tolist(), known)
        if len(known) and (found >= len(known)).all():
            raise InputError(
                f"{origin.name} and {truth.origin.name} have no {kind} in common: one has "
                f"{show_some(distinct.tolist())}, and the other {show_some(known.titles())}. "
                "Check that both are for the same split, and use the same names."
            )
        positions.append(found[codes])
    image, label = positions
    verified = VerifiedLabels(image, label, np.array(present), np.ones(len(present), np.bool_))
    return truth.replace(verified=verified, **catalogs)


def _read(path: PathLike) -> tuple[list[str], list[str], list[bool], Origin]:
    image_ids, names, present = [], [], []
    with open_source(path) as source:
        lines = csv.reader(io.TextIOWrapper(source.stream, "utf-8-sig", newline=""))
        try:
            header = [title.strip().lower() for title in next(lines, [])]
            if not {title.lower() for title in COLUMNS} <= set(header):
                raise InputError(
                    f"{source.name} needs the columns {', '.join(COLUMNS)}, "
                    f"but has {show_some(header, most=6) or 'none'}."
                )
            image, name, confidence = (header.index(title.lower()) for title in COLUMNS)
            for cells in filter(any, lines):
                if len(cells) != len(header) or cells[confidence].strip() not in PRESENT:
                    raise InputError(
                        f"{source.name}, line {lines.line_num}: expected {len(header)} fields with a "
                        f"Confidence of 1 or 0, but found {show(','.join(cells))}. "
                        "Give the human-verified labels, not the machine-generated ones."
                    )
                image_ids.append(cells[image].strip())
                names.append(cells[name].strip())
                present.append(PRESENT[cells[confidence].strip()])
        except (UnicodeDecodeError, csv.Error) as error:
            raise InputError(f"Cannot read {source.name} as CSV in UTF-8: {error}.") from None
    if not present:
        raise InputError(f"{source.name} has no labels, so nothing was loaded.")
    return image_ids, names, present, Origin(source.name, unit="label")
