"""pycocotools' five lines on the drop-in, and torchvision's evaluation batch by batch."""

import copy
import json
from collections import defaultdict
from functools import partial

from benchmarks.case import OURS, Case, box_workload
from benchmarks.peers import FAST_PEERS, coco_api, coco_api_figures, coco_api_from_files

DROP_IN = {OURS: "boxscore.compat.pycocotools"}
BATCH_SIZE = 16


def from_dicts(module, folder):
    api, results = coco_api(module), json.loads((folder / "dt.json").read_bytes())
    return lambda: coco_api_figures(api, api.COCO(str(folder / "gt.json")), results)


def by_batch(module, folder):
    """Only pycocotools itself is compared, since the fast peers cannot run this pattern."""
    import numpy as np

    api, by_image = coco_api(module), defaultdict(list)
    for record in json.loads((folder / "dt.json").read_bytes()):
        by_image[record["image_id"]].append(record)

    def run():
        truth = copy.deepcopy(api.COCO(str(folder / "gt.json")))
        evaluation, images = api.COCOeval(truth, iouType="bbox"), sorted(truth.getImgIds())
        batches = []
        for start in range(0, len(images), BATCH_SIZE):
            evaluation.params.imgIds = batch = images[start : start + BATCH_SIZE]
            evaluation.cocoDt = truth.loadRes([record for i in batch for record in by_image[i]])
            evaluation.evaluate()
            batches.append(np.asarray(evaluation.evalImgs).reshape(-1, 4, len(batch)))
        evaluation.evalImgs = list(np.concatenate(batches, 2).flatten())
        evaluation.params.imgIds = images
        evaluation._paramsEval = copy.deepcopy(evaluation.params)
        evaluation.accumulate()
        evaluation.summarize()
        return evaluation.stats

    return run


def case(shape, pattern, contender, peers):
    contenders = {name: partial(contender, module) for name, module in (DROP_IN | peers).items()}
    return Case(f"{shape} {pattern}", box_workload(shape), contenders)


CASES = [
    *(
        case(shape, pattern, contender, FAST_PEERS)
        for pattern, contender in (("from files", coco_api_from_files), ("from dicts", from_dicts))
        for shape in ("tiny", "coco", "crowded")
    ),
    case("tiny", "by batch", by_batch, {"pycocotools": "pycocotools"}),
]
