"""LabelMe's JSON: one file per image. AnyLabeling and X-AnyLabeling write it too."""

import base64
import io
import re
from typing import Any

import numpy as np

from boxscore.formats.common.folder import file_stem, image_ids, read_files
from boxscore.formats.common.memo import remembered
from boxscore.formats.common.settings import parse_json
from boxscore.formats.common.source import Source, head_text, open_source
from boxscore.formats.labelling import figures
from boxscore.formats.labelling.documents import label_text, records
from boxscore.formats.labelling.export import Export
from boxscore.formats.labelling.figures import Figure, numbers
from boxscore.formats.labelling.objects import predictions_of, truth_of
from boxscore.formats.labelling.painting import bitmap, check_pixels
from boxscore.support.arrays import Floats
from boxscore.support.errors import InputError, show
from boxscore.support.options import Options
from boxscore.tables import Predictions, Truth

# With sorted keys, the embedded image can fill the whole head.
SIGNATURE = re.compile(r'"shapes"\s*:\s*\[|"image(Data|Path)"\s*:')
FILES_TO_RECOGNISE = 3
NOT_OBJECTS = "__ignore__", "_background_"  # LabelMe's own names for void and background.
POINT_LISTS: dict[str, Any] = {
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
    return truth_of(_read(source), options)


def read_predictions(source: Source, options: Options) -> Predictions:
    """The same, where each shape has a "score"."""
    return predictions_of(_read(source), options)


def _has_signature(head: bytes) -> bool:
    text = head_text(head).lstrip()
    return text.startswith("{") and '"images"' not in text and bool(SIGNATURE.search(text))


@remembered
def _read(source: Source) -> Export:
    # LabelMe saves no file for an image on which nothing was drawn.
    export = Export(source.name, complete=not source.is_folder)
    paths = source.files(".json") if source.is_folder else [source.name]
    names = []
    for path, data in zip(paths, read_files(source, paths), strict=True):
        document = _document(data, path)
        written = str(document.get("imagePath") or "").replace("\\", "/")
        names.append(written.rpartition("/")[2] or file_stem(path))
        export.add_image(path, document.get("imageWidth"), document.get("imageHeight"), path)
        for number, shape in enumerate(records(document["shapes"], '"shapes"', path), start=1):
            _add_shape(export, shape, f"{path}, shape {number}")
    # Files that were copied or renamed keep a stale "imagePath".
    names = names if len(set(names)) == len(names) else image_ids(paths)
    export.sizes = dict(zip(names, export.sizes.values(), strict=True))
    return export


def _document(data: bytes, path: str) -> dict[str, Any]:
    document = parse_json(data, path)
    if not isinstance(document, dict) or "shapes" not in document:
        raise InputError(f'{path} has no "shapes", so it is not a LabelMe file.')
    return document


def _add_shape(export: Export, shape: dict[str, Any], place: str) -> None:
    label = label_text(shape.get("label"), place)
    if label in NOT_OBJECTS or (figure := _figure(shape, label, place)) is None:
        return
    export.add(figure, label, place, shape.get("group_id"))
    flags = shape.get("flags")
    if flags and isinstance(flags, dict):  # They are only ever true or false, and so no scores.
        shape = shape | flags | {"score": shape.get("score", shape.get("confidence"))}
    export.mark(shape)


def _figure(shape: dict[str, Any], label: str, place: str) -> Figure | None:
    kind, written = str(shape.get("shape_type") or "polygon"), shape.get("points")
    match kind, written:
        case "rectangle", [[x, y], [other_x, other_y]]:
            return figures.box(x, y, other_x, other_y, place)
    points = numbers(written, place, (-1, 2))
    if kind == "rectangle" and len(points) == 4:
        return Figure("box", np.sort(points, axis=0)[[0, -1]])
    if kind == "circle" and len(points) == 2:
        return figures.ellipse(points[0].tolist(), np.hypot(*(points[1] - points[0])))
    if kind == "point" and len(points) == 1:
        return Figure("points", points, keypoints=((label, figures.VISIBLE),))
    if kind == "mask":
        return _mask(shape.get("mask"), points[0], place)
    if kind in POINT_LISTS:
        return Figure(POINT_LISTS[kind], points)
    raise InputError(f"{place}: a {show(kind)} of {len(points)} points is not a known shape.")


def _mask(encoded: Any, corner: Floats, place: str) -> Figure | None:
    """A PNG of the mask's own box, in base 64."""
    from PIL import Image

    try:
        with Image.open(io.BytesIO(base64.b64decode(encoded)), formats=["PNG"]) as picture:
            check_pixels(picture.width * picture.height, place)
            pixels = np.asarray(picture.convert("L")) > 0
    except (OSError, TypeError, ValueError, SyntaxError, Image.DecompressionBombError) as error:
        raise InputError(f"{place}: the mask is not a PNG in base 64 ({error}).") from None
    edges = np.flatnonzero(np.diff(pixels.ravel(), prepend=False, append=False))
    return bitmap(edges, pixels.shape[1], place, int(corner[0]), int(corner[1]))
