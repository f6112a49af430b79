"""Puts both sides in the image's pixels where that is possible, and refuses what needs them."""

import numpy as np

from boxscore.alignment.frames import Frame
from boxscore.formats.common.guessing import are_fractions
from boxscore.protocols import Protocol
from boxscore.support.arrays import Floats
from boxscore.support.errors import InputError, show
from boxscore.tables import Instances, Predictions, Truth
from boxscore.tables.catalogs import ADD_SIZES
from boxscore.tables.layouts import NORMALISED_SUFFIX, layout_named


def same_units(
    truth: Truth, predictions: Predictions, protocol: Protocol, as_is: bool
) -> tuple[Truth, Predictions]:
    """Both tables in pixels, or both normalised if sizes are unknown. They share their images."""
    fractions = [table for table in (truth, predictions) if table.normalised]
    unsized = [(table, image) for table in fractions if (image := _first_unsized(table))]
    if not unsized:
        truth, predictions = to_pixels(truth), to_pixels(predictions)
    elif protocol.inclusive_pixels or (len(fractions) == 1 and len(truth) and len(predictions)):
        table, image = unsized[0]
        reason = "the other side is in pixels"
        if protocol.inclusive_pixels:
            reason = f"{protocol.name} adds one pixel to each side of a box"
        raise InputError(
            f"{table.origin.name} has normalised coordinates, but {reason}, "
            f"and the size of image {image} is unknown. {ADD_SIZES}"
        )
    if protocol.inclusive_pixels and not as_is and look_normalised(truth, predictions):
        truth_boxes, pred_boxes = (side.layout + NORMALISED_SUFFIX for side in (truth, predictions))
        fix = ["--truth-boxes", truth_boxes, "--pred-boxes", pred_boxes]
        sized = not (_first_unsized(truth) or _first_unsized(predictions))
        raise InputError(
            f"The coordinates look like fractions of the image, "
            f"but {protocol.name} adds one pixel to each side of a box. "
            f"Add {' '.join(fix)}. {'' if sized else ADD_SIZES}".rstrip(),
            fix,
        )
    return truth, predictions


def to_pixels[T: Instances](table: T) -> T:
    """A normalised table, scaled by its images' sizes."""
    return _moved(table, image_sizes(table), normalised=False) if table.normalised else table


def out_of_frame(predictions: Predictions, frame: Frame, truth: Truth) -> Predictions:
    """Predictions in the image's frame. Normalised ones are fractions of the model's."""
    if predictions.normalised and frame.kind not in ("letterbox", "fit"):
        return predictions  # Without padding, a fraction of one frame is a fraction of the other.
    predictions, size = predictions.replace(mask_area=None), np.array([frame.width, frame.height])
    if frame.kind != "scale" and (image := _first_unsized(predictions)):
        if frame.kind == "stretch" and truth.normalised:
            scale = np.tile(1 / size, (len(predictions.images), 1))
            return _moved(predictions, scale, normalised=True)
        raise InputError(
            f"Undoing the resize to {frame} needs the size of image {image}. {ADD_SIZES}"
        )
    scale, offset = frame.placement(image_sizes(predictions))
    unit = size if predictions.normalised else 1
    return _moved(predictions, unit / scale, -offset / scale, normalised=False)


def image_sizes(table: Instances) -> Floats:
    """[image, 2] widths and heights, NaN where unknown. Some tools write 0 for that."""
    if (sizes := table.images.sizes) is None:
        return np.full((len(table.images), 2), np.nan)
    return np.where((sizes > 0) & (sizes < np.inf), sizes, np.nan)


def look_normalised(truth: Truth, predictions: Predictions) -> bool:
    """Whether boxes that are said to be in pixels are fractions on both sides."""
    sides = [table.boxes for table in (truth, predictions) if len(table)]
    return bool(sides) and all(map(are_fractions, sides))


def _moved[T: Instances](
    table: T, scale: Floats, offset: Floats | None = None, *, normalised: bool
) -> T:
    """Each point times its image's [image, 2] scale, plus its offset."""
    layout = layout_named(table.layout)
    axes = [1, 0, 1, 0] if layout.y_first else [0, 1, 0, 1]
    boxes = np.take(scale[:, axes], table.image, axis=0)
    boxes *= table.boxes
    if offset is not None and offset.any():
        is_point = [True, True, layout.form == "xyxy", layout.form == "xyxy"]
        boxes += np.take(offset[:, axes] * is_point, table.image, axis=0)
    name = table.layout.removesuffix(NORMALISED_SUFFIX) + NORMALISED_SUFFIX * normalised
    shapes = table.shapes
    if shapes is not None:
        shapes = shapes.moved(scale[table.image], 0.0 if offset is None else offset[table.image])
    return table.replace(boxes=boxes, layout=name, shapes=shapes)


def _first_unsized(table: Instances) -> str | None:
    """An image that has rows but no size, quoted for a message."""
    unsized = np.isnan(image_sizes(table).sum(axis=1))
    if not unsized.any() or not (rows := unsized[table.image]).any():
        return None
    return show(table.images.titles()[table.image[np.argmax(rows)]])
