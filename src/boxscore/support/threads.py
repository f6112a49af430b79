"""Runs kernels side by side. They release the GIL, so threads are enough."""

import os
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import CancelledError, ThreadPoolExecutor
from contextlib import contextmanager
from contextvars import ContextVar
from itertools import chain, islice, pairwise
from threading import Event

import numpy as np

from boxscore.support.arrays import Array
from boxscore.support.errors import InputError, show

THREADS_VARIABLE = "BOXSCORE_THREADS"
# Past this, the serial steps and the GIL are the limit, and more threads only contend.
MOST_DEFAULT_THREADS = 8
# Enough work to outweigh a task's overhead, and little enough to stay in the CPU's cache.
ROWS_PER_TASK = 1 << 15

_requested: ContextVar[int | None] = ContextVar("threads", default=None)
_abandoned: ContextVar[Event | None] = ContextVar("abandoned", default=None)


def thread_count() -> int:
    """The threads asked for, else the CPUs that this process may run on."""
    requested = _requested.get()
    asked = os.environ.get(THREADS_VARIABLE) if requested is None else str(requested)
    if asked:
        if not asked.isdecimal() or int(asked) < 1:
            raise InputError(f"The number of threads must be 1 or more, not {show(asked)}.")
        return int(asked)
    return min(os.process_cpu_count() or 1, MOST_DEFAULT_THREADS)


@contextmanager
def using_threads(count: int | None) -> Iterator[None]:
    """Use `count` threads inside the block. None keeps the current number."""
    token = _requested.set(_requested.get() if count is None else count)
    try:
        thread_count()  # A job too small for threads must still refuse a bad number.
        yield
    finally:
        _requested.reset(token)


def parallel_map[T, R](function: Callable[[T], R], tasks: Iterable[T]) -> list[R]:
    """`function` of each task, in order. No thread outlives the call, so forking stays safe.

    Tasks that come from a generator start while it makes the next.
    """
    later = iter(tasks)
    first = list(islice(later, 2))
    if len(first) < 2 or (workers := thread_count()) == 1:
        return list(map(function, chain(first, later)))
    abandoned = Event()

    def start_worker() -> None:
        _requested.set(1)  # Work that is already parallel must not fan out again.
        _abandoned.set(abandoned)

    with ThreadPoolExecutor(workers, initializer=start_worker) as pool:
        try:
            return list(pool.map(function, chain(first, later)))
        finally:
            abandoned.set()
            pool.shutdown(cancel_futures=True)


def stop_if_abandoned() -> None:
    """Call between the steps of a long task. Ctrl-C reaches only the main thread."""
    if (abandoned := _abandoned.get()) is not None and abandoned.is_set():
        raise CancelledError


def row_tasks(count: int, rows_per_task: int = ROWS_PER_TASK) -> list[slice]:
    """Slices that cover `count` rows."""
    return [slice(start, start + rows_per_task) for start in range(0, count, rows_per_task)]


def group_tasks(starts: Array, rows_per_task: int = ROWS_PER_TASK) -> list[range]:
    """Runs of whole groups with about `rows_per_task` rows each. Group `g` has the rows
    `starts[g]:starts[g + 1]`."""
    groups = len(starts) - 1
    if starts[-1] <= rows_per_task:
        return [range(groups)]
    cuts = np.searchsorted(starts, np.arange(rows_per_task, starts[-1], rows_per_task))
    return [range(*ends) for ends in pairwise(sorted({0, *cuts.tolist(), groups}))]
