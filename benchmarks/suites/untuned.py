"""Boxes from files to figures, on inputs and in conditions that nothing was tuned for."""

import os
import shutil
from functools import partial
from pathlib import Path

from benchmarks.case import OURS, Case, Workload
from benchmarks.peers import from_files
from benchmarks.workloads import variations
from benchmarks.workloads.variations import reshaped, rewritten

EVERYONE = from_files(with_slow_peers=True)
FAST = from_files()
REAL_FILES = {
    "coco128-yolov5s": ("instances_coco128.json", "yolov5s_predictions.coco91.json"),
    "coco-val2014-fake100": (
        "instances_val2014_100.json",
        "instances_val2014_fakebbox100_results.json",
    ),
    "coco-val2017-full-boxes": (
        "instances_val2017_boxes.derived.json",
        "dets/yolact_150img_bbox.json",
    ),
}


def on_one_core(contender, folder):
    os.sched_setaffinity(0, {min(os.sched_getaffinity(0))})
    return contender(folder)


def a_thousand_times(contender, folder):
    timed = contender(folder)
    return lambda: [timed() for _ in range(1000)][-1]


def each(wrapper):
    return {name: partial(wrapper, contender) for name, contender in FAST.items()}


def copy_real_files(name, out, seed):
    for source, target in zip(REAL_FILES[name], ("gt.json", "dt.json"), strict=True):
        shutil.copy(Path(os.environ["BOXSCORE_TEST_DATA"], name, source), out / target)


def case(workload, contenders=FAST):
    return Case(workload.name, workload, contenders)


CASES = [
    case(rewritten(variations.shuffled)),
    case(rewritten(variations.extra_keys_indented, indent=2, sort_keys=True)),
    case(rewritten(variations.mixed_key_order)),
    case(rewritten(variations.float64_scores)),
    case(rewritten(variations.tied_scores)),
    case(rewritten(variations.sparse_64_bit_ids)),
    # No other peer accepts them.
    case(
        rewritten(variations.string_ids), {name: EVERYONE[name] for name in (OURS, "pycocotools")}
    ),
    case(
        reshaped(
            "one-image", images=1, classes=1, objects_per_image=20_000, detections_per_image=30_000
        )
    ),
    case(reshaped("10k-classes", images=500, classes=10_000)),
    case(reshaped("100k-classes", images=500, classes=100_000)),
    case(reshaped("one-core"), each(on_one_core)),
    case(reshaped("ten-images-1000-times", images=10), each(a_thousand_times)),
]
if "BOXSCORE_TEST_DATA" in os.environ:
    CASES += [case(Workload(name, partial(copy_real_files, name))) for name in REAL_FILES]
