"""Runs one piece of calling code on pycocotools and on the drop-in, and compares what it gets."""

import contextlib
import copy
import io
import json
import re
from types import SimpleNamespace

import numpy as np
import pycocotools.coco
import pycocotools.cocoeval
import pycocotools.mask

from boxscore.compat import pycocotools as ours
from tests.helpers.cases import random_case

theirs = SimpleNamespace(
    COCO=pycocotools.coco.COCO,
    COCOeval=pycocotools.cocoeval.COCOeval,
    Params=pycocotools.cocoeval.Params,
    mask=pycocotools.mask,
)
IOU_TYPES = "bbox", "segm", "keypoints"


def assert_same(got, wanted, where="result"):
    """Equal to the last bit, in containers of the same kinds."""
    if isinstance(wanted, dict):
        assert isinstance(got, dict) and got.keys() == wanted.keys(), where
        for key, value in wanted.items():
            assert_same(got[key], value, f"{where}[{key!r}]")
    elif isinstance(wanted, list | tuple):
        assert type(got) is type(wanted) and len(got) == len(wanted), where
        for index, value in enumerate(wanted):
            assert_same(got[index], value, f"{where}[{index}]")
    elif isinstance(wanted, np.ndarray):
        assert isinstance(got, np.ndarray) and np.array_equal(got, wanted), where
        assert got.dtype == wanted.dtype or not wanted.size, where
    else:
        assert got == wanted, where


def agree(caller, *inputs):
    """`caller(api, *inputs)` returns and prints the same with either library. Returns ours."""
    outcomes = []
    for api in ours, theirs:
        with contextlib.redirect_stdout(io.StringIO()) as printed:
            returned = caller(api, *copy.deepcopy(inputs))
        outcomes.append((returned, re.sub(r"t=\d+\.\d+s", "t", printed.getvalue())))
    assert_same(*outcomes)
    return outcomes[0][0]


def indexed(api, dataset):
    coco = api.COCO()
    coco.dataset = dataset
    coco.createIndex()
    return coco


def saved(folder, name, document):
    (folder / name).write_text(json.dumps(document))
    return str(folder / name)


def started(api, truth, results, iou_type="bbox", kind=None, **params):
    """An evaluator for a dataset given as a dict or a path."""
    known = indexed(api, truth) if isinstance(truth, dict) else api.COCO(truth)
    evaluation = (kind or api.COCOeval)(known, known.loadRes(results), iou_type)
    vars(evaluation.params).update(params)
    return evaluation


def figures(evaluation):
    """Finishes an evaluation, and gives all its numbers."""
    evaluation.accumulate()
    evaluation.summarize()
    arrays = {key: evaluation.eval[key] for key in ("precision", "recall", "scores", "counts")}
    return {"stats": evaluation.stats, **arrays}


def five_lines(api, *inputs, **params):
    evaluation = started(api, *inputs, **params)
    evaluation.evaluate()
    return figures(evaluation)


def shaped_case(seed, iou_type, **sizes):
    """A random case whose results have only the shape that `iou_type` compares."""
    truth, results = random_case(seed, **sizes)
    rng = np.random.default_rng(seed)
    skeleton = rng.random((17, 2))

    def outline(box):
        corners = np.array([(0, 0), (0.1, 1), (1, 0.9), (0.8, 0.5), (1, 0)])
        return [(box[:2] + corners * box[2:]).ravel().tolist()]

    def rle(box):
        encoded = theirs.mask.frPyObjects(outline(box), 480, 640)[0]
        return {**encoded, "counts": encoded["counts"].decode()}

    def pose(box, visible):
        return np.column_stack([box[:2] + skeleton * box[2:], visible]).ravel().tolist()

    for record in truth["annotations"]:
        record["segmentation"] = (rle if record["iscrowd"] else outline)(record["bbox"])
        visible = rng.integers(0, 3, 17) * (rng.random() < 0.85)
        record["keypoints"] = pose(record["bbox"], visible)
        record["num_keypoints"] = int(np.count_nonzero(visible))
    for record in results:
        if iou_type == "segm":
            record["segmentation"] = rle(record.pop("bbox"))
        elif iou_type == "keypoints":
            record["keypoints"] = pose(record.pop("bbox"), np.ones(17))
    return truth, results
