"""Reads a protocol's rules off the tables: which objects count, and which detections are scored."""

from functools import partial
from typing import NamedTuple

import numpy as np

from boxscore.engine.kernels.verdicts import look_up_verdicts
from boxscore.geometry import Geometry
from boxscore.protocols import Protocol, Treatment
from boxscore.support.arrays import Array, Flags, Floats, Indices
from boxscore.support.kernels.sorting import group_rows
from boxscore.support.threads import group_tasks, parallel_map
from boxscore.tables import Predictions, Truth, VerifiedLabels

# What a federated dataset knows of a class on an image. Where it says several, the highest holds.
UNVERIFIED, FULLY_LABELLED, PARTLY_LABELLED = range(3)


class ObjectRoles(NamedTuple):
    """Per object, what its marks mean under a protocol."""

    dropped: Flags
    optional: Flags  # It need not be found.
    reusable: Flags  # It excuses any number of detections.
    group: Flags


class DetectionRoles(NamedTuple):
    """Per detection. None stands for the usual answer in every row."""

    scored: Flags | None = None
    excused: Flags | None = None  # It is ignored, not a false alarm, if it matches nothing.


def object_roles(truth: Truth, protocol: Protocol) -> ObjectRoles:
    """Apply the protocol's treatment of crowds and of difficult objects."""
    treated = partial(_treated, truth, protocol)
    return ObjectRoles(
        dropped=treated(Treatment.DROPPED),
        optional=treated(Treatment.DROPPED, Treatment.IGNORED, Treatment.NEUTRAL, Treatment.REGION),
        reusable=treated(Treatment.NEUTRAL, Treatment.REGION),
        group=treated(Treatment.GROUP),
    )


def regions_of(truth: Truth, protocol: Protocol) -> Flags:
    """Per object, whether overlap with it is divided by the detection's area, not the union."""
    return _treated(truth, protocol, Treatment.REGION, Treatment.GROUP)


def without_empty_objects(roles: ObjectRoles, geometry: Geometry) -> ObjectRoles:
    """Also drop the objects that have no area."""
    empty = _object_areas(geometry) <= 0
    return roles._replace(dropped=roles.dropped | empty, optional=roles.optional | empty)


def counted_objects(geometry: Geometry, roles: ObjectRoles, protocol: Protocol) -> Flags:
    """[size range, object]: whether an object has to be found."""
    area = _object_areas(geometry)
    counted = np.array([(low <= area) & (area <= high) for _, low, high in protocol.size_ranges])
    counted &= ~roles.optional
    if (unscorable := geometry.unscorable_objects()) is not None:
        counted &= ~unscorable
    if geometry.truth.normalised:
        counted[1:] = False  # Sizes in pixels are unknown, so the figures by size are undefined.
    return counted


def detection_roles(
    geometry: Geometry,
    roles: ObjectRoles,
    protocol: Protocol,
    scored_classes: Flags | None,
    by_image: tuple[Indices, Indices],
) -> DetectionRoles:
    """Leave out classes that are not being scored, or were not verified on a detection's image.

    `by_image` is the detections' rows grouped by image, and where each image's rows start.
    """
    truth, predictions = geometry.truth, geometry.predictions
    scored = None if scored_classes is None else scored_classes[predictions.label]
    if protocol.federated and truth.verified is not None:
        verdicts = _verdicts(_all_labels(truth, truth.verified, roles), predictions, *by_image)
        verified = verdicts != UNVERIFIED
        scored = verified if scored is None else scored & verified
        return DetectionRoles(scored, verdicts == PARTLY_LABELLED)
    if scored is None and protocol.drops_empty_detections:
        scored = np.ones(len(predictions), np.bool_)  # The matcher clears it as it measures areas.
    return DetectionRoles(scored)


def _treated(truth: Truth, protocol: Protocol, *treatments: Treatment) -> Flags:
    crowds = truth.crowd & (protocol.crowds in treatments)
    return crowds | truth.difficult if protocol.difficult in treatments else crowds


def _object_areas(geometry: Geometry) -> Floats:
    stored = geometry.truth.area
    if stored is None:
        return geometry.object_areas()
    missing = np.isnan(stored)
    return np.where(missing, geometry.object_areas(), stored) if missing.any() else stored


def _all_labels(truth: Truth, verified: VerifiedLabels, roles: ObjectRoles) -> VerifiedLabels:
    """The verified labels, and one for each object, which verifies its own class."""
    kept = ~roles.dropped
    implied = truth.image[kept], truth.label[kept], kept[kept], kept[kept]
    return VerifiedLabels._make(map(np.concatenate, zip(verified, implied, strict=True)))


def _verdicts(
    labels: VerifiedLabels, predictions: Predictions, detections: Indices, starts: Indices
) -> Array:
    order, label_starts = group_rows(labels.image, len(predictions.images))
    label_class = labels.label[order]
    verdict = np.where(labels.exhaustive[order], FULLY_LABELLED, PARTLY_LABELLED).astype(np.uint8)
    verdicts = np.empty(len(predictions), np.uint8)

    def look_up(images: range) -> None:
        bounds = slice(images.start, images.stop + 1)
        known = label_starts[bounds], label_class, verdict
        wanted = starts[bounds], detections, predictions.label
        look_up_verdicts(*known, *wanted, len(predictions.classes), verdicts)

    parallel_map(look_up, group_tasks(starts))
    return verdicts
