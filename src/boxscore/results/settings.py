"""Describes rules, options and figures in values that JSON can hold."""

from __future__ import annotations

import math
import os
from collections.abc import Iterable, Mapping
from dataclasses import fields, is_dataclass
from enum import Enum
from typing import Any

from boxscore.protocols import NO_CAP, Protocol
from boxscore.support.options import Options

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


def jsonable(value: Any) -> Any:
    """`value` as dicts, lists, strings and numbers. NaN and infinity become None."""
    if isinstance(value, float):
        return float(value) if math.isfinite(value) else None
    if value is None or isinstance(value, str | int):
        return value
    if isinstance(value, Mapping):
        return {str(key): jsonable(item) for key, item in value.items()}
    if isinstance(value, Enum):
        return value.value
    if isinstance(value, os.PathLike):
        return os.fspath(value)
    if hasattr(value, "tolist"):
        return jsonable(value.tolist())
    if is_dataclass(value):
        return {field.name: jsonable(getattr(value, field.name)) for field in fields(value)}
    if hasattr(value, "_asdict"):
        return jsonable(value._asdict())
    return [jsonable(item) for item in value] if isinstance(value, Iterable) else str(value)
