"""How each evaluator gets from a workload's gt.json and dt.json to COCO's figures."""

import os
from functools import partial
from importlib import import_module

from benchmarks.case import OURS

# Peers with pycocotools' interface, and the modules that hold their COCO and COCOeval.
FAST_PEERS = {"ultrafast-pycocotools": "ultrafast_pycocotools", "hotcoco": "hotcoco"}
SLOW_PEERS = {"faster-coco-eval": "faster_coco_eval", "pycocotools": "pycocotools"}


def coco_api(module):
    """`COCO` and `COCOeval`, wherever a peer keeps them."""
    api = import_module(module)
    if module == "pycocotools":
        api.COCO = import_module("pycocotools.coco").COCO
        api.COCOeval = import_module("pycocotools.cocoeval").COCOeval
    elif module == "faster_coco_eval":
        api.COCOeval = api.COCOeval_faster
    return api


def coco_api_figures(api, truth, results):
    evaluation = api.COCOeval(truth, truth.loadRes(results), "bbox")
    evaluation.evaluate()
    evaluation.accumulate()
    evaluation.summarize()
    return evaluation.stats[:12]


def vernier_figures(truth, results):
    from vernier.instance import Evaluator

    return Evaluator().evaluate(truth, results, num_threads=os.cpu_count()).stats


def ours_from_files(folder):
    import boxscore

    return lambda: boxscore.evaluate(folder / "gt.json", folder / "dt.json").metrics.values()


def coco_api_from_files(module, folder):
    api = coco_api(module)
    return lambda: coco_api_figures(api, api.COCO(str(folder / "gt.json")), str(folder / "dt.json"))


def vernier_from_files(folder):
    import_module("vernier.instance")
    return lambda: vernier_figures(*((folder / f).read_bytes() for f in ("gt.json", "dt.json")))


def from_files(with_slow_peers=False):
    """The contenders, from files to figures."""
    peers = FAST_PEERS | SLOW_PEERS if with_slow_peers else FAST_PEERS
    others = {name: partial(coco_api_from_files, module) for name, module in peers.items()}
    return {OURS: ours_from_files, **others, "vernier": vernier_from_files}
