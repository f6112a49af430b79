"""Turns drawn objects into a table, with the shapes that the geometry asks for."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Any

import numpy as np

from boxscore.formats.labelling.figures import VISIBLE, Drawn, Figure, check_pixels, corners_of
from boxscore.support.arrays import Floats
from boxscore.support.errors import InputError, show
from boxscore.support.options import Options
from boxscore.tables import Classes, Images, Masks, Origin, Predictions, Truth
from boxscore.tables.layouts import NORMALISED_SUFFIX

COCO_KEYPOINTS = [
    "nose",
    *(
        f"{side}_{part}"
        for part in ("eye", "ear", "shoulder", "elbow", "wrist", "hip", "knee", "ankle")
        for side in ("left", "right")
    ),
]
RECTANGLES = "box", "quad"
AREAS = (*RECTANGLES, "polygon", "bitmap")


@dataclass
class Export:
    """Everything that a tool's files say.

    Attributes:
        sizes: Each image's width and height, NaN where unknown.
        labels, keypoint_names: The classes and the order of keypoints, if they are declared.
        complete: Whether images without objects are listed too.
        normalised: Whether coordinates are fractions of the image.
    """

    name: str
    sizes: dict[str, tuple[float, float]] = field(default_factory=dict)
    objects: list[Drawn] = field(default_factory=list)
    labels: list[str] = field(default_factory=list)
    keypoint_names: list[str] = field(default_factory=list)
    complete: bool = True
    normalised: bool = False

    def add_image(self, name: str, width: Any, height: Any, place: str) -> None:
        """List an image. Sizes are optional: what needs one refuses its absence."""
        if name in self.sizes:
            raise InputError(f"{place}: image {show(name)} is listed twice. Keep one of them.")
        try:
            size = float(width), float(height)
        except (TypeError, ValueError, OverflowError):
            size = 0, 0
        self.sizes[name] = size if all(0 < side < np.inf for side in size) else (np.nan, np.nan)

    def truth(self, options: Options) -> Truth:
        """The objects as ground truth."""
        if not self.sizes:
            raise InputError(f"{self.name} has no labelled images, so nothing was loaded.")
        kept, columns = self._columns(options)
        return Truth(
            crowd=[drawn.crowd for drawn in kept],
            difficult=[drawn.difficult for drawn in kept],
            **columns,
        )

    def predictions(self, options: Options) -> Predictions:
        """The objects as detections, which all need a score."""
        kept, columns = self._columns(options)
        return Predictions(scores=list(map(_score, kept)), **columns)

    def _columns(self, options: Options) -> tuple[list[Drawn], dict[str, Any]]:
        geometry = options.get("geometry", "box")
        kept = _objects_for(geometry, self.objects)
        if self.objects and not kept:
            raise InputError(
                f"{self.name} has no shapes for the {geometry} geometry. Choose another with "
                "--geometry: points are keypoints, and lines enclose nothing to score."
            )
        names = list(self.sizes)
        labels = [drawn.label for drawn in kept]
        sizes = np.array(list(self.sizes.values()), np.float64).reshape(-1, 2)
        columns = {
            "image_ids": [drawn.image for drawn in kept],
            "labels": labels,
            "boxes": list(map(_box, kept)),
            "layout": "xyxy" + NORMALISED_SUFFIX * self.normalised,
            "images": Images.of(names, sizes=sizes, complete=self.complete),
            "classes": Classes.of(list(dict.fromkeys(self.labels + labels))),
            "origin": Origin(self.name, [drawn.place for drawn in kept].__getitem__),
        }
        if geometry == "mask":
            if kept and not any(_figures(drawn, ("quad", "polygon", "bitmap")) for drawn in kept):
                raise InputError(f"{self.name} has only boxes, no masks. Use --geometry box.")
            columns["masks"] = list(map(self._mask, kept))
        elif geometry == "oriented":
            columns["corners"] = np.reshape(list(map(_corners, kept)), (-1, 4, 2))
        elif geometry == "keypoints":
            columns["keypoints"] = _poses(kept, self.keypoint_names)
        return kept, columns

    def _mask(self, drawn: Drawn) -> Any:
        """Polygons as they are, or RLE if there is a bitmap. A box counts only if it is alone."""
        figures = _figures(drawn, ("polygon", "bitmap")) or _figures(drawn, RECTANGLES)
        polygons = [corners_of(f).ravel().tolist() for f in figures if f.pixels is None]
        if len(polygons) == len(figures):
            return polygons
        size = self.sizes[drawn.image]
        if np.isnan(size).any():
            raise InputError(f"{drawn.place}: a painted mask needs its image's width and height.")
        width, height = map(round, size)
        check_pixels(width * height, drawn.place)
        canvas = np.zeros((height, width), np.bool_)
        for figure in figures:
            if figure.pixels is not None:
                corner = figure.points[0] * (size if self.normalised else 1)
                _paste(canvas, figure.pixels, *map(round, corner.tolist()))
        mask = Masks.of([canvas])
        if polygons:
            origin = Origin(drawn.place, unit="part")
            outlined = Masks.of([polygons], origin).moved(size if self.normalised else 1)
            mask = Masks.concatenate([mask, outlined.rasterised(canvas.shape, origin)]).merged()
        return mask.segmentations()[0]


def _figures(drawn: Drawn, kinds: Sequence[str]) -> list[Figure]:
    return [figure for figure in drawn.figures if figure.kind in kinds]


def _objects_for(geometry: str, objects: list[Drawn]) -> list[Drawn]:
    if geometry == "keypoints":
        # As in COCO, an object of a class with poses stays even if none of its points was marked.
        posed = {drawn.label for drawn in objects if _figures(drawn, ("points",))}
        return [d for d in objects if d.label in posed and _figures(d, (*AREAS, "points"))]
    return [d for d in objects if _figures(d, AREAS) or (geometry == "box" and _is_pose(d))]


def _is_pose(drawn: Drawn) -> bool:
    """A skeleton is an object even without a box. A loose point is not."""
    return any(len(figure.keypoints) > 1 for figure in drawn.figures)


def _score(drawn: Drawn) -> float:
    try:
        return float(drawn.score)
    except (TypeError, ValueError, OverflowError):
        raise InputError(
            f"{drawn.place}: every detection needs a score, but found {show(drawn.score)}. "
            "Truth comes first, then predictions."
        ) from None


def _box(drawn: Drawn) -> Floats:
    """The box that was drawn, else the one around the outlines, else around the points."""
    figures = _figures(drawn, ("box",))
    if figures:
        return figures[0].points.ravel()
    parts = [figure.points for figure in _figures(drawn, AREAS)] or [
        figure.points[[seen > 0 for _, seen in figure.keypoints] or slice(None)]
        for figure in _figures(drawn, ("points",))
    ]
    points = np.concatenate(parts)
    return np.concatenate([points.min(axis=0), points.max(axis=0)]) if len(points) else np.zeros(4)


def _corners(drawn: Drawn) -> Floats:
    figures = _figures(drawn, RECTANGLES) or _figures(drawn, AREAS)
    if len(figures) > 1 or figures[0].kind == "bitmap" or len(corners_of(figures[0])) != 4:
        raise InputError(
            f"{drawn.place}: an oriented box is a rectangle or one polygon of four points, and "
            "this shape is neither. Use --geometry mask or box."
        )
    return corners_of(figures[0])


def _paste(canvas: Any, pixels: Any, left: int, top: int) -> None:
    """What lies outside the image is cut off."""
    pixels = pixels[max(-top, 0) :, max(-left, 0) :]
    target = canvas[max(top, 0) :, max(left, 0) :][: pixels.shape[0], : pixels.shape[1]]
    target |= pixels[: target.shape[0], : target.shape[1]]


def _poses(objects: list[Drawn], declared: list[str]) -> Floats:
    """[object, keypoint, 3]. Points without names are numbered in the order they were drawn."""
    poses = []
    for drawn in objects:
        pose: dict[str, list[float]] = {}
        for figure in _figures(drawn, ("points",)):
            numbered = [(str(len(pose) + k), VISIBLE) for k in range(len(figure.points))]
            marks = figure.keypoints or numbered
            for (name, seen), point in zip(marks, figure.points.tolist(), strict=True):
                if name in pose:
                    raise InputError(f"{drawn.place}: the object has two keypoints {show(name)}.")
                pose[name] = [*point, seen] if seen else [0, 0, 0]
        poses.append(pose)
    for drawn, pose in zip(objects, poses, strict=True):
        if drawn.label in pose and not (_figures(drawn, AREAS) or _is_pose(drawn)):
            raise InputError(
                f"{drawn.place}: the point {show(drawn.label)} belongs to no object. "
                "Group each object's points with its box."
            )
    names = _keypoint_order([*declared, *(name for pose in poses for name in pose)], bool(declared))
    rows = [[pose.get(name, [0, 0, 0]) for name in names] for pose in poses]
    return np.array(rows, np.float64).reshape(len(poses), len(names), 3)


def _keypoint_order(found: list[str], declared: bool) -> list[str]:
    """The same for any file of one project: COCO's, by number, as declared, or alphabetical."""
    names = list(dict.fromkeys(found))
    by_coco_name = {name.lower().replace(" ", "_").replace("-", "_"): name for name in names}
    if len(by_coco_name) == len(names) and by_coco_name.keys() <= set(COCO_KEYPOINTS):
        return [by_coco_name.get(name, name) for name in COCO_KEYPOINTS]
    if all(name.isdecimal() for name in names):
        return sorted(names, key=int)
    return names if declared else sorted(names)
