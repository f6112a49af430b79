"""The `streaming` suite's epoch, with every tensor on a GPU. It is empty without one."""

import shutil
from functools import partial

from benchmarks.case import OURS, Case, box_workload
from benchmarks.suites.streaming import BATCH_SIZES, as_tensors, evaluator, torchmetrics


def case(size):
    on_gpu = partial(as_tensors, device="cuda")
    contenders = {
        OURS: partial(evaluator, size, convert=on_gpu, layout="xyxy"),
        "boxscore, CPU tensors": partial(evaluator, size, convert=as_tensors, layout="xyxy"),
        "boxscore.compat": partial(
            torchmetrics, "boxscore.compat.torchmetrics", size, device="cuda"
        ),
        "torchmetrics": partial(torchmetrics, "torchmetrics.detection", size, device="cuda"),
    }
    return Case(f"tensors coco by {size}", box_workload("coco"), contenders, tolerance=2e-3)


CASES = [case(size) for size in BATCH_SIZES if shutil.which("nvidia-smi")]
