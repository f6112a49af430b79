"""LabelMe's JSON: one file per image. AnyLabeling and X-AnyLabeling write it too."""

from __future__ import annotations

import base64
import io
import re
from collections import Counter
from pathlib import Path
from typing import Any

import numpy as np

from boxscore.formats.folder import read_files
from boxscore.formats.labelling import figures
from boxscore.formats.labelling.documents import label_text, records
from boxscore.formats.labelling.figures import Drawn, Figure, is_true, numbers
from boxscore.formats.labelling.objects import Export
from boxscore.formats.settings import parse_json
from boxscore.formats.source import Source, head_text, open_source
from boxscore.support.arrays import Floats
from boxscore.support.errors import InputError, show
from boxscore.support.options import Options
from boxscore.tables import Predictions, Truth

# With sorted keys, the embedded image can fill the whole head.
SIGNATURE = re.compile(r'"shapes"\s*:\s*\[|"image(Data|Path)"\s*:')
FILES_TO_RECOGNISE = 3
NOT_OBJECTS = "__ignore__", "_background_"  # LabelMe's own names for void and background.
POINT_LISTS = {
    "polygon": "polygon",
    "oriented_rectangle": "quad",
    "rotation": "quad",
    "line": "line",
    "linestrip": "line",
    "points": "points",
}


def recognises(source: Source) -> bool:
    """A JSON object with "shapes", or a folder of them."""
    if not source.is_folder:
        return _has_signature(source.head)
    for path in source.files(".json")[:FILES_TO_RECOGNISE]:
        with open_source(path) as file:
            if _has_signature(file.head):
                return True
    return False


def read_truth(source: Source, options: Options) -> Truth:
    """The shapes of one file or of a folder."""
    return _read(source).truth(options)


def read_predictions(source: Source, options: Options) -> Predictions:
    """The same, where each shape has a "score"."""
    return _read(source).predictions(options)


def _has_signature(head: bytes) -> bool:
    text = head_text(head).lstrip()
    return text.startswith("{") and '"images"' not in text and bool(SIGNATURE.search(text))


def _read(source: Source) -> Export:
    # LabelMe saves no file for an image on which nothing was drawn.
    export = Export(source.name, complete=not source.is_folder)
    paths = source.files(".json") if source.is_folder else [source.name]
    contents = zip(paths, read_files(source, paths), strict=True)
    documents = {path: _document(data, path) for path, data in contents}
    names = [_image_name(document, path) for path, document in documents.items()]
    if max(Counter(names).values(), default=0) > 1:
        # Files that were copied or renamed keep a stale "imagePath".
        names = [Path(path).stem for path in documents]
    for image, (path, document) in zip(names, documents.items(), strict=True):
        export.add_image(image, document.get("imageWidth"), document.get("imageHeight"), path)
        drawn, groups = [], []
        for number, shape in enumerate(records(document["shapes"], '"shapes"', path), start=1):
            if part := _drawn(shape, image, f"{path}, shape {number}"):
                drawn.append(part)
                groups.append(shape.get("group_id"))
        export.objects += figures.grouped(drawn, groups)
    return export


def _document(data: bytes, path: str) -> dict[str, Any]:
    document = parse_json(data, path)
    if not isinstance(document, dict) or "shapes" not in document:
        raise InputError(f'{path} has no "shapes", so it is not a LabelMe file.')
    document.pop("imageData", None)  # It is large.
    return document


def _image_name(document: dict[str, Any], path: str) -> str:
    written = str(document.get("imagePath") or "").replace("\\", "/")
    return written.rpartition("/")[2] or Path(path).stem


def _drawn(shape: dict[str, Any], image: str, place: str) -> Drawn | None:
    label = label_text(shape.get("label"), place)
    if label in NOT_OBJECTS or (figure := _figure(shape, label, place)) is None:
        return None
    flags = shape | shape["flags"] if isinstance(shape.get("flags"), dict) else shape
    return Drawn(
        image,
        label,
        place,
        [figure],
        score=shape.get("score", shape.get("confidence")),
        crowd=is_true(flags.get("iscrowd", flags.get("crowd"))),
        difficult=is_true(flags.get("difficult")),
    )


def _figure(shape: dict[str, Any], label: str, place: str) -> Figure | None:
    kind = str(shape.get("shape_type") or "polygon")
    points = numbers(shape.get("points"), place, (-1, 2))
    if kind == "rectangle" and len(points) in (2, 4):
        return figures.box(points)
    if kind == "circle" and len(points) == 2:
        return figures.ellipse(points[0], np.hypot(*(points[1] - points[0])))
    if kind == "point" and len(points) == 1:
        return Figure("points", points, keypoints=((label, figures.VISIBLE),))
    if kind == "mask":
        return _mask(shape.get("mask"), points[0], place)
    if kind in POINT_LISTS:
        return Figure(POINT_LISTS[kind], points)  # type: ignore[arg-type]
    raise InputError(f"{place}: a {show(kind)} of {len(points)} points is not a known shape.")


def _mask(encoded: Any, corner: Floats, place: str) -> Figure | None:
    """A PNG of the mask's own box, in base 64."""
    from PIL import Image

    try:
        with Image.open(io.BytesIO(base64.b64decode(encoded)), formats=["PNG"]) as picture:
            figures.check_pixels(picture.width * picture.height, place)
            pixels = np.asarray(picture.convert("L")) > 0
    except (OSError, TypeError, ValueError, SyntaxError, Image.DecompressionBombError) as error:
        raise InputError(f"{place}: the mask is not a PNG in base 64 ({error}).") from None
    return figures.bitmap(pixels, int(corner[0]), int(corner[1]))
