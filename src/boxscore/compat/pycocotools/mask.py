"""Operations on run-length masks. An RLE is a dict of "size", [height, width], and "counts".

Most functions take one mask or a list, and answer in kind. Pixels are [H, W] or [H, W, N].
"""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from numbers import Real
from typing import Any, TypeAlias

import numpy as np

from boxscore.geometry.kernels.boxes import fill_iou_matrix
from boxscore.geometry.mask import mask_iou
from boxscore.support.arrays import Array, Floats
from boxscore.support.errors import InputError, show
from boxscore.tables import Masks, Origin
from boxscore.tables.conversion import flag_column, float_column, to_numpy

Rle: TypeAlias = dict[str, Any]


def encode(bimask: Any) -> Any:
    """Pixels as RLEs. Any pixel that is not 0 is inside."""
    pixels = to_numpy(bimask)
    if pixels.ndim not in (2, 3):
        raise InputError(f"Masks have shape [H, W] or [H, W, N], not {list(pixels.shape)}.")
    if pixels.ndim == 2:
        return _rles(Masks.of(pixels[None]))[0]
    return _rles(Masks.of(pixels.transpose(2, 0, 1)))


def decode(rleObjs: Any) -> Array:
    """RLEs of one size as uint8 pixels, in Fortran order."""
    pixels = _masks(rleObjs).decoded().transpose(1, 2, 0)
    return pixels[..., 0] if isinstance(rleObjs, Mapping) else pixels


def area(rleObjs: Any) -> Any:
    """The number of pixels inside each RLE."""
    return _in_kind(_masks(rleObjs).areas.astype(np.uint32), rleObjs)


def toBbox(rleObjs: Any) -> Any:
    """The tight [x, y, width, height] box of each RLE."""
    return _in_kind(_masks(rleObjs).boxes, rleObjs)


def merge(rleObjs: Sequence[Rle], intersect: Any = False) -> Rle:
    """The union of RLEs of one size, or their intersection."""
    if not len(rleObjs):
        return {"size": [0, 0], "counts": b""}
    masks = _masks(rleObjs)
    return _rles(masks.merged(bool(intersect)) if len(masks) > 1 else masks)[0]


def iou(dt: Any, gt: Any, pyiscrowd: Any) -> Any:
    """[dt, gt] IoUs of RLEs, or of [x, y, width, height] boxes. [] if either side is empty.

    For a `gt` that is flagged in `pyiscrowd`, the overlap is divided by the area of the `dt` alone.
    """
    if not len(dt) or not len(gt):
        return []
    if isinstance(dt[0], Mapping) != isinstance(gt[0], Mapping):
        raise InputError("iou() compares RLEs with RLEs, or boxes with boxes.")
    if isinstance(dt[0], Mapping):
        return mask_iou(dt, gt, crowd=pyiscrowd)
    crowds = flag_column(pyiscrowd, "iscrowd", len(gt), Origin("gt", unit="box"))
    matrix = np.empty((len(dt), len(gt)))
    fill_iou_matrix(_boxes(dt, "dt"), _boxes(gt, "gt"), crowds.view(np.uint8), False, 0.0, matrix)
    return matrix


def frPyObjects(pyobj: Any, h: int, w: int) -> Any:
    """Compressed RLEs for an image of this size, one for each of what is given: flat polygons,
    RLEs with a list of counts, or the rows of an [N, 4] array of boxes."""
    if isinstance(pyobj, np.ndarray):
        return frBbox(pyobj, h, w)
    if isinstance(pyobj, Mapping) or (len(pyobj) and isinstance(pyobj[0], Real)):
        return frPyObjects([pyobj], h, w)[0]
    if len(pyobj) and isinstance(pyobj[0], Mapping):
        return frUncompressedRLE(pyobj, h, w)
    if set(map(len, pyobj)) == {4}:
        raise InputError(
            f"Four numbers could be a box or a polygon of two points: {show(pyobj)}. "
            "Give boxes as an [N, 4] NumPy array."
        )
    return frPoly(pyobj, h, w)


def frPoly(poly: Any, h: int, w: int) -> list[Rle]:
    """An RLE for each flat polygon."""
    return _rles(Masks.of([[part] for part in poly]).rasterised((h, w)))


def frBbox(bb: Any, h: int, w: int) -> list[Rle]:
    """An RLE for each [x, y, width, height] box."""
    return frPoly(list(map(rectangle, _boxes(bb, "boxes").tolist())), h, w)


def frUncompressedRLE(ucRles: Any, h: int, w: int) -> list[Rle]:
    """RLEs with their counts compressed. Each keeps its own size."""
    return _rles(_masks(ucRles))


def from_polygons(polygons: Any, height: int, width: int) -> Rle:
    """The RLE of one object's polygons together."""
    return _rles(Masks.of([polygons]).rasterised((height, width)))[0]


def rectangle(box: Any) -> list[Any]:
    """An [x, y, width, height] box as a flat polygon."""
    left, top, right, bottom = box[0], box[1], box[0] + box[2], box[1] + box[3]
    return [left, top, left, bottom, right, bottom, right, top]


def _masks(rles: Any) -> Masks:
    masks = Masks.of([rles] if isinstance(rles, Mapping) else rles)
    if masks.is_polygon.any():
        raise InputError("Expected RLEs, but found polygons. Convert them with frPyObjects().")
    return masks


def _rles(masks: Masks) -> list[Rle]:
    return [rle | {"counts": rle["counts"].encode()} for rle in masks.segmentations()]


def _boxes(given: Any, name: str) -> Floats:
    return float_column(given, "boxes", (-1, 4), Origin(name, unit="box"), copy=False)


def _in_kind(values: Array, given: Any) -> Any:
    return values[0] if isinstance(given, Mapping) else values
