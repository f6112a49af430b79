"""Reaches the cluster, and turns its failures into messages."""

from collections.abc import Callable, Iterator
from concurrent.futures import CancelledError
from contextlib import ExitStack, contextmanager
from typing import Any

from boxscore.support.errors import InputError, import_extra, show

PURPOSE = "Scoring on a cluster"
CONNECT_SECONDS = 10


@contextmanager
def computing_on(scheduler: Any) -> Iterator[Callable[[Any], Any]]:
    """A function that computes delayed values. A client that is opened here is closed here."""
    dask = import_extra("dask", "dask", PURPOSE)
    distributed = import_extra("distributed", "dask", PURPOSE)
    import_extra("pyarrow", "dask", PURPOSE)
    with ExitStack() as stack:
        if scheduler is not None and not isinstance(scheduler, distributed.Client):
            scheduler = stack.enter_context(_connect(distributed, scheduler))
        # The truth is sent inside the graph. Scattered data would die with its worker.
        limit = {"distributed.admin.large-graph-warning-threshold": "1TB"}
        stack.enter_context(dask.config.set(limit))
        try:
            yield lambda values: dask.compute(values, scheduler=scheduler, optimize_graph=False)[0]
        except distributed.KilledWorker as error:
            raise InputError(
                "A task stopped every worker that ran it, most likely for lack of memory. "
                f"Give each worker more memory or fewer threads. {error}"
            ) from error
        except (CancelledError, OSError) as error:
            raise InputError(f"The cluster stopped before the work was done: {error}") from error


def _connect(distributed: Any, scheduler: Any) -> Any:
    # Given nothing, `Client` would start a cluster of its own, with a dashboard.
    if not (isinstance(scheduler, str) and scheduler) and not hasattr(
        scheduler, "scheduler_address"
    ):
        raise InputError(
            f"A scheduler is an address, a client or a cluster, not {show(scheduler)}."
        )
    try:
        return distributed.Client(scheduler, timeout=CONNECT_SECONDS, set_as_default=False)
    except (OSError, ValueError) as error:
        raise InputError(
            f"Cannot reach the Dask scheduler at {show(scheduler)}: {error}"
        ) from error
