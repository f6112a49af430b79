"""A run-length string is refused, or decodes as a plain reading of the format says it should.

The first two bytes are the height and the width.
"""

import itertools
from contextlib import suppress

import numpy as np

from boxscore import InputError, mask_iou
from boxscore.compat.pycocotools import mask as drop_in
from boxscore.tables import Masks


def seeds():
    rng = np.random.default_rng(0)
    for height, width, density in itertools.product((1, 5, 40), (1, 9, 200), (0, 0.01, 0.9, 1)):
        (rle,) = Masks.of(rng.random((1, height, width)) < density).segmentations()
        yield bytes(rle["size"]) + rle["counts"].encode()


def plain_runs(counts):
    """None if the string is malformed."""
    runs, value, shift = [], 0, 0
    for code in (character - 48 for character in counts):
        if not 0 <= code < 64 or shift == 40:
            return None
        value, shift = value | (code & 31) << shift, shift + 5
        if code < 32:
            value -= (code >= 16) << shift
            runs.append(value + (runs[-2] if len(runs) > 2 else 0))
            value, shift = 0, 0
    return None if shift or min(runs, default=0) < 0 else runs


def drop_in_answers(rle):
    """Those of the drop-in's functions, which have kernels of their own, that do not refuse it."""
    calls = {
        "area": lambda: drop_in.area(rle),
        "box": lambda: drop_in.toBbox(rle),
        "pixels": lambda: drop_in.decode(rle),
        "union": lambda: drop_in.merge([rle, rle]),
        "iou": lambda: drop_in.iou([rle], [rle], [0]),
    }
    answers = {}
    for name, call in calls.items():
        with suppress(InputError):
            answers[name] = call()
    return answers


def check(data):
    if len(data) < 2:
        return
    height, width, runs = data[0], data[1], plain_runs(data[2:])
    if runs and data[0] == 255 and 0 < sum(runs) < 50_000:  # Let more strings fit their size.
        height = max(side for side in range(1, 30) if sum(runs) % side == 0)
        width = sum(runs) // height
    valid = runs is not None and sum(runs) == height * width
    rle = {"size": [height, width], "counts": data[2:]}
    answers = drop_in_answers(rle)
    try:
        masks = Masks.of([rle])
    except InputError:
        assert not valid
        assert not answers
        return
    assert valid
    pixels = np.repeat(np.arange(len(runs)) % 2, runs).reshape(1, width, height).swapaxes(1, 2)
    assert np.array_equal(masks.decoded(), pixels)
    assert masks.areas[0] == pixels.sum()
    assert (answers["area"], answers["box"].tolist()) == (pixels.sum(), masks.boxes[0].tolist())
    assert np.array_equal(answers["pixels"], pixels[0])
    assert answers["iou"].item() == pixels.any()
    if pixels.any():
        assert answers["union"] == drop_in.encode(answers["pixels"])
        _, y, x = np.nonzero(pixels)
        assert masks.boxes[0].tolist() == [x.min(), y.min(), np.ptp(x) + 1, np.ptp(y) + 1]
        for layout in pixels, np.ascontiguousarray(pixels):
            assert Masks.of(layout).segmentations() == masks.merged().segmentations()
        assert mask_iou(masks, pixels).item() == 1
