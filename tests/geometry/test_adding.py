"""One file and one registration make a geometry work through every general interface."""

import csv
import json

import pytest

import boxscore
from boxscore.geometry import GEOMETRIES
from tests.geometry.circles import Circles

TRUE = [[50, 50, 10], [200, 50, 10]]
# The first has an IoU of 0.81. The second's is 0.473, though its box's is 0.556.
FOUND = [[50, 50, 9], [205.7, 50, 10]]
# One of two objects is found, at 7 of the 10 thresholds and 51 of the 101 recalls.
EXPECTED = pytest.approx(0.7 * 51 / 101)
IDS = {"image_id": 1, "category_id": 1}
TRUTH = {"images": [{"id": 1}], "annotations": [IDS | {"circle": each} for each in TRUE]}
RESULTS = [IDS | {"circle": each, "score": 0.9 - row / 10} for row, each in enumerate(FOUND)]


@pytest.fixture(autouse=True)
def registered(monkeypatch):
    monkeypatch.setitem(GEOMETRIES, "circle", "tests.geometry.circles:CircleGeometry")


def score(truth, predictions):
    return boxscore.evaluate(truth, predictions, geometry="circle").metrics["mAP"]


def test_columns():
    ids = {"image_ids": [1, 1], "labels": [1, 1]}
    truth = boxscore.Truth(**ids, shapes=Circles.of(TRUE))
    found = boxscore.Predictions(**ids, scores=[0.9, 0.8], shapes=Circles.of(FOUND))
    assert score(truth, found) == EXPECTED
    assert boxscore.evaluate(truth, found).metrics["mAP50"] == pytest.approx(1)


def test_coco_json(tmp_path):
    assert score(TRUTH, RESULTS) == EXPECTED
    for name, document in ("truth.json", TRUTH), ("results.json", RESULTS):
        (tmp_path / name).write_text(json.dumps(document))
    assert score(tmp_path / "truth.json", tmp_path / "results.json") == EXPECTED


def test_table(tmp_path):
    with (tmp_path / "results.csv").open("w", newline="") as file:
        writer = csv.DictWriter(file, RESULTS[0])
        writer.writeheader()
        writer.writerows(RESULTS)
    assert score(TRUTH, tmp_path / "results.csv") == EXPECTED


def test_evaluator():
    evaluator = boxscore.Evaluator(geometry="circle")
    evaluator.update(
        [{"labels": [1, 1], "circle": TRUE}, {"labels": []}],
        [{"labels": [1, 1], "scores": [0.9, 0.8], "circle": FOUND}, {}],
    )
    assert evaluator.compute().metrics["mAP"] == EXPECTED
