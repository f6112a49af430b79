"""Lets long work say how far it has come, without printing anything itself."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from contextvars import ContextVar

type Advance = Callable[[float], None]
type Observer = Callable[[str, float | None], Advance]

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
