"""Masks, compared on their runs."""

from typing import Any
from weakref import WeakKeyDictionary

import numpy as np

from boxscore.geometry.box import iou
from boxscore.geometry.interface import OverlapRules
from boxscore.geometry.kernels.overlaps import overlap_ratios, shared_pixels
from boxscore.geometry.shaped import (
    Extents,
    OverlapGeometry,
    in_tasks,
    require_pixels,
    shapes_of,
)
from boxscore.support.arrays import Floats, Indices
from boxscore.support.errors import InputError, show
from boxscore.tables import Instances, Masks, Origin, Predictions, Truth
from boxscore.tables.catalogs import ADD_SIZES
from boxscore.tables.conversion import flag_column, float_column

# Polygons as pixels, while their table lives. Each epoch and each analysis asks for the same.
_drawn: WeakKeyDictionary[Masks, Masks] = WeakKeyDictionary()


def mask_iou(a: Any, b: Any, *, crowd: Any = None, size: tuple[int, int] | None = None) -> Floats:
    """Intersection over union of every mask in `a` with every mask in `b`.

    Args:
        a, b: An [N, H, W] array, or per mask a list of polygons, an RLE dict or an [H, W] array.
        crowd: Per mask of `b`, whether to divide by the area of `a`'s mask instead of the union.
        size: The image's height and width. It is needed only if every mask is polygons.

    Returns:
        [N, M] float64. Empty masks give 0.

    >>> square, half = [[0, 0, 8, 0, 8, 8, 0, 8]], [[0, 0, 4, 0, 4, 8, 0, 8]]
    >>> mask_iou([square], [half], size=(10, 10)).tolist()
    [[0.5]]
    """
    origins = Origin("a", unit="mask"), Origin("b", unit="mask")
    first, second = map(Masks.of, (a, b), origins, strict=True)
    regions = flag_column(crowd, "crowd", len(second), origins[1])
    sizes = np.concatenate([first.sizes, second.sizes])
    if size is None and len(sizes) and sizes.max() < 0:
        raise InputError("Polygons need their image's size, as in size=(height, width).")
    canvas = sizes.max(axis=0, initial=0) if size is None else size
    canvas = float_column(canvas, "size", (2,), Origin("size", unit="entry"))
    first, second = first.rasterised(canvas, origins[0]), second.rasterised(canvas, origins[1])
    Masks.concatenate([first, second]).common_size()
    matrix = iou(first.boxes, second.boxes, "xywh")
    rows, columns = np.array(np.nonzero(matrix), np.int32)
    shared = in_tasks(lambda i, j: _shared_pixels(first, i, second, j), rows, columns)
    matrix[rows, columns] = overlap_ratios(
        shared, first.areas[rows], second.areas[columns], regions[columns].view(np.uint8)
    )
    return matrix


class MaskGeometry(OverlapGeometry):
    """Mask IoU. Only masks whose tight boxes meet are decoded."""

    SHAPES = Masks
    ROWS_PER_TASK = 1 << 14

    def __init__(self, truth: Truth, predictions: Predictions, rules: OverlapRules) -> None:
        sides = [(table, shapes_of(table, Masks)) for table in (truth, predictions)]
        sizes = _image_sizes(sides)
        self._true, self._found = (_at_image_size(*side, sizes) for side in sides)
        objects, detections = (Extents(m.boxes, m.areas) for m in (self._true, self._found))
        super().__init__(truth, predictions, rules, objects, detections)

    def shared_areas(self, detections: Indices, objects: Indices) -> Floats:
        return _shared_pixels(self._found, detections, self._true, objects)


def _shared_pixels(a: Masks, a_rows: Indices, b: Masks, b_rows: Indices) -> Floats:
    sides = []
    for masks, rows in (a, a_rows), (b, b_rows):
        distinct, position = np.unique(rows, return_inverse=True)
        sides.append((*masks.edges(distinct), position.astype(np.int32)))
    shared: Floats = shared_pixels(*sides)
    return shared


def _image_sizes(sides: list[tuple[Any, Masks]]) -> Floats:
    """Per image, its height and width: as declared, else those of its first RLE, else NaN."""
    images = sides[0][0].images
    sizes = np.full((len(images), 2), np.nan)
    if images.sizes is not None:
        sizes[:] = images.sizes[:, ::-1]
    for table, masks in sides:
        if (unknown := np.isnan(sizes).any(axis=1)).any():
            rows = np.flatnonzero(unknown[table.image] & ~masks.is_polygon)
            unsized, first = np.unique(table.image[rows], return_index=True)
            sizes[unsized] = masks.sizes[rows[first]]
    return sizes


def _at_image_size(table: Instances, masks: Masks, image_sizes: Floats) -> Masks:
    """The masks as runs, each of which has its image's size."""
    wanted = np.take(image_sizes, table.image, axis=0)
    if masks.is_polygon.any():
        require_pixels(table, "polygons are rasterised")
        if len(unsized := np.argwhere(np.isnan(wanted))):
            row = int(unsized[0, 0])
            problem = f"polygons need the size of image {_image_name(table, row)}. {ADD_SIZES}"
            raise table.origin.error(row, problem)
        drawn = _drawn.get(masks)
        if drawn is None or not np.array_equal(drawn.sizes, wanted):
            drawn = _drawn[masks] = masks.rasterised(wanted, table.origin)
        masks = drawn
    if (differs := masks.sizes != wanted).any():
        row = int(np.argwhere(differs)[0, 0])
        raise table.origin.error(
            row,
            "the mask's height and width are {}x{}, but those of image {} are {:.10g}x{:.10g}. "
            "Resize masks to their image before encoding them.".format(
                *masks.sizes[row], _image_name(table, row), *wanted[row]
            ),
        )
    return masks


def _image_name(table: Instances, row: int) -> str:
    return show(table.images.titles()[table.image[row]])
