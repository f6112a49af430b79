"""Parquet shards on a local Dask cluster whose workers have a memory limit, beside one process.

Peak memory is that of the largest single process: the client or a worker. Starting the cluster is
not timed. The figures must be identical.
"""

from functools import partial

from benchmarks.case import OURS, Case, Workload
from benchmarks.workloads.shards import write_shards

WORKERS, MEMORY_LIMIT = 2, "3GiB"


def on_a_cluster(folder):
    from distributed import Client, LocalCluster

    from boxscore.distributed import evaluate

    cluster = LocalCluster(
        n_workers=WORKERS,
        threads_per_worker=1,
        memory_limit=MEMORY_LIMIT,
        host="127.0.0.1",
        dashboard_address=None,
        scheduler_kwargs={"dashboard_address": "127.0.0.1:0"},
    )
    client = Client(cluster)
    client.run(__import__, "boxscore.distributed")

    def timed():
        with cluster, client:  # A worker's memory is counted once it has exited.
            workers = set(client.nthreads())
            result = evaluate(folder / "truth.parquet", folder / "shards", scheduler=client)
            if set(client.nthreads()) != workers:
                raise RuntimeError("a worker passed its memory limit and was restarted")
        return result.metrics.values()

    return timed


def in_one_process(folder):
    from boxscore import evaluate

    return lambda: evaluate(folder / "truth.parquet", folder / "shards").metrics.values()


CASES = [
    Case(
        f"{millions}-million",
        Workload(f"shards-{millions}m", partial(write_shards, millions * 1_000_000)),
        {OURS: on_a_cluster, "boxscore, one process": in_one_process},
        tolerance=0,
    )
    for millions in (4, 50)
]
