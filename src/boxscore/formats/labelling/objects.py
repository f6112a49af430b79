"""Turns an export's objects into a table, with the shapes that the geometry asks for.

Lone figures, which most objects are, need no loop.
"""

from collections.abc import Sequence
from itertools import chain
from typing import Any

import numpy as np

from boxscore.formats.common.values import usable_sizes
from boxscore.formats.labelling.export import Export
from boxscore.formats.labelling.figures import AREAS, RECTANGLES, Drawn, corners_of
from boxscore.formats.labelling.painting import check_pixels, placed
from boxscore.formats.labelling.poses import poses_of
from boxscore.support.arrays import Array, Flags, Floats
from boxscore.support.errors import InputError, show
from boxscore.support.options import Options
from boxscore.tables import Classes, Encoded, Images, Masks, Origin, Predictions, Truth
from boxscore.tables.ids import factorised, without_unused
from boxscore.tables.layouts import NORMALISED_SUFFIX

BOX_CORNERS = [[0, 1], [2, 1], [2, 3], [0, 3]]


def truth_of(export: Export, options: Options) -> Truth:
    """The objects as ground truth."""
    if not export.sizes:
        raise InputError(f"{export.name} has no labelled images, so nothing was loaded.")
    rows, columns = _columns(export, options.get("geometry", "box"))
    crowd, difficult = np.isin(rows, export.crowd), np.isin(rows, export.difficult)
    return Truth(crowd=crowd, difficult=difficult, **columns)


def predictions_of(export: Export, options: Options) -> Predictions:
    """The objects as detections, which all need a score."""
    rows, columns = _columns(export, options.get("geometry", "box"))
    return Predictions(scores=[_score(export, row) for row in rows.tolist()], **columns)


def _columns(export: Export, geometry: str) -> tuple[Array, dict[str, Any]]:
    """The row at which each object starts, and the arguments that both tables take."""
    kinds = factorised(export.kinds)
    rows = _rows_for(geometry, export, kinds)
    if export.kinds and not len(rows):
        raise InputError(
            f"{export.name} has no shapes for the {geometry} geometry. Choose another with "
            "--geometry: points are keypoints, and lines enclose nothing to score."
        )
    if geometry == "mask" and len(rows) and not _among(kinds, "quad", "polygon", "bitmap").any():
        raise InputError(f"{export.name} has only boxes, no masks. Use --geometry box.")
    is_lone = ~np.isin(rows, list(export.parts))
    boxes = _boxes(export, _among(kinds, "box"))[rows]
    for at in np.flatnonzero(~is_lone | _among(kinds, "points")[rows]):
        boxes[at] = _box(export.drawn(rows[at]))
    image, sizes = np.array(export.image, np.int32)[rows], usable_sizes([*export.sizes.values()])
    codes, names = factorised(export.labels)
    labels = without_unused(codes[rows], names)
    columns: dict[str, Any] = {
        "image_ids": Encoded(image, list(export.sizes)),
        "labels": labels,
        "boxes": boxes,
        "layout": "xyxy" + NORMALISED_SUFFIX * export.normalised,
        "images": Images.of(list(export.sizes), sizes=sizes, complete=export.complete),
        "classes": Classes.of(list(dict.fromkeys([*export.classes, *labels.values]))),
        "origin": Origin(export.name, export.places.__getitem__).among(rows),
    }
    is_outline = is_lone & _among(kinds, "quad", "polygon")[rows]
    if geometry == "mask":
        columns["masks"] = _masks(export, rows, is_outline, sizes[image], columns["origin"])
    elif geometry == "oriented":
        columns["corners"] = corners = boxes[:, BOX_CORNERS]
        is_quad = is_outline & (np.diff(export.starts)[rows] == len(BOX_CORNERS))
        corners[is_quad] = export.points_of(rows[is_quad])[0].reshape(-1, len(BOX_CORNERS), 2)
        for at in np.flatnonzero(~(is_quad | (is_lone & _among(kinds, "box")[rows]))):
            corners[at] = _corners(export.drawn(rows[at]))
    elif geometry == "keypoints":
        objects = list(map(export.drawn, rows.tolist()))
        columns["keypoints"] = poses_of(objects, export.keypoint_names)
    return rows, columns


def _among(kinds: Encoded, *wanted: str) -> Flags:
    return np.array([kind in wanted for kind in kinds.values], np.bool_)[kinds.codes]


def _rows_for(geometry: str, export: Export, kinds: Encoded) -> Array:
    """An object that has an area starts with one, since points join last and lines start none."""
    starts_object = np.ones(len(export.kinds), np.bool_)
    starts_object[list(chain.from_iterable(export.parts.values()))] = False
    kept, is_points = starts_object & _among(kinds, *AREAS), _among(kinds, "points")
    only_points = np.flatnonzero(starts_object & is_points).tolist()
    if geometry == "box":
        kept[only_points] = [export.drawn(row).is_pose for row in only_points]
    elif geometry == "keypoints":
        # As in COCO, an object of a class with poses stays even if none of its points was marked.
        marked = [row for row, parts in export.parts.items() if is_points[parts].any()]
        posed = {export.labels[row] for row in (*marked, *only_points)}
        kept[only_points] = True
        kept &= np.array([label in posed for label in export.labels], np.bool_)
    return np.flatnonzero(kept)


def _score(export: Export, row: int) -> float:
    try:
        return float(export.scores[row])
    except KeyError, TypeError, ValueError, OverflowError:
        raise InputError(
            f"{export.places[row]}: every detection needs a score, but found "
            f"{show(export.scores.get(row))}. Truth comes first, then predictions."
        ) from None


def _boxes(export: Export, is_box: Flags) -> Floats:
    """The box around each figure. A box stays as it is, so that a negative size is refused."""
    points, firsts = export.points, np.array(export.starts[:-1], np.intp)
    boxes = np.hstack([end.reduceat(points, firsts) for end in (np.minimum, np.maximum)])
    boxes[is_box] = np.hstack([points[firsts[is_box]], points[firsts[is_box] + 1]])
    return boxes


def _box(drawn: Drawn) -> Floats:
    """The box that was drawn, else the one around the outlines, else around the points."""
    figures = drawn.parts("box")
    if figures:
        return np.ravel(figures[0].points)
    parts = [figure.points for figure in drawn.parts(*AREAS)] or [
        figure.points[[seen > 0 for _, seen in figure.keypoints] or slice(None)]
        for figure in drawn.parts("points")
    ]
    points = np.concatenate(parts)
    return np.concatenate([points.min(axis=0), points.max(axis=0)]) if len(points) else np.zeros(4)


def _corners(drawn: Drawn) -> Sequence[Sequence[float]]:
    figures = drawn.parts(*RECTANGLES) or drawn.parts(*AREAS)
    if len(figures) > 1 or figures[0].kind == "bitmap" or len(corners_of(figures[0])) != 4:
        raise InputError(
            f"{drawn.place}: an oriented box is a rectangle or one polygon of four points, and "
            "this shape is neither. Use --geometry mask or box."
        )
    return corners_of(figures[0])


def _masks(export: Export, rows: Array, is_outline: Flags, sizes: Floats, origin: Origin) -> Masks:
    plain, other = np.flatnonzero(is_outline), np.flatnonzero(~is_outline)
    outlines = Masks.of_outlines(*export.points_of(rows[plain]), origin.among(plain))
    drawn = [_mask(export.drawn(rows[at]), sizes[at], export.normalised) for at in other]
    both = Masks.concatenate([outlines, Masks.of(drawn, origin.among(other))])
    return both[np.argsort(np.concatenate([plain, other]))]


def _mask(drawn: Drawn, size: Floats, normalised: bool) -> Any:
    """Polygons as they are, or RLE if there is a bitmap. A box counts only if it is alone."""
    figures = drawn.parts("polygon", "bitmap") or drawn.parts(*RECTANGLES)
    polygons = [list(chain(*corners_of(f))) for f in figures if f.pixels is None]
    if len(polygons) == len(figures):
        return polygons
    if np.isnan(size).any():
        raise InputError(f"{drawn.place}: a painted mask needs its image's width and height.")
    width, height = map(round, size.tolist())
    check_pixels(width * height, drawn.place)
    scale, origin, edges = size if normalised else 1, Origin(drawn.place, unit="part"), []
    for figure in figures:
        if figure.pixels is not None:
            left, top = map(round, (figure.points[0] * scale).tolist())
            edges.append(placed(figure.pixels, left, top, height, width))
    if polygons:
        outlined = Masks.of([polygons], origin).moved(scale)
        edges.append(outlined.rasterised((height, width), origin).edges()[0])
    return Masks.of_edges(np.concatenate(edges), (height, width), origin).segmentations()[0]
