"""Polygons must rasterise as in pycocotools, and any four points must give a sound IoU.

The first three bytes are the height, the width and how to read the rest as coordinates.
"""

import numpy as np

from boxscore import InputError, oriented_iou
from boxscore.compat.pycocotools.mask import from_polygons
from boxscore.tables import Masks
from tests.helpers.shapes import as_text, reference_rle

READINGS = ("<i1", 1), ("<i1", 0.1), ("<i2", 0.01), ("<f8", 1)
# pycocotools takes time and memory in proportion to the outline's length.
REFERENCE_REACH = 400


def seeds():
    rng = np.random.default_rng(0)
    for reading, (dtype, _) in enumerate(READINGS * 4):
        yield bytes([30, 40, reading]) + rng.uniform(-9, 60, 24).astype(dtype).tobytes()


def check(data):
    if len(data) < 3:
        return
    (dtype, unit), size = READINGS[data[2] % len(READINGS)], (data[0] + 1, data[1] + 1)
    points = (len(data) - 3) // (2 * np.dtype(dtype).itemsize)
    with np.errstate(all="ignore"):
        numbers = np.frombuffer(data, dtype, 2 * points, 3).astype(float) * unit
        check_mask(np.array_split(numbers.reshape(-1, 2), 1 + data[2] // 64), size)
        if points >= 8:
            check_quads(numbers[:16].reshape(2, 8))


def check_mask(polygons, size):
    reach = np.abs(np.concatenate(polygons)).max(initial=0)
    try:
        masks = Masks.of([polygons]).rasterised(size)
    except InputError:
        assert not reach <= 1e6
        return
    assert masks.decoded().sum() == masks.areas[0]
    flat = [polygon.ravel().tolist() for polygon in polygons]
    assert [as_text(from_polygons(flat, *size))] == masks.segmentations()
    if reach < REFERENCE_REACH and min(map(len, polygons)) > 2:
        assert masks.segmentations() == [as_text(reference_rle(flat, *size))]


def check_quads(corners):
    try:
        matrix = oriented_iou(corners, corners)
    except InputError:
        assert not np.abs(corners).max() <= 1e12
        return
    assert ((matrix >= 0) & (matrix <= 1)).all()
    if not (corners % 1).any() and np.abs(corners).max() < REFERENCE_REACH:
        assert abs(matrix[0, 1] - matrix[1, 0]) < 1e-9
        assert all(own == 0 or own > 1 - 1e-9 for own in matrix.diagonal())
