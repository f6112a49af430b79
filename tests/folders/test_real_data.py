"""Published numbers, from the files as their authors saved them."""

import json

import numpy as np
import pytest

import boxscore
from boxscore import InputError


def expected(folder):
    return json.loads((folder / "expected.json").read_text())


@pytest.fixture(scope="module")
def voc2007(data):
    folder = data / "voc2007-test-yolov2"
    truth = boxscore.read_truth(folder / "VOC2007")
    return folder, truth, boxscore.read_predictions(folder / "results")


def test_voc2007_is_read_whole(voc2007):
    _, truth, predictions = voc2007
    assert (len(truth.images), len(truth), truth.difficult.sum()) == (4952, 14976, 2944)
    assert (len(truth.classes), len(predictions)) == (20, 98023)


def test_voc2007_gives_every_published_ap(voc2007):
    folder, truth, predictions = voc2007
    result = boxscore.evaluate(truth, predictions, protocol="voc07-py")
    published = expected(folder)["published"]["11_point"]["per_class"]
    assert {name: scores["AP"] for name, scores in result.classes.items()} == published
    assert result.metrics["mAP"] == 0.7218680971856412


@pytest.mark.parametrize(
    ("protocol", "value"), [("voc07", 0.7218796696377746), ("voc12", 0.7438760393757067)]
)
def test_voc2007_by_the_devkit(voc2007, protocol, value):
    assert boxscore.evaluate(*voc2007[1:], protocol=protocol).metrics["mAP"] == value


@pytest.mark.parametrize(
    ("protocol", "value"), [("voc12", 0.24568668046928915), ("voc07", 0.26839826839826836)]
)
def test_worked_example(data, protocol, value):
    folder = data / "padilla-worked-example"
    sides = folder / "groundtruths", folder / "detections"
    layouts = {"truth_boxes": "xywh", "pred_boxes": "xywh"}
    result = boxscore.evaluate(*sides, protocol=protocol, iou=0.3, **layouts)
    # Its tool divides the sum of 11 samples, where the devkit divides each: the last bit differs.
    assert result.metrics["mAP"] == pytest.approx(value, abs=6e-17 * (protocol == "voc07"), rel=0)
