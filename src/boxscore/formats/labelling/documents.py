"""The parts of a parsed JSON document, with their types checked."""

from typing import Any

from boxscore.support.errors import InputError, show


def records(value: Any, what: str, place: str) -> list[dict[str, Any]]:
    """A list of objects. Null is an empty one."""
    if value is None:
        return []
    if not isinstance(value, list) or not set(map(type, value)) <= {dict}:
        raise InputError(f"{place}: {what} must be a list of objects, but found {show(value)}.")
    return value


def label_text(value: Any, place: str) -> str:
    """A class's or a keypoint's name."""
    if not isinstance(value, str | int) or not str(value).strip():
        raise InputError(f"{place}: every shape needs one label, but found {show(value)}.")
    return str(value).strip()
