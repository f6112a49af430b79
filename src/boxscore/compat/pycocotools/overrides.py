"""Tells whether a caller has replaced a method, so that a fast path never goes around it."""

from collections.abc import Callable
from typing import Any

_originals: dict[str, Callable[..., Any]] = {}


def replaceable[F: Callable[..., Any]](method: F) -> F:
    """Marks a method that fast paths skip, unless it is `replaced`."""
    _originals[method.__name__] = method
    return method


def replaced(instance: object, *names: str) -> bool:
    """Whether any of these methods differs from ours: in a subclass, on the instance, by a patch
    of the class itself, or because the instance comes from another library."""
    return any(
        getattr(getattr(instance, name, None), "__func__", None) is not _originals[name]
        for name in names
    )
