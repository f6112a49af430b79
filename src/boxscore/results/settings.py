"""Describes the rules and options of a result in values that JSON can hold."""

from dataclasses import fields
from typing import Any

from boxscore.protocols import NO_CAP, Protocol
from boxscore.support.options import Options
from boxscore.support.plain import jsonable

# These either cannot change a figure or show up in the protocol's own rules.
NOT_REPEATED = {"protocol", "geometry", "iou", "max_detections", "size_ranges", "sigmas", "threads"}


def describe_settings(protocol: Protocol, options: Options) -> dict[str, Any]:
    """The protocol's rules, then the other options."""
    rules = {field.name: getattr(protocol, field.name) for field in fields(protocol)}
    del rules["name"]
    rules["integral"] = protocol.integral.name
    rules["caps"] = [None if cap == NO_CAP else cap for cap in protocol.caps]
    rules["size_ranges"] = {name: [low, high] for name, low, high in protocol.size_ranges}
    given = {name: value for name, value in options.items() if name not in NOT_REPEATED}
    settings: dict[str, Any] = jsonable(rules | given)
    return settings
