"""DOTA task 1, from its own files, against a literal reference on Shapely, and by hand."""

import json
import math

import numpy as np
import pytest
from shapely import Polygon

import boxscore

NAMES = "plane", "ship", "small-vehicle"


def rectangle(x, y, width, height, angle=0.0):
    cos, sin = math.cos(angle), math.sin(angle)
    half = np.array([[-1, -1], [1, -1], [1, 1], [-1, 1]]) * [width / 2, height / 2]
    return (half @ [[cos, sin], [-sin, cos]] + [x, y]).ravel().tolist()


def write_files(folder, objects, detections, images):
    """Rows are image, class and corners, then `difficult` or the score."""
    truth, found = folder / "labelTxt", folder / "results"
    truth.mkdir(), found.mkdir()
    for image in images:
        rows = [[*corners, name, int(hard)] for i, name, corners, hard in objects if i == image]
        lines = ["imagesource:GoogleEarth", "gsd:0.146", *(" ".join(map(str, r)) for r in rows)]
        (truth / f"{image}.txt").write_text("\n".join(lines))
    for name in NAMES:
        rows = [[image, score, *corners] for image, c, corners, score in detections if c == name]
        (found / f"Task1_{name}.txt").write_text("\n".join(" ".join(map(str, r)) for r in rows))
    return truth, found


def polygon_iou(a, b):
    a, b = (Polygon(np.reshape(corners, (4, 2))) for corners in (a, b))
    shared = a.intersection(b).area
    return shared / (a.area + b.area - shared)


def reference_ap(objects, detections):
    """One class."""
    taken, outcomes = set(), []
    for image, _, corners, _ in sorted(detections, key=lambda found: -found[3]):
        ious = [polygon_iou(corners, own) if i == image else 0 for i, _, own, _ in objects]
        best = int(np.argmax(ious))
        if ious[best] <= 0.5:
            outcomes.append(False)
        elif not objects[best][3]:
            outcomes.append(best not in taken)
            taken.add(best)
    hits = np.cumsum(outcomes)
    recall, precision = (
        hits / sum(not row[3] for row in objects),
        hits / np.arange(1, len(hits) + 1),
    )
    return sum(precision[recall >= point].max(initial=0) / 11 for point in np.arange(0, 1.1, 0.1))


@pytest.mark.parametrize("seed", range(5))
def test_random_scenes(seed, tmp_path, cli):
    rng, images = np.random.default_rng(seed), ["P0001", "P0002", "P0003"]
    objects, detections = [], []
    for _ in range(60):
        image, name = str(rng.choice(images)), str(rng.choice(NAMES))
        shape = rng.uniform([100, 100, 30, 15, 0], [180, 180, 90, 40, math.pi])
        objects.append((image, name, rectangle(*shape), rng.random() < 0.2))
        for _ in range(rng.integers(4)):
            corners = rectangle(*shape + rng.normal(0, [3, 3, 4, 3, 0.15]))
            detections.append((image, name, corners, round(rng.random(), 1)))
    files = write_files(tmp_path, objects, detections, images)
    status, printed, _ = cli("eval", *files, "--protocol", "dota", "--json")
    assert status == 0, printed
    for name, scores in json.loads(printed)["classes"].items():
        own = ([row for row in side if row[1] == name] for side in (objects, detections))
        assert scores["AP"] == pytest.approx(reference_ap(*own), abs=1e-12)


def one_pair(folder, known, found, **options):
    files = write_files(
        folder, [("P1", "ship", known, False)], [("P1", "ship", found, 0.9)], ["P1"]
    )
    return boxscore.evaluate(*files, as_is=True, **{"protocol": "dota", **options})


@pytest.mark.parametrize(("iou", "hits"), [(0.707, 1), (0.708, 0)])
def test_squares_45_degrees_apart_have_a_polygon_iou_of_0_707(tmp_path, iou, hits):
    """A Gaussian similarity such as ProbIoU cannot tell them apart."""
    squares = (rectangle(50, 50, 40, 40, angle) for angle in (0, math.pi / 4))
    assert one_pair(tmp_path, *squares, iou=iou).counts.hits == hits


@pytest.mark.parametrize(("height", "expected"), [(20, 0), (21, 1)])
def test_iou_must_exceed_a_half_and_no_pixel_is_added(tmp_path, height, expected):
    result = one_pair(tmp_path, rectangle(50, 50, 40, 40), rectangle(50, 50, 40, height))
    assert result.metrics["mAP"] == pytest.approx(expected)


@pytest.mark.parametrize(
    ("name", "differs"), [("ultralytics", True), ("ultralytics-8.4.277", False)]
)
def test_ultralytics_on_oriented_boxes_says_where_it_differs(tmp_path, name, differs):
    square = rectangle(50, 50, 40, 40)
    result = one_pair(tmp_path, square, square, protocol=name, geometry="oriented")
    assert ("ultralytics-geometry" in [finding.code for finding in result.findings]) == differs


@pytest.mark.parametrize("ends", [("dota", "voc07-py"), ("voc07-py", "dota")])
def test_explain_changes_the_geometry(tmp_path, ends):
    known, found = (rectangle(50, 50, 80, 10, angle) for angle in (math.pi / 4, -math.pi / 4))
    files = write_files(tmp_path, [("P1", "ship", known, 0)], [("P1", "ship", found, 1)], ["P1"])
    explanation = boxscore.explain(*files, from_protocol=ends[0], to_protocol=ends[1], as_is=True)
    changes = {step.rule: abs(step.change) for step in explanation.steps}
    assert changes == pytest.approx({"pixel convention": 0, "geometry": 1})
