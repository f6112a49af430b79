"""The pycocotools drop-in: its five lines, evaluation batch by batch, and single calls."""

import copy
import json
from collections import defaultdict
from functools import partial
from importlib import import_module

from benchmarks.case import OURS, Case, Workload, box_workload
from benchmarks.peers import FAST_PEERS, IOU_TYPES, coco_api, coco_api_figures, coco_api_from_files
from benchmarks.workloads import shapes

DROP_IN = {OURS: "boxscore.compat.pycocotools"}
REFERENCE = {"pycocotools": "pycocotools"}
SMALL = {
    "box": box_workload("tiny"),
    "mask": Workload("masks-small", partial(shapes.write_masks, scale=0.02)),
    "keypoints": Workload("poses-small", partial(shapes.write_poses, scale=0.05)),
}


def results_in(folder):
    return json.loads((folder / "dt.json").read_bytes())


def by_image(records):
    groups = defaultdict(list)
    for record in records:
        groups[record["image_id"]].append(record)
    return groups


def from_dicts(module, folder, geometry="box"):
    api, results = coco_api(module), results_in(folder)
    return lambda: coco_api_figures(api, api.COCO(str(folder / "gt.json")), results, geometry)


def with_precision(module, folder):
    """As for a table of AP by class."""
    api = coco_api(module)

    def run():
        truth = api.COCO(str(folder / "gt.json"))
        evaluation = api.COCOeval(truth, truth.loadRes(str(folder / "dt.json")), "bbox")
        evaluation.evaluate(), evaluation.accumulate(), evaluation.summarize()
        return evaluation.eval["precision"][..., 0, -1].mean(axis=(0, 1))

    return run


def every_annotation(module, folder):
    """As a training set is read."""
    api = coco_api(module)

    def run():
        coco = api.COCO(str(folder / "gt.json"))
        return [sum(len(coco.loadAnns(coco.getAnnIds(image))) for image in coco.getImgIds())]

    return run


def torchvision_batch(evaluation):
    evaluation.evaluate()
    return evaluation.evalImgs


def detr_batch(evaluation):
    params = evaluation.params
    evaluation._prepare()
    measure = evaluation.computeOks if params.iouType == "keypoints" else evaluation.computeIoU
    evaluation.ious = {(i, k): measure(i, k) for i in params.imgIds for k in params.catIds}
    return [
        evaluation.evaluateImg(image, category, ends, params.maxDets[-1])
        for category in params.catIds
        for ends in params.areaRng
        for image in params.imgIds
    ]


def by_batch(run_batch, size, geometry, module, folder):
    """Only pycocotools itself is compared, since the fast peers do not support this pattern."""
    import numpy as np

    api, found = coco_api(module), by_image(results_in(folder))

    def run():
        truth = copy.deepcopy(api.COCO(str(folder / "gt.json")))
        evaluation = api.COCOeval(truth, iouType=IOU_TYPES[geometry])
        images, batches = sorted(found), []
        for start in range(0, len(images), size):
            evaluation.params.imgIds = batch = images[start : start + size]
            evaluation.cocoDt = truth.loadRes([record for i in batch for record in found[i]])
            shape = -1, len(evaluation.params.areaRng), len(batch)
            batches.append(np.asarray(run_batch(evaluation)).reshape(shape))
        evaluation.evalImgs = list(np.concatenate(batches, 2).flatten())
        evaluation.params.imgIds = images
        evaluation._paramsEval = copy.deepcopy(evaluation.params)
        evaluation.accumulate()
        evaluation.summarize()
        return evaluation.stats

    return run


# Each takes the `mask` module, two results and a polygon.
MASK_CALLS = {
    "area": lambda mask, a, b, outline: mask.area(a),
    "toBbox": lambda mask, a, b, outline: mask.toBbox(a)[2],
    "decode, encode": lambda mask, a, b, outline: len(mask.encode(mask.decode(a))["counts"]),
    "merge": lambda mask, a, b, outline: len(mask.merge([a, b])["counts"]),
    "iou": lambda mask, a, b, outline: mask.iou([a], [b], [0])[0][0],
    "frPyObjects": lambda mask, a, b, outline: len(
        mask.frPyObjects(outline, *a["size"])[0]["counts"]
    ),
}


def one_mask_at_a_time(call, module, folder):
    mask = getattr(import_module(module), "mask", None) or import_module(f"{module}.mask")
    rles = [record["segmentation"] for record in results_in(folder)]
    rles = [rle | {"counts": rle["counts"].encode()} for rle in rles]
    objects = json.loads((folder / "gt.json").read_bytes())["annotations"]
    outlines = [record["segmentation"] for record in objects if not record["iscrowd"]]
    arguments = list(zip(rles, rles[1:], outlines * len(rles), strict=False))
    return lambda: [call(mask, *each) for each in arguments]


def case(name, workload, contender, peers=FAST_PEERS):
    contenders = {own: partial(contender, module) for own, module in (DROP_IN | peers).items()}
    return Case(name, workload, contenders)


SOURCES = ("from files", coco_api_from_files), ("from dicts", from_dicts)
CASES = [
    *(
        case(f"{shape} {pattern}", box_workload(shape), contender)
        for pattern, contender in SOURCES
        for shape in ("tiny", "coco", "crowded")
    ),
    *(
        case(f"{name} {pattern}", Workload(name, write), partial(contender, geometry=own))
        for pattern, contender in SOURCES
        for name, write, own in (
            ("masks", shapes.write_masks, "mask"),
            ("poses", shapes.write_poses, "keypoints"),
        )
    ),
    case("coco with precision", box_workload("coco"), with_precision),
    case("coco every annotation", box_workload("coco"), every_annotation, FAST_PEERS | REFERENCE),
    *(
        case(f"{own} {name} by {size}", workload, partial(by_batch, batch, size, own), REFERENCE)
        for own, workload in SMALL.items()
        for name, batch, size in (("torchvision", torchvision_batch, 1), ("DETR", detr_batch, 2))
    ),
    *(
        case(
            f"call {name}", SMALL["mask"], partial(one_mask_at_a_time, call), FAST_PEERS | REFERENCE
        )
        for name, call in MASK_CALLS.items()
    ),
]
