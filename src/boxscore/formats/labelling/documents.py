"""JSON documents, and their parts with checked types."""

from __future__ import annotations

import json
from typing import Any

from boxscore.formats.source import decode
from boxscore.support.errors import InputError, show


def parse_json(data: bytes, name: str) -> Any:
    """A whole document."""
    text = decode(data, name)
    try:
        return json.loads(text)
    except (ValueError, RecursionError) as error:
        raise InputError(f"{name} is not valid JSON: {error}.") from None


def records(value: Any, what: str, place: str) -> list[dict[str, Any]]:
    """A list of objects. Null is an empty one."""
    if value is None:
        return []
    if not isinstance(value, list) or not all(isinstance(item, dict) for item in value):
        raise InputError(f"{place}: {what} must be a list of objects, but found {show(value)}.")
    return value


def label_text(value: Any, place: str) -> str:
    """A class's or a keypoint's name."""
    if not isinstance(value, str | int) or not str(value).strip():
        raise InputError(f"{place}: every shape needs one label, but found {show(value)}.")
    return str(value).strip()
