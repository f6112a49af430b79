"""Applies a user's options to a named protocol."""

from collections.abc import Mapping
from dataclasses import replace
from typing import Any

import numpy as np

from boxscore.protocols.integrals import METHODS, Integral
from boxscore.protocols.protocol import NO_CAP, Protocol, SizeRange, Treatment
from boxscore.protocols.registry import COCO, COCO_KEYPOINTS, PROTOCOLS
from boxscore.support.errors import InputError, choose, show
from boxscore.support.options import Options
from boxscore.tables import Origin
from boxscore.tables.conversion import float_column

MOST_THRESHOLDS = 1000
MOST_SIZE_RANGES = 100
CHOICES: dict[str, tuple[object, ...]] = {
    "box_form": ("xywh", "xyxy"),
    "crowds": tuple(Treatment),
    "difficult": tuple(Treatment),
    "cap_scope": ("class", "image"),
    "tie_order": ("image", "input"),
}


def resolve_protocol(options: Options) -> Protocol:
    """The protocol that `options` name, with their changes to it."""
    given = options.get("protocol", COCO)
    protocol = (
        _checked(given) if isinstance(given, Protocol) else choose("protocol", given, PROTOCOLS)
    )
    if "geometry" in options:
        protocol = _on_geometry(protocol, options["geometry"])
    changes: dict[str, Any] = {}
    if options.get("class_agnostic"):
        changes.update(federated=False, by_frequency=False)  # Both are rules about classes.
    if "sigmas" in options:
        changes["sigmas"] = tuple(_numbers(options["sigmas"], "sigmas"))
    if "iou" in options:
        changes["thresholds"] = thresholds = _thresholds(options["iou"])
        if len(thresholds) > 1:
            changes["named_thresholds"] = COCO.named_thresholds
    if "max_detections" in options:
        changes["caps"] = _caps(options["max_detections"], protocol.caps)
    if "size_ranges" in options:
        changes["size_ranges"] = _size_ranges(options["size_ranges"], protocol.size_ranges[0])
    return replace(protocol, **changes) if changes else protocol


def with_implied_geometry(options: Options) -> Options:
    """`options`, naming the geometry that their protocol implies, since readers go by that."""
    geometry = resolve_protocol(options).geometry
    return options if geometry == "box" else {**options, "geometry": geometry}


def _checked(protocol: Protocol) -> Protocol:
    """A caller's own value, held to the limits of the options, since kernels trust it."""
    if protocol is PROTOCOLS.get(protocol.name):
        return protocol
    for field, allowed in CHOICES.items():
        if (value := getattr(protocol, field)) not in allowed:
            choices = ", ".join(map(str, allowed))
            raise InputError(f"A protocol's {field} is one of {choices}, not {show(value)}.")
    if not 0 <= _numbers([protocol.precision_epsilon], "precision_epsilon")[0] < 1:
        raise InputError("A protocol's precision_epsilon must be at least 0, and below 1.")
    try:
        ranges = {name: ends for name, *ends in protocol.size_ranges}
        headline = SizeRange(*protocol.size_ranges[0])
    except TypeError, ValueError, LookupError:
        raise InputError(
            "A protocol's size_ranges are one or more of (name, low, high), "
            f"not {show(protocol.size_ranges)}."
        ) from None
    sigmas = protocol.sigmas
    return replace(
        protocol,
        thresholds=_thresholds(protocol.thresholds),
        integral=_integral(protocol.integral),
        caps=_caps(protocol.caps, ()),
        size_ranges=_size_ranges(ranges, headline),
        named_thresholds=tuple(_numbers(protocol.named_thresholds, "named_thresholds")),
        sigmas=None if sigmas is None else tuple(_numbers(sigmas, "sigmas")),
    )


def _integral(given: Any) -> Integral:
    if not isinstance(given, Integral):
        return choose("integral", given, METHODS)
    grid = _numbers(given.grid, "the integral's grid")
    fewest = choose("sum", given.sum, {"mean": 0, "running": 0, "trapezoid": 2})
    if len(grid) < fewest or [0, *grid, 1] != sorted([0, *grid, 1]):
        raise InputError(f"An integral's grid is rising recalls from 0 to 1, not {show(grid)}.")
    return replace(given, grid=tuple(grid))


def _on_geometry(protocol: Protocol, geometry: str) -> Protocol:
    if protocol == COCO and geometry == "keypoints":
        return COCO_KEYPOINTS
    inclusive_pixels = protocol.inclusive_pixels and geometry == "box"
    return replace(protocol, geometry=geometry, inclusive_pixels=inclusive_pixels)


def _numbers(given: Any, option: str) -> list[float]:
    values = given if isinstance(given, list | tuple) or np.ndim(given) else [given]
    numbers: list[float] = float_column(values, "it", (-1,), Origin(option, unit="value")).tolist()
    return numbers


def _thresholds(given: Any) -> tuple[float, ...]:
    thresholds = _numbers(given, "iou")
    if not 1 <= len(thresholds) <= MOST_THRESHOLDS:
        raise InputError(f"Give 1 to {MOST_THRESHOLDS} IoU thresholds, not {len(thresholds)}.")
    if not 0 <= min(thresholds) <= max(thresholds) <= 1:
        raise InputError(f"IoU thresholds lie between 0 and 1, but found {show(thresholds)}.")
    return tuple(thresholds)


def _caps(given: Any, usual: tuple[int, ...]) -> tuple[int, ...]:
    """A list replaces the protocol's caps. One value replaces the last, and any above it."""
    several = isinstance(given, list | tuple) or np.ndim(given) > 0
    values = [NO_CAP if cap is None else cap for cap in (given if several else [given])]
    caps = _numbers(values, "max_detections")
    if not caps or any(cap < 1 or not cap.is_integer() for cap in caps):
        raise InputError(
            f"A detection cap is a whole number from 1, or none, but found {show(given)}."
        )
    kept = [] if several else [cap for cap in usual[:-1] if cap < caps[0]]
    return tuple(sorted({*kept, *(min(int(cap), NO_CAP) for cap in caps)}))


def _size_ranges(given: Any, headline: SizeRange) -> tuple[SizeRange, ...]:
    """The user's ranges, after the headline one. Naming that one ("all") replaces it."""
    if not isinstance(given, Mapping) or len(given.keys() - {headline.name}) > MOST_SIZE_RANGES:
        raise InputError(
            f"size_ranges maps up to {MOST_SIZE_RANGES} names to areas, as in "
            f"{{'tiny': (0, 256)}}, but found {show(given)}."
        )
    ranges = {headline.name: headline}
    for name, ends in given.items():
        try:
            low, high = map(float, ends)
        except TypeError, ValueError:
            low = high = np.nan
        if not 0 <= low <= high:
            raise InputError(
                f"The size range {show(name)} needs two areas, 0 <= low <= high, not {show(ends)}."
            )
        ranges[str(name)] = SizeRange(str(name), low, high)
    return tuple(ranges.values())
