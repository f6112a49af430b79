"""Compares detections with the objects that they lie nearest to, whatever their classes."""

from typing import NamedTuple

import numpy as np

from boxscore.analysis.diagnosis.kernels.probing import nearest_objects, unusual_sizes
from boxscore.support.arrays import Array, Floats, Indices
from boxscore.support.kernels.sorting import group_rows
from boxscore.tables import Images, Instances, Truth
from boxscore.tables.layouts import convert

# A detection with at most this misfit is on its object. It is an IoU of about 0.55.
LOCATED = 0.6


class Probes(NamedTuple):
    """Some detections, with xywh boxes."""

    boxes: Floats
    image: Indices
    label: Indices

    @staticmethod
    def of(table: Instances, rows: Array | None = None) -> Probes:
        """Some rows of a table, or all."""
        boxes, image, label = table.boxes, table.image, table.label
        if rows is not None:
            boxes, image, label = boxes.take(rows, axis=0), image.take(rows), label.take(rows)
        return Probes(convert(boxes, table.layout, "xywh"), image, label)


class Targets(NamedTuple):
    """Objects, with xywh boxes. Image `i` has the rows `rows[starts[i]:starts[i + 1]]`."""

    boxes: Floats
    label: Indices
    rows: Indices
    starts: Indices

    @staticmethod
    def of(truth: Truth) -> Targets:
        """All of a table's rows."""
        boxes = convert(truth.boxes, truth.layout, "xywh")
        return Targets(boxes, truth.label, *group_rows(truth.image, len(truth.images)))

    def nearest(self, probes: Probes) -> tuple[Indices, Floats]:
        """Per probe, the row of the nearest object in its image or -1, and their misfit."""
        found: tuple[Indices, Floats] = nearest_objects(tuple(probes), tuple(self))
        return found


def by_odd_size(image: Indices, images: Images) -> list[Indices]:
    """Sets of positions in `image` that a resize could move while it leaves the rest alone."""
    if images.sizes is None:
        return []
    sizes = np.ascontiguousarray(images.sizes.take(image, axis=0), np.float64)
    sets: list[Indices] = unusual_sizes(sizes.reshape(len(image), 2))
    return sets


def centres(boxes: Floats) -> Floats:
    """The centres of xywh boxes."""
    return boxes[:, :2] + boxes[:, 2:] / 2


def first_of_each(keys: Array) -> Array:
    """The position at which each distinct key first occurs."""
    return np.unique(keys, return_index=True)[1]


def share_outside(boxes: Floats, sizes: Floats) -> float:
    """The share of xywh boxes that are inside out, or reach well past their images' sizes."""
    outside = np.zeros(len(boxes), np.bool_)
    for start, side, size in zip(boxes.T[:2], boxes.T[2:], sizes.T, strict=True):
        outside |= (start + side > 1.05 * size) | (start < -0.05 * size) | (side < 0)
    return np.count_nonzero(outside) / len(boxes)
