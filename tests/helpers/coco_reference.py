"""Runs pycocotools itself."""

import contextlib
import copy
import io

from pycocotools.coco import COCO
from pycocotools.cocoeval import COCOeval


def reference_evaluation(truth, results, iou_type="bbox", summarise=False, **params):
    """A `COCOeval` that has accumulated. The arguments are left unchanged."""
    with contextlib.redirect_stdout(io.StringIO()):
        known = COCO()
        known.dataset = copy.deepcopy(truth)
        known.createIndex()
        found = known.loadRes(copy.deepcopy(results)) if results else COCO()
        evaluation = COCOeval(known, found, iou_type)
        vars(evaluation.params).update(params)
        evaluation.evaluate()
        evaluation.accumulate()
        if summarise:
            evaluation.summarize()
    return evaluation
