"""Label Studio's brush masks: an RGBA image, run-length coded as a stream of bits."""

from typing import Any

import numpy as np

from boxscore.formats.labelling.figures import Figure
from boxscore.formats.labelling.painting import bitmap, check_pixels
from boxscore.support.arrays import spans_of
from boxscore.support.errors import InputError

CHANNELS = 4
# The edges of a stroke are blended. A pixel belongs to it if it is at least half opaque.
LEAST_ALPHA = 128


def brush(packed: Any, width: float, height: float, place: str) -> Figure | None:
    """The mask in a list of bytes. None if nothing is painted."""
    if np.isnan(width):
        raise InputError(f'{place}: a brush mask needs "original_width" and "original_height".')
    check_pixels(width * height, place)
    try:
        values, lengths = _runs(bytes(list(packed)), int(width) * int(height) * CHANNELS)
    except TypeError, ValueError:
        raise InputError(
            f'{place}: "rle" is not a mask of {width:g} x {height:g} pixels.'
        ) from None
    # Alpha is the last channel, so a run has as many alphas as it completes pixels.
    pixels = np.diff(np.cumsum([0, *lengths]) // CHANNELS)
    return bitmap(spans_of(pixels)[np.array(values) >= LEAST_ALPHA].ravel(), int(width), place)


def _runs(packed: bytes, expected: int) -> tuple[list[int], list[int]]:
    bits, position = format(int.from_bytes(packed, "big"), f"0{8 * len(packed)}b"), 0

    def take(count: int) -> int:
        nonlocal position
        position += count
        if position > len(bits):
            raise ValueError("the stream ends early")
        return int(bits[position - count : position], 2)

    left, value_bits = take(32), take(5) + 1
    length_bits = [take(4) + 1 for _ in range(4)]
    if left != expected:
        raise ValueError("the size differs")
    values, lengths = [], []
    while left:
        repeated, length = take(1), min(take(length_bits[take(2)]) + 1, left)
        values += [take(value_bits) for _ in range(1 if repeated else length)]
        lengths += [length] if repeated else [1] * length
        left -= length
    return values, lengths
