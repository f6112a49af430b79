"""Puts both sides in pixels where that is possible, and refuses what needs them where it is not."""

from __future__ import annotations

from typing import TypeVar

import numpy as np

from boxscore.protocols import Protocol
from boxscore.support.errors import InputError, show
from boxscore.tables import Instances, Predictions, Truth
from boxscore.tables.layouts import NORMALISED_SUFFIX, layout_named

T = TypeVar("T", bound=Instances)

# Normalised boxes overshoot the image a little. Boxes in pixels are never all this small.
LARGEST_FRACTION = 1.5
ADD_SIZES = "Give image sizes with --images: a folder of images, or a JSON file of sizes."


def same_units(
    truth: Truth, predictions: Predictions, protocol: Protocol, as_is: bool
) -> tuple[Truth, Predictions]:
    """Both tables in pixels, or both normalised if sizes are unknown. They share their images."""
    fractions = [table for table in (truth, predictions) if table.normalised]
    unsized = [(table, row) for table in fractions if (row := _first_unsized(table)) is not None]
    if not unsized:
        truth, predictions = to_pixels(truth), to_pixels(predictions)
    elif len(fractions) == 1 or protocol.inclusive_pixels:
        table, row = unsized[0]
        reason = "the other side is in pixels"
        if len(fractions) == 2:
            reason = f"{protocol.name} adds one pixel to each side of a box"
        image = show(table.images.titles()[table.image[row]])
        raise InputError(
            f"{table.origin.name} has normalised coordinates, but {reason}, "
            f"and the size of image {image} is unknown. {ADD_SIZES}"
        )
    if protocol.inclusive_pixels and not as_is and _look_normalised(truth, predictions):
        raise InputError(
            f"Every coordinate lies between 0 and {LARGEST_FRACTION}, so the boxes look normalised, "
            f"but {protocol.name} adds one pixel to each side of a box. Name their layout, as in "
            f"--truth-boxes {truth.layout}{NORMALISED_SUFFIX}. {ADD_SIZES}"
        )
    return truth, predictions


def to_pixels(table: T) -> T:
    """A normalised table, scaled by its images' sizes."""
    if not table.normalised:
        return table
    boxes = table.boxes
    if len(table) and table.images.sizes is not None:
        sides = [1, 0, 1, 0] if layout_named(table.layout).y_first else [0, 1, 0, 1]
        boxes = boxes * np.take(np.take(table.images.sizes, sides, axis=1), table.image, axis=0)
    return table.replace(boxes=boxes, layout=table.layout.removesuffix(NORMALISED_SUFFIX))


def _first_unsized(table: Instances) -> int | None:
    if table.images.sizes is None:
        return 0 if len(table) else None
    unsized = np.isnan(table.images.sizes.sum(axis=1))[table.image]
    return int(np.argmax(unsized)) if unsized.any() else None


def _look_normalised(truth: Truth, predictions: Predictions) -> bool:
    both = truth.boxes, predictions.boxes
    if any(boxes.max(initial=0) > LARGEST_FRACTION for boxes in both):
        return False
    return any((boxes % 1).any() for boxes in both)
