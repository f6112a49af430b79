"""Lets long work say how far it has come, without printing anything itself."""

from __future__ import annotations

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from typing import TypeAlias

Advance: TypeAlias = Callable[[float], None]
Observer: TypeAlias = Callable[[str, float | None], Advance]

_observer: ContextVar[Observer | None] = ContextVar("progress", default=None)


def begin_stage(description: str, total: float | None = None) -> Advance:
    """Announce a stage. Call the result, from any thread, with each amount of work done."""
    observer = _observer.get()
    return observer(description, total) if observer else lambda amount: None


@contextmanager
def observing(observer: Observer) -> Iterator[None]:
    """Send the stages that begin inside the block to `observer`."""
    token = _observer.set(observer)
    try:
        yield
    finally:
        _observer.reset(token)
