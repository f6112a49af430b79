"""LVIS's 13 box figures from files: 19,809 images, 1,203 classes and 300 detections per image."""

import os
from functools import partial
from importlib import import_module

from benchmarks.case import OURS, Case, Workload
from benchmarks.peers import FAST_PEERS
from benchmarks.workloads import lvis

CAP = 300


def ours(folder):
    import boxscore

    files = folder / "gt.json", folder / "dt.json"
    return lambda: boxscore.evaluate(*files, protocol="lvis").metrics.values()


def coco_api(module, folder):
    api = import_module(module)

    def timed():
        truth = api.COCO(str(folder / "gt.json"))
        found = truth.loadRes(str(folder / "dt.json"))
        evaluation = api.COCOeval(truth, found, "bbox", lvis_style=True)
        evaluation.evaluate()
        evaluation.accumulate()
        evaluation.summarize()
        return evaluation.stats[:13]

    return timed


def vernier(folder):
    from vernier._core import CocoDataset, evaluate_bbox_grid  # Its only route to LVIS's figures.

    def timed():
        truth = CocoDataset.from_lvis_json((folder / "gt.json").read_bytes())
        grid = evaluate_bbox_grid(
            truth,
            (folder / "dt.json").read_bytes(),
            parity_mode="strict",
            max_dets_per_image=CAP,
            use_cats=True,
            num_threads=os.cpu_count(),
        )
        return grid.accumulate([CAP]).summarize_lvis(truth, [CAP]).stats

    return timed


CONTENDERS = {
    OURS: ours,
    **{name: partial(coco_api, module) for name, module in FAST_PEERS.items()},
    "vernier": vernier,
}
CASES = [Case("files lvis", Workload("lvis", lvis.write), CONTENDERS)]
