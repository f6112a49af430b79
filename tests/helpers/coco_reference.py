"""Runs pycocotools itself."""

import contextlib
import copy
import io

import numpy as np
import pytest
from pycocotools.coco import COCO
from pycocotools.cocoeval import COCOeval


def stored(figures):
    """Figures that pycocotools gave on NumPy 2.4. Before 2.3, NumPy summed long arrays in another
    order, which moves its last digit and ours alike."""
    same_order = np.lib.NumpyVersion(np.__version__) >= "2.3.0"
    return pytest.approx(figures, rel=0, abs=0 if same_order else 1e-15)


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
