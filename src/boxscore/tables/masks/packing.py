"""Packs the forms in which callers hold masks into the arrays of a `Masks` column."""

from array import array
from collections.abc import Iterable, Mapping
from functools import partial
from math import isnan
from typing import Any

import numpy as np

from boxscore.support.arrays import Array, Counts, Floats, Indices
from boxscore.support.errors import InputError, show
from boxscore.tables.conversion import to_numpy
from boxscore.tables.masks.kernels.encoding import Encoder, encode_edges
from boxscore.tables.masks.kernels.gathering import gather_masks
from boxscore.tables.masks.kernels.runs import MAX_SIDE
from boxscore.tables.origin import Origin

# The text, points, spans and sizes of `Masks`.
type Packed = tuple[Array, Floats, Counts, Indices]

NO_TEXT, NO_POINTS = np.empty(0, np.uint8), np.empty((0, 2))
FORMS = "a list of polygons, an RLE with a size and counts, or a binary array"


class _Unusable(ValueError):
    """Says what a mask must be."""


def pack_masks(values: Any, origin: Origin) -> Packed:
    """Strings are copied as they are, and checked later."""
    if hasattr(values, "shape") and (stack := to_numpy(values)).dtype != object and stack.ndim:
        return _pack_stack(stack, origin)
    is_one = isinstance(values, Mapping | str | bytes) or getattr(values, "ndim", 1) == 0
    if is_one or not isinstance(values, Iterable):
        raise InputError(f"{origin.name}: masks must hold one mask per row, not {show(values)}.")
    packed: Packed = gather_masks(list(values), partial(_plain, origin))
    return packed


def _plain(origin: Origin, row: int, mask: Any) -> Any:
    """An RLE with a string, or flat lists of floats."""
    try:
        if _is_polygons(mask):
            return list(map(_flat, mask))
        counts, size = _rle(mask) if isinstance(mask, Mapping) else _bitmap(mask)
    except (LookupError, TypeError, ValueError, OverflowError) as error:
        wanted = error if isinstance(error, _Unusable) else f"a mask must be {FORMS}"
        raise origin.error(row, f"{wanted}, but found {show(mask)}.") from None
    return {"size": size, "counts": counts}


def _pack_stack(stack: Array, origin: Origin) -> Packed:
    if not len(stack):
        return pack_masks([], origin)
    if stack.ndim == 4 and stack.shape[1] == 1:  # As torchvision's models give them.
        stack = stack[:, 0]
    try:
        text, spans = _encode(stack)
    except _Unusable as wanted:
        found = f"{stack.dtype} of shape {list(stack.shape)}"
        raise InputError(f"{origin.name}: {wanted}, but found {found}.") from None
    return text, NO_POINTS, spans, np.full((len(stack), 2), stack.shape[1:], np.int32)


def _encode(stack: Array) -> tuple[Array, Counts]:
    if stack.ndim != 3 or stack.dtype.kind not in "biuf":
        raise _Unusable("masks must be numbers of shape [H, W] each, or [N, H, W] in all")
    _size(stack.shape[1:])
    pixels = (stack if stack.itemsize == 1 else stack != 0).view(np.uint8)
    if stack.dtype.kind == "f" and np.count_nonzero(stack == 1) != np.count_nonzero(pixels):
        raise _Unusable("a mask must hold only 0 and 1 (threshold it, as in masks > 0.5)")
    encoder = Encoder()
    if not pixels.size:
        spans = np.zeros((len(stack), 2), np.int64)
    elif pixels.strides[1] < pixels.strides[2]:
        spans = encoder.add_columns(np.ascontiguousarray(pixels.transpose(0, 2, 1)))
    else:
        spans = encoder.add_rows(np.ascontiguousarray(pixels))
    return encoder.text(), spans


def _bitmap(mask: Any) -> tuple[bytes, tuple[int, int]]:
    pixels = to_numpy(mask)
    if not pixels.ndim:
        raise TypeError
    stack = pixels if pixels.ndim == 3 and len(pixels) == 1 else pixels[None]
    return _encode(stack)[0].tobytes(), _size(stack.shape[1:])


def _rle(mask: Mapping[str, Any]) -> tuple[bytes, tuple[int, int]]:
    counts, size = mask["counts"], _size(mask["size"])
    if isinstance(counts, str):
        return counts.encode(), size
    if isinstance(counts, bytes | bytearray):
        return bytes(counts), size
    runs, pixels = to_numpy(counts).astype(np.float64), size[0] * size[1]
    if runs.ndim != 1 or not (runs >= 0).all() or runs.sum() != pixels or (runs % 1).any():
        raise _Unusable(f"an RLE's counts must be whole runs that add up to its {pixels:,} pixels")
    return encode_edges(np.cumsum(runs.astype(np.int64)), pixels), size


def _size(size: Any) -> tuple[int, int]:
    height, width = size
    if not (0 <= height <= MAX_SIDE and 0 <= width <= MAX_SIDE) or height % 1 or width % 1:
        raise _Unusable(f"a mask's height and width must be whole numbers up to {MAX_SIDE:,}")
    return int(height), int(width)


def _is_polygons(mask: Any) -> bool:
    """Nested lists are polygons, unless they are equal lines of nothing but 0 and 1."""
    if not isinstance(mask, list | tuple):
        return False
    return len(mask) < 2 or not all(
        isinstance(line, list | tuple)
        and len(line) == len(mask[0])
        and all(value in (0, 1) for value in line)
        for line in mask
    )


def _flat(polygon: Any) -> list[float]:
    flat = array("d", to_numpy(polygon).ravel().tolist()).tolist()
    if len(flat) % 2 or isnan(sum(flat)):
        raise _Unusable("polygons must be lists of finite x, y pairs: [[x, y, x, y, ...], ...]")
    return flat
