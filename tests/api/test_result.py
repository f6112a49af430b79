import dataclasses
import json
import math
import pickle
import subprocess
import sys

import numpy as np
import pytest

import boxscore
from boxscore import InputError
from tests.helpers.cases import A, annotation, base_case, dataset, detection


@pytest.fixture
def one_in_ten():
    """One object and ten boxes. The right one has the third best score."""
    boxes = [[200 + 30 * i, 300, 20, 20] for i in range(9)]
    boxes.insert(2, A)
    return dataset([annotation(1, A)]), [detection(1, b, 1 - i / 16) for i, b in enumerate(boxes)]


def test_counts(one_in_ten):
    result = boxscore.evaluate(*one_in_ten)
    assert result.counts == boxscore.Counts(1, 9, 0, precision=0.1, recall=1.0, F1=2 / 11)
    assert (result.classes["class1"]["recall"], result.classes["class1"]["precision"]) == (1, 0.1)


def test_classes_answer_to_ids_too(one_in_ten):
    classes = boxscore.evaluate(*one_in_ten).classes
    assert classes[1] is classes["class1"]
    with pytest.raises(KeyError):
        classes[2]


def test_a_cut_off_changes_the_counts_and_not_ap(one_in_ten):
    every, cut = (boxscore.evaluate(*one_in_ten, score_cutoff=at) for at in (None, 0.875))
    assert cut.counts == every.counts_at(0.875) == boxscore.Counts(1, 2, 0, 1 / 3, 1, 0.5)
    assert every.counts_at(0.9, iou=0.75, of="class1").misses == 1
    assert cut.metrics["mAP"] == every.metrics["mAP"]


def test_curve(one_in_ten):
    result = boxscore.evaluate(*one_in_ten)
    curve = result.curve("class1")
    assert curve.recall.tolist() == [0, 0] + [1] * 8
    assert curve.precision[[2, 9]].tolist() == [1 / 3, 0.1]
    assert curve.scores[2] == 0.875
    with pytest.raises(InputError, match="not among the thresholds"):
        result.curve(1, iou=0.3)
    with pytest.raises(InputError, match="no class 'dog'"):
        result.curve("dog")


def test_a_result_is_frozen_and_survives_pickling():
    result = boxscore.evaluate(*base_case())
    with pytest.raises(dataclasses.FrozenInstanceError):
        result.metrics = {}
    with pytest.raises(TypeError):
        result.metrics["mAP"] = 0
    assert result.to_dict() == pickle.loads(pickle.dumps(result)).to_dict()


def test_undefined_is_nan_or_null_or_not_available():
    result = boxscore.evaluate(*base_case())
    assert math.isnan(result.metrics["mAP_small"])
    assert json.loads(json.dumps(result.to_dict(), allow_nan=False))["metrics"]["mAP_small"] is None
    assert "mAP_small    n/a" in str(result)


@pytest.mark.parametrize(
    ("cap", "recalls"),
    [(300, ["mAR1", "mAR10", "mAR300"]), (5, ["mAR1", "mAR5"]), (None, ["mAR1", "mAR10", "mAR"])],
)
def test_any_cap_gives_figures_labelled_with_it(cap, recalls):
    metrics = boxscore.evaluate(*base_case(), max_detections=cap).metrics
    assert [name for name in metrics if name.startswith("mAR") and "_" not in name] == recalls
    assert metrics["mAP"] == pytest.approx(1)


def test_columns_are_copied_so_that_buffers_can_be_reused():
    truth, results = base_case()
    boxes, scores = np.array([r["bbox"] for r in results], float), np.array([0.9, 0.8])
    found = boxscore.Predictions(
        image_ids=np.array([1, 2]), labels=[1, 1], scores=scores, boxes=boxes, layout="xywh"
    )
    boxes[:], scores[:] = 0, 0
    result = boxscore.evaluate(boxscore.read_truth(truth), found)
    assert result.counts_at(0.5).hits == 2


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"protocol": "voc"}, "Choose from: coco, "),
        ({"max_dets": 5}, "Unknown option 'max_dets'"),
        ({"class_agnostic": "false"}, "True or False"),
        ({"split": "val"}, "no splits"),
        ({"class_map": '{"1": 1, "1": 2}'}, "lists '1' twice"),
        ({"iou": 50}, "between 0 and 1"),
        ({"iou": []}, "thresholds"),
        ({"iou": "high"}, "numbers"),
        ({"max_detections": 0}, "whole number from 1"),
        ({"max_detections": 2.5}, "whole number from 1"),
        ({"size_ranges": {"tiny": (9, 1)}}, "low <= high"),
        ({"size_ranges": [(0, 1)]}, "maps"),
        ({"score_cutoff": "high"}, "must be a number"),
        ({"threads": 0}, "1 or more"),
        ({"classes": ["dog"]}, "'dog'"),
        ({"image_set": [1, 99]}, "99"),
    ],
)
def test_bad_options(options, message):
    with pytest.raises(InputError, match=message):
        boxscore.evaluate(*base_case(), **options)


def test_importing_loads_little_beyond_numpy():
    script = (
        # From 3.15, traceback loads a generated module that stdlib_module_names leaves out.
        "import sys, traceback, numpy; before = set(sys.modules); import boxscore;"
        "print(*{name.split('.')[0] for name in set(sys.modules) - before}"
        " - sys.stdlib_module_names)"
    )
    loaded = subprocess.run([sys.executable, "-c", script], capture_output=True, check=True).stdout
    assert [name for name in loaded.decode().split() if "cython" not in name] == ["boxscore"]
