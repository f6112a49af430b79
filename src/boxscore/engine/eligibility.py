"""Reads a protocol's rules off the tables: which objects count, and which detections are scored."""

from __future__ import annotations

from typing import NamedTuple

import numpy as np

from boxscore.geometry import Geometry
from boxscore.protocols import Protocol, Treatment
from boxscore.support.arrays import Flags
from boxscore.tables import Predictions, Truth


class ObjectRoles(NamedTuple):
    """Per object, what its marks mean under a protocol."""

    dropped: Flags
    optional: Flags  # It need not be found.
    reusable: Flags  # It excuses any number of detections.
    region: Flags
    group: Flags


class DetectionRoles(NamedTuple):
    """Per detection. None stands for the usual answer in every row."""

    scored: Flags | None = None
    excused: Flags | None = None  # It is ignored, not a false alarm, if it matches nothing.


def object_roles(truth: Truth, protocol: Protocol) -> ObjectRoles:
    """Apply the protocol's treatment of crowds and of difficult objects."""

    def treated(*treatments: Treatment) -> Flags:
        crowds = truth.crowd & (protocol.crowds in treatments)
        return crowds | (truth.difficult & (protocol.difficult in treatments))

    return ObjectRoles(
        dropped=treated(Treatment.DROPPED),
        optional=treated(Treatment.DROPPED, Treatment.IGNORED, Treatment.NEUTRAL, Treatment.REGION),
        reusable=treated(Treatment.NEUTRAL, Treatment.REGION),
        region=treated(Treatment.REGION, Treatment.GROUP),
        group=treated(Treatment.GROUP),
    )


def counted_objects(geometry: Geometry, roles: ObjectRoles, protocol: Protocol) -> Flags:
    """[size range, object]: whether an object has to be found."""
    area = geometry.truth.area
    if area is None:
        area = geometry.object_areas()
    elif (missing := np.isnan(area)).any():
        area = np.where(missing, geometry.object_areas(), area)
    counted = np.array([(low <= area) & (area <= high) for _, low, high in protocol.size_ranges])
    counted &= ~roles.optional
    if (unscorable := geometry.unscorable_objects()) is not None:
        counted &= ~unscorable
    if geometry.truth.normalised:
        counted[1:] = False  # Sizes in pixels are unknown, so the figures by size are undefined.
    return counted


def detection_roles(predictions: Predictions, scored_classes: Flags | None) -> DetectionRoles:
    """Leave out the detections of classes that are not being scored."""
    return DetectionRoles(None if scored_classes is None else scored_classes[predictions.label])
