"""Truth and predictions that the engine can match."""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np

from boxscore.alignment.classes import join_classes
from boxscore.alignment.images import join_images
from boxscore.alignment.selection import chosen_classes, chosen_images, merge_classes
from boxscore.alignment.units import same_units
from boxscore.protocols import Protocol
from boxscore.support.arrays import Array, Flags
from boxscore.support.options import Options
from boxscore.tables import Predictions, Truth
from boxscore.tables.catalogs import Catalog
from boxscore.tables.ids import sorting_order


@dataclass(frozen=True, eq=False)
class Dataset:
    """Two tables with the same images, classes and units. Images and classes rise by id.

    Attributes:
        scored_classes: Per class, whether it is scored. None: all are. The others have no objects,
            but keep their detections, which use up a per-image cap.
    """

    truth: Truth
    predictions: Predictions
    scored_classes: Flags | None = None


def align(truth: Truth, predictions: Predictions, protocol: Protocol, options: Options) -> Dataset:
    """Check, join and narrow the two tables. Columns that need no change are shared, not copied."""
    truth.check_sizes()
    predictions.check_sizes()
    truth, predictions = join_classes(*join_images(truth, predictions))

    images, classes = sorting_order(truth.images.ids), sorting_order(truth.classes.ids)
    if "image_set" in options:
        images = images[chosen_images(truth, options["image_set"])[images]]
    truth, predictions = _arranged(truth, predictions, "image", truth.images, images)
    truth, predictions = _arranged(truth, predictions, "label", truth.classes, classes)
    truth, predictions = same_units(truth, predictions, protocol, options.get("as_is", False))

    scored = None
    if "classes" in options:
        scored = chosen_classes(truth, options["classes"])
        truth = truth.take(scored[truth.label])
    if options.get("class_agnostic"):
        return Dataset(merge_classes(truth, scored), merge_classes(predictions, scored))
    return Dataset(truth, predictions, scored)


def _arranged(
    truth: Truth, predictions: Predictions, axis: str, catalog: Catalog, order: Array
) -> tuple[Truth, Predictions]:
    """Keep the catalog's entries at `order`, in that order."""
    new_position = np.full(len(catalog), -1, np.int32)
    new_position[order] = np.arange(len(order))
    kept = catalog.take(order)
    return truth.reindex(axis, kept, new_position), predictions.reindex(axis, kept, new_position)
