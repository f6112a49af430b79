"""The client's work: join the surveyed ids to the truth, and share out images and classes.

Alignment decides by catalogs, not by boxes. So it is run on stand-ins, tables with one row per
image or per class, and where those rows end up tells the workers where theirs belong.
"""

from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np

from boxscore.alignment.dataset import on_same_classes, on_same_images
from boxscore.distributed.shards import Listing, Shards
from boxscore.formats import load_predictions
from boxscore.support.arrays import Array, Counts, Flags, Indices
from boxscore.support.errors import InputError
from boxscore.support.kernels.sorting import group_rows
from boxscore.tables import (
    Classes,
    Encoded,
    Images,
    Masks,
    Origin,
    Predictions,
    Truth,
    VerifiedLabels,
)
from boxscore.tables.ids import positions


class Lookup(NamedTuple):
    """Where each id that the shards use is in a joined catalog, or -1 if it is not scored."""

    ids: Array
    position: Indices

    def of(self, ids: Array) -> Indices:
        """Only for ids that rows use is the answer meaningful."""
        return np.append(self.position, np.int32(-1))[positions(ids, self.ids)]


@dataclass(frozen=True)
class Joined:
    """The truth and a stand-in for the predictions, with the way from the shards' ids to theirs."""

    truth: Truth
    stand_in: Predictions
    images: Lookup
    classes: Lookup
    unknown_images: Flags | None


def join_images(truth: Truth, images: Listing, classes: Listing, shards: Shards) -> Joined:
    """Both sides on the images to be scored. The predictions keep their own classes."""
    origin = shards.origin.among(images.first_row)
    label = np.full(len(images.catalog), np.argmax(classes.rows) if len(classes.rows) else 0)
    stand_in = _stand_in(
        images.catalog, np.arange(len(label)), classes.catalog, label, shards, origin
    )
    try:
        truth, joined, unknown = on_same_images(truth, stand_in, shards.options)
    except InputError as error:
        message = str(error).replace("detections are on unknown images", "images are unknown")
        raise InputError(message, error.fix) from None
    image_lookup = _lookup(images.catalog.ids, joined, joined.image)

    # One row for every class that is used, on an image that has detections.
    used = np.flatnonzero(classes.rows) if len(joined) else np.empty(0, np.intp)
    image = np.resize(joined.image, max(len(joined), len(used)))
    label = np.resize(used, len(image))
    origin = shards.origin.among(classes.first_row[label])
    stand_in = _stand_in(truth.images, image, classes.catalog, label, shards, origin)
    stand_in = stand_in.replace(scores=label.astype(np.float64))
    if "names" in shards.options:
        stand_in = load_predictions(stand_in, {"names": shards.options["names"]})
    class_lookup = _lookup(classes.catalog.ids, stand_in, stand_in.label)
    return Joined(truth, stand_in, image_lookup, class_lookup, unknown)


def join_classes(joined: Joined, shards: Shards) -> Joined:
    """Both sides on the same classes too."""
    truth, stand_in, _ = on_same_classes(joined.truth, joined.stand_in, shards.options)
    classes = _lookup(joined.classes.ids, stand_in, stand_in.label)
    return replace(joined, truth=truth, stand_in=stand_in, classes=classes)


def cuts(weights: Counts, most: int) -> Counts:
    """Bounds of consecutive runs that weigh about `most`. One heavier entry is a run by itself."""
    before = np.cumsum(weights) - weights
    heavy = weights > most
    starts = np.flatnonzero((np.diff(before // most) > 0) | heavy[1:]) + 1
    return np.array([0, *starts.tolist(), len(weights)])


def weights(lookup: Lookup, listing: Listing, truth: Truth, axis: str) -> Counts:
    """Per joined "image" or "label", its detections plus its objects."""
    entries, scored = len(truth.images if axis == "image" else truth.classes), lookup.position >= 0
    detections = np.bincount(lookup.position[scored], listing.rows[scored], entries)
    return detections.astype(np.int64) + np.bincount(getattr(truth, axis), minlength=entries)


def truth_parts(truth: Truth, bounds: Counts) -> list[Truth]:
    """For each run of images, a truth that has only those."""
    objects, object_starts = group_rows(truth.image, len(truth.images))
    if truth.verified is not None:
        labels, label_starts = group_rows(truth.verified.image, len(truth.images))
    parts = []
    for start, stop in zip(bounds[:-1].tolist(), bounds[1:].tolist(), strict=True):
        part = truth.take(np.sort(objects[object_starts[start] : object_starts[stop]]))
        part = part.replace(
            images=truth.images.take(np.arange(start, stop)), image=part.image - start
        )
        if truth.verified is not None:
            rows = labels[label_starts[start] : label_starts[stop]]
            verified = VerifiedLabels(*(column[rows] for column in truth.verified))
            part = part.replace(verified=verified._replace(image=verified.image - start))
        if isinstance(part.shapes, Masks):  # It would carry every other part's masks along.
            part = part.replace(shapes=Masks.of(part.shapes.segmentations()))
        parts.append(part)
    return parts


def without_sizes(truth: Truth) -> Truth:
    """If one image has no size, everything is scored in fractions, even in parts that have all."""
    return truth.replace(images=replace(truth.images, sizes=None))


def _stand_in(
    images: Images, image: Array, classes: Classes, label: Array, shards: Shards, origin: Origin
) -> Predictions:
    """Each row's score is its number, so that it can be followed."""
    return Predictions(
        image_ids=Encoded(image.astype(np.int32), images.ids),
        labels=Encoded(label.astype(np.int32), classes.ids),
        scores=np.arange(len(image)),
        boxes=np.zeros((len(image), 4)),
        layout=shards.options["pred_boxes"],
        images=images,
        classes=classes,
        origin=origin,
    )


def _lookup(ids: Array, stand_in: Predictions, codes: Indices) -> Lookup:
    position = np.full(len(ids), -1, np.int32)
    position[stand_in.scores.astype(np.intp)] = codes
    return Lookup(ids, position)
