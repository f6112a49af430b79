"""Masks, keypoints and oriented boxes, from files to COCO's figures."""

from functools import partial

import numpy as np

from benchmarks.case import OURS, Case, Workload
from benchmarks.peers import from_files
from benchmarks.workloads import shapes

# The peers size a detection by its "bbox", and boxscore by its shape. These figures ignore size.
OF_ALL_SIZES = [0, 1, 2, 6, 7, 8]


def of_all_sizes(contender, folder):
    timed = contender(folder)
    return lambda: np.take(list(timed()), OF_ALL_SIZES)


def compared_on_all_sizes(contenders):
    return {name: partial(of_all_sizes, contender) for name, contender in contenders.items()}


ORIENTED = {name: from_files(geometry="oriented")[name] for name in (OURS, "hotcoco")}

CASES = [
    Case(
        "masks",
        Workload("masks", shapes.write_masks),
        compared_on_all_sizes(from_files(geometry="mask")),
    ),
    Case("keypoints", Workload("poses", shapes.write_poses), from_files(geometry="keypoints")),
    Case("oriented", Workload("oriented", shapes.write_oriented), compared_on_all_sizes(ORIENTED)),
]
