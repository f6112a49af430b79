"""CVAT's XML, "for images" and "for video"."""

from __future__ import annotations

import numpy as np

from boxscore.formats.labelling import figures
from boxscore.formats.labelling.figures import Drawn, Figure, is_true, numbers
from boxscore.formats.labelling.objects import Export
from boxscore.formats.source import Source
from boxscore.formats.xml import Element, parse_xml, root_tag
from boxscore.support.arrays import Floats
from boxscore.support.errors import InputError, show
from boxscore.support.options import Options
from boxscore.tables import Predictions, Truth

POINT_LISTS = {"polygon": "polygon", "polyline": "line", "points": "points"}


def recognises(source: Source) -> bool:
    """An XML file whose root is <annotations>. VOC's is <annotation>."""
    return root_tag(source.head) == "annotations"


def read_truth(source: Source, options: Options) -> Truth:
    """An export's shapes."""
    return _read(source).truth(options)


def read_predictions(source: Source, options: Options) -> Predictions:
    """The same, where each has an attribute "score" or "confidence"."""
    return _read(source).predictions(options)


def _read(source: Source) -> Export:
    root, export = parse_xml(source.read(), source.name), Export(source.name)
    for label in root.iterfind("meta/*/labels/label"):
        declared = export.keypoint_names if label.findtext("parent") else export.labels
        declared.append((label.findtext("name") or "").strip())
    for image in root.iterfind("image"):
        name = _required(image, "name", export)
        if name in export.sizes and image.get("task_id"):
            name = f"{image.get('subset') or image.get('task_id')}/{name}"  # A project's tasks.
        export.add_image(name, image.get("width"), image.get("height"), _place(image, export))
        _add_shapes(export, name, [(shape, shape) for shape in image if shape.tag != "tag"])
    if root.find("track") is not None:
        _add_tracks(export, root)
    return export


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
        _add_shapes(export, f"frame_{frame:06}", shapes)


def _add_shapes(export: Export, image: str, shapes: list[tuple[Element, Element]]) -> None:
    """Each shape comes after the element that has its label: itself, or its track."""
    drawn, groups = [], []
    for owner, shape in shapes:
        if (figure := _figure(shape, export)) is None:
            continue
        label = _required(owner, "label", export)
        if shape.tag == "points" and len(figure.points) == 1:
            figure = figure._replace(keypoints=((label, _visibility(shape)),))
        attributes = dict(shape.items())
        for attribute in shape.iterfind("attribute") if len(shape) else ():
            attributes[attribute.get("name", "").lower()] = attribute.text or ""
        drawn.append(
            Drawn(
                image,
                label,
                _place(shape, export),
                [figure],
                score=attributes.get("score", attributes.get("confidence")),
                crowd=is_true(attributes.get("is_crowd", attributes.get("iscrowd"))),
                difficult=is_true(attributes.get("difficult")),
            )
        )
        groups.append(None if (group := owner.get("group_id")) == "0" else group)
    export.objects += figures.grouped(drawn, groups)


def _figure(shape: Element, export: Export) -> Figure | None:
    degrees = _values(shape, export, "rotation")[0] if shape.get("rotation") else 0
    if shape.tag == "box":
        corners = _values(shape, export, "xtl", "ytl", "xbr", "ybr").reshape(2, 2)
        upright = Figure("box", corners)
        return figures.turned(upright, degrees, corners.mean(axis=0)) if degrees else upright
    if shape.tag == "ellipse":
        centre, radii = _values(shape, export, "cx", "cy", "rx", "ry").reshape(2, 2)
        return figures.ellipse(centre, radii, degrees)
    if shape.tag in POINT_LISTS:
        return Figure(POINT_LISTS[shape.tag], _points(shape, export))  # type: ignore[arg-type]
    if shape.tag == "skeleton":
        return _skeleton(shape, export)
    if shape.tag == "mask":
        return _mask(shape, export)
    raise InputError(
        f"{_place(shape, export)}: a <{shape.tag}> cannot be scored. The shapes that can are box, "
        "polygon, ellipse, mask, points and skeleton."
    )


def _skeleton(shape: Element, export: Export) -> Figure | None:
    points, marks = [], []
    for point in shape.iterfind("points"):
        marks.append((_required(point, "label", export), _visibility(point)))
        points.append(_points(point, export)[0])
    return Figure("points", np.array(points), keypoints=tuple(marks)) if points else None


def _visibility(point: Element) -> int:
    if is_true(point.get("outside")):
        return figures.ABSENT
    return figures.OCCLUDED if is_true(point.get("occluded")) else figures.VISIBLE


def _mask(shape: Element, export: Export) -> Figure | None:
    """Runs go along the rows of the mask's own box, and start with the background."""
    place = _place(shape, export)
    left, top, width, height = map(int, _values(shape, export, "left", "top", "width", "height"))
    runs = numbers(_required(shape, "rle", export).split(","), place)
    figures.check_pixels(width * height, place)
    if min(runs.min(), width) < 0 or runs.sum() != width * height or (runs % 1).any():
        raise InputError(
            f"{place}: the mask's runs do not add up to its {width} x {height} pixels."
        )
    pixels = np.repeat(np.arange(len(runs)) % 2 == 1, runs.astype(np.int64))
    return figures.bitmap(pixels.reshape(height, width), left, top)


def _points(shape: Element, export: Export) -> Floats:
    pairs = [pair.split(",") for pair in _required(shape, "points", export).strip(";").split(";")]
    return numbers(pairs, _place(shape, export), (-1, 2))


def _values(shape: Element, export: Export, *names: str) -> Floats:
    return numbers([_required(shape, name, export) for name in names], _place(shape, export))


def _required(element: Element, name: str, export: Export) -> str:
    if not (value := element.get(name, "").strip()):
        raise InputError(f"{_place(element, export)}: the <{element.tag}> has no {show(name)}.")
    return value


def _place(element: Element, export: Export) -> str:
    return f"{export.name}, line {element.sourceline}"
