"""What a suite is made of."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path

from benchmarks.workloads import boxes

OURS = "boxscore"

# Given a workload's folder, a contender does its imports and other untimed set-up. It returns the
# function to time, which returns the figures that the contenders must agree on.
Contender = Callable[[Path], Callable[[], Sequence[float]]]


@dataclass(frozen=True)
class Workload:
    """Files that `write(folder, seed)` makes once. They are kept under `name` for later runs."""

    name: str
    write: Callable[[Path, int], None]


@dataclass(frozen=True)
class Case:
    """One row of the results. The contender named "boxscore" is compared with all the others.

    Attributes:
        tolerance: How far a peer's figures may be from ours. None if it follows other rules.
        scale: For a contender that does only part of the job, what its time is multiplied by.
    """

    name: str
    workload: Workload
    contenders: Mapping[str, Contender]
    tolerance: float | None = 1e-9
    scale: Mapping[str, float] = field(default_factory=dict)


def box_workload(shape):
    """One of the six COCO-format workloads, as gt.json and dt.json."""
    return Workload(
        shape, lambda out, seed: boxes.write_workload(boxes.SHAPES[shape], out, seed, 1)
    )
