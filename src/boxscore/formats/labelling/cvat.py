"""CVAT's XML, "for images" and "for video"."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from boxscore.formats.common.memo import remembered
from boxscore.formats.common.regular import parse_list
from boxscore.formats.common.source import Source
from boxscore.formats.common.values import is_true
from boxscore.formats.common.xml import Element, root_tag, stream_xml
from boxscore.formats.labelling import figures
from boxscore.formats.labelling.export import Export
from boxscore.formats.labelling.figures import Figure, numbers
from boxscore.formats.labelling.objects import predictions_of, truth_of
from boxscore.formats.labelling.painting import bitmap, check_pixels
from boxscore.support.errors import InputError, show
from boxscore.support.options import Options
from boxscore.tables import Predictions, Truth

CORNERS = "xtl", "ytl", "xbr", "ybr"


def recognises(source: Source) -> bool:
    """An XML file whose root is <annotations>. VOC's is <annotation>."""
    return root_tag(source.head) == "annotations"


def read_truth(source: Source, options: Options) -> Truth:
    """An export's shapes."""
    return truth_of(_read(source), options)


def read_predictions(source: Source, options: Options) -> Predictions:
    """The same, where each has an attribute "score" or "confidence"."""
    return predictions_of(_read(source), options)


@remembered
def _read(source: Source) -> Export:
    export = Export(source.name)
    for element in stream_xml(source.read(), source.name, "image"):
        if element.tag == "image":
            _add_image(export, element)
    root = element
    for label in root.iterfind("meta/*/labels/label"):
        declared = export.keypoint_names if label.findtext("parent") else export.classes
        declared.append((label.findtext("name") or "").strip())
    if root.find("track") is not None:
        _add_tracks(export, root)
    return export


def _add_image(export: Export, image: Element) -> None:
    name = _required(image, "name", export)
    if name in export.sizes and image.get("task_id"):
        name = f"{image.get('subset') or image.get('task_id')}/{name}"  # A project's tasks.
    export.add_image(name, image.get("width"), image.get("height"), _place(image, export))
    for shape in image:
        if shape.tag != "tag":
            _add_shape(export, shape, shape)


def _add_tracks(export: Export, root: Element) -> None:
    """Frames get the names that CVAT exports them under. Those with no shape are unlisted."""
    frames: dict[int, list[tuple[Element, Element]]] = {}
    if len({track.get("task_id") for track in root.iterfind("track")}) > 1:
        raise InputError(f"{export.name} holds several videos. Export each task by itself.")
    for track in root.iterfind("track"):
        for shape in track.iterfind("*[@frame]"):
            shown = frames.setdefault(int(_values(shape, export, "frame")[0]), [])
            # A skeleton has no flag of its own: it has left when all its points have.
            parts = shape.findall("points") or [shape]
            if not all(is_true(part.get("outside")) for part in parts):
                shown.append((track, shape))
    size = [root.findtext(f"meta//original_size/{side}") for side in ("width", "height")]
    export.complete = False
    for frame, shapes in sorted(frames.items()):
        export.add_image(f"frame_{frame:06}", size[0], size[1], export.name)
        for track, shape in shapes:
            _add_shape(export, track, shape)


def _add_shape(export: Export, owner: Element, shape: Element) -> None:
    """`owner` is the element that has the shape's label: itself, or its track."""
    attributes: dict[Any, Any] = dict(shape.items())
    owned: Any = attributes if owner is shape else owner.attrib
    label = owned.get("label", "").strip() or _required(owner, "label", export)
    if (figure := _figure(shape, label, attributes, export)) is None:
        return
    group = owned.get("group_id")
    export.add(figure, label, _place(shape, export), None if group == "0" else group)
    for attribute in shape.iterchildren("attribute") if len(shape) else ():
        attributes[attribute.get("name", "").lower()] = attribute.text or ""
    export.mark(attributes)


def _figure(
    shape: Element, label: str, attributes: dict[str, str], export: Export
) -> Figure | None:
    degrees = _values(shape, export, "rotation")[0] if attributes.get("rotation") else 0
    if shape.tag == "box":
        if not degrees and all(written := list(map(attributes.get, CORNERS))):
            return Figure("box", written)
        left, top, right, bottom = _values(shape, export, *CORNERS)
        upright = Figure("box", np.array([(left, top), (right, bottom)]))
        return figures.turned(upright, degrees, ((left + right) / 2, (top + bottom) / 2))
    if shape.tag == "ellipse":
        x, y, *radii = _values(shape, export, "cx", "cy", "rx", "ry")
        return figures.ellipse((x, y), radii, degrees)
    if shape.tag in ("polygon", "polyline"):
        return Figure("polygon" if shape.tag == "polygon" else "line", _written(shape, export))
    if shape.tag == "points":
        points = numbers(_written(shape, export), _place(shape, export)).reshape(-1, 2)
        return Figure(
            "points", points, keypoints=((label, _visibility(shape)),) * (len(points) == 1)
        )
    if shape.tag == "skeleton":
        return _skeleton(shape, export)
    if shape.tag == "mask":
        return _mask(shape, export)
    raise InputError(
        f"{_place(shape, export)}: a <{shape.tag}> cannot be scored. The shapes that can are box, "
        "polygon, ellipse, mask, points and skeleton."
    )


def _skeleton(shape: Element, export: Export) -> Figure | None:
    written, marks = [], []
    for point in shape.iterchildren("points"):
        marks.append((_required(point, "label", export), _visibility(point)))
        written.append(_required(point, "points", export).partition(";")[0].split(","))
    if not marks:
        return None
    return Figure("points", numbers(written, _place(shape, export), (-1, 2)), None, tuple(marks))


def _visibility(point: Element) -> int:
    if is_true(point.get("outside")):
        return figures.ABSENT
    return figures.OCCLUDED if is_true(point.get("occluded")) else figures.VISIBLE


def _mask(shape: Element, export: Export) -> Figure | None:
    """Runs go along the rows of the mask's own box, and start with the background."""
    place = _place(shape, export)
    left, top, width, height = map(int, _values(shape, export, "left", "top", "width", "height"))
    runs = numbers(_required(shape, "rle", export).split(","), place)
    check_pixels(width * height, place)
    if min(runs.min(), width) < 0 or runs.sum() != width * height or (runs % 1).any():
        raise InputError(
            f"{place}: the mask's runs do not add up to its {width} x {height} pixels."
        )
    edges = np.cumsum(runs, dtype=np.int64)[: len(runs) // 2 * 2]
    return bitmap(edges, width, place, left, top)


def _written(shape: Element, export: Export) -> Sequence[float | str]:
    """The numbers in "x,y;x,y"."""
    text = _required(shape, "points", export).strip(";")
    if text.count(",") != text.count(";") + 1:
        raise figures.not_coordinates(text, _place(shape, export))
    text = text.replace(";", ",")
    return parse_list(text.encode()) or text.split(",")


def _values(shape: Element, export: Export, *names: str) -> list[float]:
    written = [_required(shape, name, export) for name in names]
    return figures.few_numbers(written, _place(shape, export))


def _required(element: Element, name: str, export: Export) -> str:
    if not (value := element.get(name, "").strip()):
        raise InputError(f"{_place(element, export)}: the <{element.tag}> has no {show(name)}.")
    return value


def _place(element: Element, export: Export) -> str:
    return f"{export.name}, line {element.sourceline}"
