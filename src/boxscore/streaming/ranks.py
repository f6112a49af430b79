"""Exchanges state between the processes of a `torch.distributed` job, without importing torch."""

import sys
from typing import Any


def from_every_rank[T](own: T, group: Any = None) -> list[T] | None:
    """Each rank's value, in order of rank. None where this process is on its own."""
    distributed = sys.modules.get("torch.distributed")
    if distributed is None or not (distributed.is_available() and distributed.is_initialized()):
        return None
    if (ranks := distributed.get_world_size(group)) <= 1:
        return None
    gathered = [own] * ranks
    distributed.all_gather_object(gathered, own, group=group)
    return gathered
