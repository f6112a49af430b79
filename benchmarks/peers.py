"""How each evaluator gets from a workload's gt.json and dt.json to COCO's figures."""

import os
from functools import partial
from importlib import import_module

from benchmarks.case import OURS

# Peers with pycocotools' interface, and the modules that hold their COCO and COCOeval.
FAST_PEERS = {"ultrafast-pycocotools": "ultrafast_pycocotools", "hotcoco": "hotcoco"}
SLOW_PEERS = {"faster-coco-eval": "faster_coco_eval", "pycocotools": "pycocotools"}
# What they, and vernier, call each geometry.
IOU_TYPES = {"box": "bbox", "mask": "segm", "keypoints": "keypoints", "oriented": "obb"}
VERNIER_KINDS = {"box": "Bbox", "mask": "Segm", "keypoints": "Keypoints"}


def coco_api(module):
    """`COCO` and `COCOeval`, wherever a peer keeps them."""
    api = import_module(module)
    if module == "pycocotools":
        api.COCO = import_module("pycocotools.coco").COCO
        api.COCOeval = import_module("pycocotools.cocoeval").COCOeval
    elif module == "faster_coco_eval":
        api.COCOeval = api.COCOeval_faster
    return api


def coco_api_figures(api, truth, results, geometry="box"):
    evaluation = api.COCOeval(truth, truth.loadRes(results), IOU_TYPES[geometry])
    evaluation.evaluate()
    evaluation.accumulate()
    evaluation.summarize()
    return evaluation.stats[:12]


def vernier_figures(truth, results, geometry="box"):
    from vernier import instance

    evaluator = instance.Evaluator(iou=getattr(instance, VERNIER_KINDS[geometry])())
    return evaluator.evaluate(truth, results, num_threads=os.cpu_count()).stats


def ours_from_files(folder, geometry="box"):
    import boxscore
    from boxscore.geometry import geometry_named

    geometry_named(geometry)  # Imports are not timed, and this one is lazy.
    paths = folder / "gt.json", folder / "dt.json"
    return lambda: boxscore.evaluate(*paths, geometry=geometry).metrics.values()


def coco_api_from_files(module, folder, geometry="box"):
    api, truth, results = coco_api(module), str(folder / "gt.json"), str(folder / "dt.json")
    return lambda: coco_api_figures(api, api.COCO(truth), results, geometry)


def vernier_from_files(folder, geometry="box"):
    import_module("vernier.instance")
    paths = folder / "gt.json", folder / "dt.json"
    return lambda: vernier_figures(*(path.read_bytes() for path in paths), geometry)


def from_files(with_slow_peers=False, geometry="box"):
    """The contenders, from files to figures."""
    peers = FAST_PEERS | SLOW_PEERS if with_slow_peers else FAST_PEERS
    others = {name: partial(coco_api_from_files, module) for name, module in peers.items()}
    contenders = {OURS: ours_from_files, **others, "vernier": vernier_from_files}
    return {name: partial(each, geometry=geometry) for name, each in contenders.items()}
