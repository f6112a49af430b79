"""Truth and predictions that the engine can match."""

from dataclasses import dataclass

import numpy as np

from boxscore.alignment.class_map import map_classes
from boxscore.alignment.classes import check_comparable, join_classes
from boxscore.alignment.frames import Frame
from boxscore.alignment.images import join_images
from boxscore.alignment.selection import chosen_classes, chosen_images, merge_classes
from boxscore.alignment.units import out_of_frame, same_units
from boxscore.protocols import Protocol
from boxscore.support.arrays import Array, Flags
from boxscore.support.options import Options
from boxscore.tables import Instances, Predictions, Truth
from boxscore.tables.ids import sorting_order


@dataclass(frozen=True, eq=False)
class Dataset:
    """Two tables with the same images, classes and units. Images and classes rise by id.

    Attributes:
        scored_classes: Per class, whether it is scored. None: all are. The others have no objects,
            but keep their detections, which use up a per-image cap.
        unknown_images, unknown_classes: Which of them only the predictions name. None: none.
    """

    truth: Truth
    predictions: Predictions
    scored_classes: Flags | None = None
    unknown_images: Flags | None = None
    unknown_classes: Flags | None = None


def align(truth: Truth, predictions: Predictions, protocol: Protocol, options: Options) -> Dataset:
    """Check, join and narrow the two tables. Columns that need no change are shared, not copied."""
    truth.check_sizes()
    predictions.check_sizes()
    if protocol.geometry == "oriented" and not options.get("as_is"):
        from boxscore.geometry.oriented import check_corner_order

        check_corner_order(truth)
        check_corner_order(predictions)
    truth, predictions, unknown_images = on_same_images(truth, predictions, options)
    truth, predictions, unknown_classes = on_same_classes(truth, predictions, options)
    return align_rows(truth, predictions, protocol, options, unknown_images, unknown_classes)


def align_rows(
    truth: Truth,
    predictions: Predictions,
    protocol: Protocol,
    options: Options,
    unknown_images: Flags | None = None,
    unknown_classes: Flags | None = None,
) -> Dataset:
    """The steps after the two joins, which work on any part of the rows."""
    if frame := Frame.of(options):
        predictions = out_of_frame(predictions, frame, truth)
    truth, predictions = same_units(truth, predictions, protocol, options.get("as_is", False))

    scored = None
    if "classes" in options:
        scored = chosen_classes(truth, options["classes"])
        truth = truth.take(scored[truth.label])
    if options.get("class_agnostic"):
        by_class = protocol.tie_order == "image"
        truth = merge_classes(truth, scored, by_class)
        return Dataset(truth, merge_classes(predictions, scored, by_class), None, unknown_images)
    return Dataset(truth, predictions, scored, unknown_images, unknown_classes)


def on_same_images(
    truth: Truth, predictions: Predictions, options: Options
) -> tuple[Truth, Predictions, Flags | None]:
    """Both tables on the images to be scored, and which of those only the predictions name."""
    if predictions.images is not truth.images:  # Sorted first, so that detections move only once.
        truth = _arranged(truth, "image", sorting_order(truth.images.ids))
    known = len(truth.images)
    truth, predictions = join_images(truth, predictions, options)
    order = sorting_order(truth.images.ids)
    if "image_set" in options:
        order = order[chosen_images(truth, options["image_set"])[order]]
    unknown = order >= known if len(truth.images) > known else None
    truth = _arranged(truth, "image", order)
    return truth, _arranged(predictions, "image", order).replace(images=truth.images), unknown


def on_same_classes(
    truth: Truth, predictions: Predictions, options: Options
) -> tuple[Truth, Predictions, Flags | None]:
    """Both tables on the same classes, and which of those only the predictions name."""
    truth = _arranged(truth, "label", sorting_order(truth.classes.ids))
    own, found = map_classes(predictions.classes, truth, options.get("class_map", "none"))
    if own is not predictions.classes:
        predictions = predictions.replace(classes=own)
    if found.max(initial=-1) < 0 and ("classes" in options or not options.get("class_agnostic")):
        check_comparable(truth, predictions)
    truth, predictions, unknown = join_classes(truth, predictions, found)
    if unknown is None:
        return truth, predictions, None
    order = sorting_order(truth.classes.ids)
    return _arranged(truth, "label", order), _arranged(predictions, "label", order), unknown[order]


def _arranged[T: Instances](table: T, axis: str, order: Array) -> T:
    """Keep the images or classes at `order`, in that order."""
    catalog = table.images if axis == "image" else table.classes
    if len(order) == len(catalog) and (order[1:] > order[:-1]).all():
        return table
    new_position = np.full(len(catalog), -1, np.int32)
    new_position[order] = np.arange(len(order))
    return table.reindex(axis, catalog.take(order), new_position)
