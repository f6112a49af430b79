"""DOTA: one text file of oriented boxes per image, and results in `Task1_<class>.txt` files."""

import re
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

import numpy as np

from boxscore.formats.common.folder import image_ids, subfolder
from boxscore.formats.common.lines import Grammar, is_number, read_lines, sample_fields
from boxscore.formats.common.per_class import class_files, read_class_files
from boxscore.formats.common.per_image import label_files
from boxscore.formats.common.source import Source, open_source
from boxscore.support.arrays import Floats
from boxscore.support.errors import InputError
from boxscore.support.options import Options
from boxscore.tables import Encoded, Images, Masks, Origin, Predictions, Truth

COORDINATES = 8
HEADER = re.compile(r"(imagesource|gsd|acquisition dates?)\s*:", re.IGNORECASE)
ORIENTED_FILE = re.compile(r"Task1_(?P<name>.+)", re.IGNORECASE)
UPRIGHT_FILE = re.compile(r"Task2_(?P<name>.+)", re.IGNORECASE)
ORIENTED_LINE = Grammar("an image, a score and four corners", 1 + COORDINATES)
UPRIGHT_LINE = Grammar("an image, a score and xmin ymin xmax ymax", 5)


def _class_first(fields: list[str]) -> list[str] | None:
    """Any other line stays as it is, to be refused."""
    corners, rest = fields[:COORDINATES], fields[COORDINATES:]
    if len(rest) > 1 and is_number(rest[-1]):
        return [*rest[:-1], *corners, rest[-1]]
    if rest and not is_number(rest[0]):
        return [*rest, *corners, "0"]
    return None if HEADER.match(" ".join(fields)) else fields


OBJECT = Grammar(
    "four corners, a class and a difficulty",
    COORDINATES + 1,
    _class_first,
    usual=(COORDINATES, 1),
    header=re.compile(rf"({HEADER.pattern}[^\r\n]*(\r?\n|\Z))+".encode(), re.IGNORECASE),
)


def recognises(source: Source) -> bool:
    """`Task1_` or `Task2_` files, lines of eight numbers and a name, or a `labelTxt` folder."""
    if class_files(source, ORIENTED_FILE) or class_files(source, UPRIGHT_FILE):
        return True
    with _labels(source) as labels:
        return any(
            list(map(is_number, fields[: COORDINATES + 1])) == [True] * COORDINATES + [False]
            for fields in sample_fields(labels, labels.files(".txt"))
        )


def read_truth(source: Source, options: Options) -> Truth:
    """Lines of `x1 y1 ... x4 y4 class [difficulty]`. Any difficulty but 0 is difficult."""
    if class_files(source, ORIENTED_FILE):
        raise InputError(f"{source.name} holds results. Truth comes first, then predictions.")
    with _labels(source) as labels:
        paths = label_files(labels)
        if not paths:
            raise InputError(f"{source.name} has no .txt files, so nothing was loaded.")
        lines = read_lines(labels, paths, OBJECT)
    numbers, ids = lines.numbers.reshape(-1, COORDINATES + 1), image_ids(paths)
    return Truth(
        image_ids=Encoded(lines.file, ids),
        labels=lines.words,
        difficult=numbers[:, COORDINATES],
        images=Images.of(ids),
        origin=lines.origin,
        **_places(numbers[:, :COORDINATES], lines.origin, options),
    )


def read_predictions(source: Source, options: Options) -> Predictions:
    """Task 1's oriented boxes, or task 2's upright ones."""
    oriented, upright = class_files(source, ORIENTED_FILE), class_files(source, UPRIGHT_FILE)
    if upright and (not oriented or options.get("geometry", "box") == "box"):
        boxes, columns = read_class_files(source, upright, UPRIGHT_FILE, UPRIGHT_LINE)
        return Predictions(boxes=boxes, layout="xyxy", **columns)
    if not oriented and "pred_format" not in options:
        raise InputError(f"{source.name} holds labels, which have no scores. Truth comes first.")
    paths = oriented or source.files(".txt")
    corners, columns = read_class_files(source, paths, ORIENTED_FILE, ORIENTED_LINE)
    return Predictions(**_places(corners, columns["origin"], options), **columns)


@contextmanager
def _labels(source: Source) -> Iterator[Source]:
    """A split's folder stands for the folder of labels in it."""
    if folder := subfolder(source.path, "labelTxt", "annfiles"):
        with open_source(folder) as inner:
            yield inner
    else:
        yield source


def _places(corners: Floats, origin: Origin, options: Options) -> dict[str, Any]:
    geometry = options.get("geometry", "box")
    if geometry == "oriented":
        return {"corners": corners}
    if geometry == "mask":
        lengths = np.full(len(corners), COORDINATES // 2)
        return {"masks": Masks.of_outlines(corners.reshape(-1, 2), lengths, origin)}
    # NumPy is far quicker to reduce a first axis.
    points = corners.T.copy().reshape(COORDINATES // 2, 2, -1)
    return {"boxes": np.vstack([points.min(axis=0), points.max(axis=0)]).T, "layout": "xyxy"}
