"""Compares detections with the objects that they lie nearest to, whatever their classes."""

from __future__ import annotations

from typing import NamedTuple

import numpy as np

from boxscore.analysis.diagnosis.kernels.probing import nearest_objects
from boxscore.support.arrays import Array, Floats, Indices
from boxscore.support.kernels.sorting import group_rows
from boxscore.tables import Instances, Truth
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


def centres(boxes: Floats) -> Floats:
    """The centres of xywh boxes."""
    return boxes[:, :2] + boxes[:, 2:] / 2


def first_of_each(keys: Array) -> Array:
    """The position at which each distinct key first occurs."""
    return np.unique(keys, return_index=True)[1]


def share_outside(boxes: Floats, sizes: Floats) -> float:
    """The share of xywh boxes that are inside out, or reach well past their images' sizes."""
    past = (boxes[:, :2] + boxes[:, 2:] > 1.05 * sizes) | (boxes[:, :2] < -0.05 * sizes)
    return float((past | (boxes[:, 2:] < 0)).any(axis=1).mean())
