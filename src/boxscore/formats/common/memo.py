"""Lists a folder once, however many formats ask, and parses once what `convert` reads again."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from functools import wraps
from typing import Any, cast

_results: ContextVar[dict[Any, Any] | None] = ContextVar("results", default=None)


@contextmanager
def remembering() -> Iterator[None]:
    """Inside the block, a `remembered` function runs once for the same arguments."""
    token = _results.set({} if (outer := _results.get()) is None else outer)
    try:
        yield
    finally:
        _results.reset(token)


def remembered[F: Callable[..., Any]](function: F) -> F:
    """For a function whose arguments differ in `repr`, and whose result nothing changes."""

    @wraps(function)
    def recall(*arguments: Any) -> Any:
        if (results := _results.get()) is None:
            return function(*arguments)
        if (key := (function, repr(arguments))) not in results:
            results[key] = function(*arguments)
        return results[key]

    return cast("F", recall)
