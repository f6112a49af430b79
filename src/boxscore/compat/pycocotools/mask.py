"""Operations on run-length masks. An RLE is a dict of "size", [height, width], and "counts".

Most functions take one mask or a list, and answer in kind. Pixels are [H, W] or [H, W, N].
Each tries a kernel first. What that does not take, the tables convert or refuse.
"""

from collections.abc import Mapping, Sequence
from numbers import Real
from typing import Any

import numpy as np

from boxscore.compat.pycocotools.kernels import rles
from boxscore.compat.pycocotools.kernels.rles import UNUSUAL
from boxscore.support.arrays import Floats
from boxscore.support.errors import InputError, show
from boxscore.tables import Masks, Origin
from boxscore.tables.conversion import flag_column, float_column, to_numpy

type Rle = dict[str, Any]


def encode(bimask: Any) -> Any:
    """Pixels as RLEs. Any pixel that is not 0 is inside."""
    try:
        return rles.encode(bimask)
    except UNUSUAL:
        pixels = to_numpy(bimask)
    if pixels.ndim not in (2, 3):
        raise InputError(f"Masks have shape [H, W] or [H, W, N], not {list(pixels.shape)}.")
    if pixels.ndim == 2:
        return _rles(Masks.of(pixels[None]))[0]
    return _rles(Masks.of(pixels.transpose(2, 0, 1)))


def decode(rleObjs: Any) -> Any:
    """RLEs of one size as uint8 pixels, in Fortran order."""
    try:
        return rles.decode(rleObjs)
    except UNUSUAL:
        pixels = _masks(rleObjs).decoded().transpose(1, 2, 0)
    return pixels[..., 0] if isinstance(rleObjs, Mapping) else pixels


def area(rleObjs: Any) -> Any:
    """The number of pixels inside each RLE."""
    try:
        return rles.area(rleObjs)
    except UNUSUAL:
        return rles.area(_plain(rleObjs))


def toBbox(rleObjs: Any) -> Any:
    """The tight [x, y, width, height] box of each RLE."""
    try:
        return rles.boxes(rleObjs)
    except UNUSUAL:
        return rles.boxes(_plain(rleObjs))


def merge(rleObjs: Sequence[Rle], intersect: Any = False) -> Any:
    """The union of RLEs of one size, or their intersection."""
    try:
        return rles.merge(rleObjs, intersect)
    except UNUSUAL:
        masks = _masks(rleObjs)
    return _rles(masks.merged(bool(intersect)))[0] if masks else {"size": [0, 0], "counts": b""}


def iou(dt: Any, gt: Any, pyiscrowd: Any) -> Any:
    """[dt, gt] IoUs of RLEs, or of [x, y, width, height] boxes. [] if either side is empty.

    For a `gt` that is flagged in `pyiscrowd`, the overlap is divided by the area of the `dt` alone.
    """
    if not len(dt) or not len(gt):
        return []
    try:
        return rles.iou(dt, gt, pyiscrowd)
    except UNUSUAL:
        crowds = flag_column(pyiscrowd, "iscrowd", len(gt), Origin("gt", unit="entry"))
    if isinstance(dt, Mapping) or isinstance(gt, Mapping):
        raise InputError("iou() compares two lists. Put a single RLE in a list.")
    if isinstance(dt[0], Mapping) != isinstance(gt[0], Mapping):
        raise InputError("iou() compares RLEs with RLEs, or boxes with boxes.")
    if not isinstance(dt[0], Mapping):
        return rles.iou(_boxes(dt, "dt"), _boxes(gt, "gt"), crowds)
    found, true = _masks(dt), _masks(gt)
    Masks.concatenate([found, true]).common_size()
    return rles.iou(_rles(found), _rles(true), crowds)


def frPyObjects(pyobj: Any, h: int, w: int) -> Any:
    """Compressed RLEs for an image of this size, one for each of what is given: flat polygons,
    RLEs with a list of counts, or the rows of an [N, 4] array of boxes."""
    if isinstance(pyobj, np.ndarray):
        return frBbox(pyobj, h, w)
    if isinstance(pyobj, (dict, Mapping)):
        return frUncompressedRLE([pyobj], h, w)[0]
    if len(pyobj) and type(pyobj[0]) is not list:
        if isinstance(pyobj[0], Real):
            return frPyObjects([pyobj], h, w)[0]
        if isinstance(pyobj[0], Mapping):
            return frUncompressedRLE(pyobj, h, w)
    if set(map(len, pyobj)) == {4}:
        raise InputError(
            f"Four numbers could be a box or a polygon of two points: {show(pyobj)}. "
            "Give boxes as an [N, 4] NumPy array."
        )
    return frPoly(pyobj, h, w)


def frPoly(poly: Any, h: int, w: int) -> list[Rle]:
    """An RLE for each flat polygon."""
    return [from_polygons([part], h, w) for part in poly]


def frBbox(bb: Any, h: int, w: int) -> list[Rle]:
    """An RLE for each [x, y, width, height] box."""
    return frPoly(map(rectangle, _boxes(bb, "boxes").tolist()), h, w)


def frUncompressedRLE(ucRles: Any, h: int, w: int) -> Any:
    """RLEs with their counts compressed. Each keeps its own size."""
    try:
        return list(map(rles.compress, ucRles))
    except UNUSUAL:
        return _plain(ucRles)


def from_polygons(polygons: Any, height: int, width: int) -> Any:
    """The RLE of one object's polygons together."""
    try:
        return rles.rasterise(polygons, height, width)
    except UNUSUAL:
        size = float_column((height, width), "its sides", (2,), Origin("the image", unit="side"))
    return _rles(Masks.of([polygons]).rasterised(size))[0]


def rectangle(box: Any) -> list[Any]:
    """An [x, y, width, height] box as a flat polygon."""
    left, top, right, bottom = box[0], box[1], box[0] + box[2], box[1] + box[3]
    return [left, top, left, bottom, right, bottom, right, top]


def _masks(given: Any) -> Masks:
    masks = Masks.of([given] if isinstance(given, Mapping) else given)
    if masks.is_polygon.any():
        raise InputError("Expected RLEs, but found polygons. Convert them with frPyObjects().")
    return masks


def _rles(masks: Masks) -> list[Rle]:
    return [rle | {"counts": rle["counts"].encode()} for rle in masks.segmentations()]


def _plain(given: Any) -> Any:
    """One RLE or several, in the form that the kernels take."""
    plain = _rles(_masks(given))
    return plain[0] if isinstance(given, Mapping) else plain


def _boxes(given: Any, name: str) -> Floats:
    return float_column(given, "boxes", (-1, 4), Origin(name, unit="box"), copy=False)
