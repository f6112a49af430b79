"""Oriented IoU against Shapely, and oriented boxes in COCO JSON."""

import itertools
import json
import math

import numpy as np
import pytest

import boxscore
from boxscore import InputError, Predictions, Truth
from boxscore.geometry.oriented import check_corner_order, oriented_iou
from boxscore.tables import Quads
from tests.helpers.cases import dataset, random_case

shapely = pytest.importorskip("shapely")


def shapely_iou(a, b):
    a, b = (
        shapely.make_valid(shapely.polygons(c), method="structure", keep_collapsed=False)
        for c in (a, b)
    )
    shared = shapely.area(shapely.intersection(a[:, None], b))
    union = shapely.area(a)[:, None] + shapely.area(b) - shared
    return np.divide(shared, union, out=np.zeros_like(shared), where=union > 0)


def random_rotated(rng, count):
    return np.hstack([rng.uniform(0, 40, (count, 4)), rng.uniform(-7, 7, (count, 1))])


def test_rectangles_from_angles_or_from_corners_in_any_order():
    rng = np.random.default_rng(0)
    a, b = random_rotated(rng, 60), random_rotated(rng, 50)
    expected = shapely_iou(*(Quads.of_rotated(boxes).corners for boxes in (a, b)))
    assert (expected > 0).mean() > 0.5
    np.testing.assert_allclose(oriented_iou(a, b), expected, atol=1e-13)
    for start, direction in itertools.product(range(4), (1, -1)):
        corners = np.roll(Quads.of_rotated(a).corners, start, axis=1)[:, ::direction]
        np.testing.assert_allclose(oriented_iou(corners.reshape(-1, 8), b), expected, atol=1e-13)


@pytest.mark.parametrize("grid", [3, 5, 10**6])
def test_any_four_points(grid):
    """Small grids give points, lines, triangles, spikes, darts, bow ties and shared sides."""
    a, b = np.random.default_rng(grid).integers(0, grid, (2, 110, 4, 2)).astype(float)
    np.testing.assert_allclose(oriented_iou(a, b), shapely_iou(a, b), atol=1e-12)


@pytest.mark.parametrize("offset", [0, 1e7])
def test_equal_and_nearly_equal_boxes(offset):
    rng = np.random.default_rng(1)
    boxes = random_rotated(rng, 100) + np.array([offset, offset, 1, 1, 0])
    assert np.diag(oriented_iou(boxes, boxes)).tolist() == [1] * 100
    for change in [0, 0, 0, 0, math.pi], [0, 0, 0, 0, 1e-15], rng.normal(0, 1e-13, (100, 5)):
        similarity = np.diag(oriented_iou(boxes, boxes + change))
        assert (similarity <= 1).all()
        assert (similarity > 1 - 1e-7).all()


def test_hand_worked_values():
    square = [[0, 0, 2, 2, 0]]
    others = [[0, 0, 2, 2, math.pi / 4], [0, 0, 2, 1, 0], [2, 0, 2, 2, 0], [0, 0, 0, 5, 1]]
    assert oriented_iou(square, others)[0].tolist() == [pytest.approx(0.5**0.5), 0.5, 0, 0]
    assert oriented_iou([], square).shape == (0, 1)
    # The angle turns +x toward +y.
    assert oriented_iou(
        [[0, 0, 8**0.5, 2**0.5, math.pi / 4]], [[-1.5, -0.5, -0.5, -1.5, 1.5, 0.5, 0.5, 1.5]]
    ).item() == pytest.approx(1)


def upright(record, key):
    x, y, width, height = record["bbox"]
    centred = [x + width / 2, y + height / 2, width, height, 0]
    corners = [x, y, x + width, y, x + width, y + height, x, y + height]
    forms = {
        "bbox": {"bbox": centred},
        "obb": {"obb": centred, "segmentation": {"size": [1, 1], "counts": [1]}},
        "ultralytics": {"rbox": centred, "poly": corners},
        "segmentation": {"segmentation": [corners]},
        "closed": {"segmentation": [corners + corners[:2]], "bbox": None},
    }
    return record | forms[key]


@pytest.mark.parametrize("seed", range(10))
def test_upright_boxes_in_every_coco_form_score_as_boxes(seed, tmp_path):
    truth, results = random_case(seed)
    expected = boxscore.evaluate(truth, results, as_is=True).metrics
    keys = ["bbox", "obb", "ultralytics", "segmentation", "closed"]
    truth["annotations"] = [upright(record, keys[seed % 5]) for record in truth["annotations"]]
    results = list(map(upright, results, itertools.cycle(keys)))
    (tmp_path / "results.json").write_text(json.dumps(results))
    for given in results, tmp_path / "results.json":
        found = boxscore.evaluate(truth, given, geometry="oriented", as_is=True).metrics
        np.testing.assert_equal(dict(found), dict(expected))


def test_oriented_results_without_boxes_get_their_hulls(tmp_path):
    results = [{"image_id": 1, "category_id": 1, "score": 1, "poly": [5, 0, 9, 4, 5, 8, 1, 4]}]
    (tmp_path / "results.json").write_text(json.dumps(results))
    for given in results, tmp_path / "results.json":
        assert boxscore.read_predictions(given).boxes.tolist() == [[1, 0, 8, 8]]


def test_boxes_whose_hulls_are_equal_need_not_match():
    rows = {"image_ids": [1], "labels": [1]}
    truth = Truth(**rows, rotated=[[50, 50, 80, 8, math.pi / 4]])
    for angle, expected in (math.pi / 4, 1), (-math.pi / 4, 0):
        found = Predictions(**rows, scores=[1], rotated=[[50, 50, 80, 8, angle]])
        result = boxscore.evaluate(truth, found, geometry="oriented", as_is=True)
        assert result.metrics["mAP"] == pytest.approx(expected)


@pytest.mark.parametrize(
    ("fields", "message"),
    [
        ({}, "annotation 2: found no oriented box"),
        ({"segmentation": [[0, 0, 4, 0, 4, 4, 2, 5, 0, 4]]}, "annotation 2: found no oriented box"),
        ({"bbox": [9, 9, 4, 4, 45]}, "annotation 2: .* looks like degrees"),
        ({"bbox": [9, 9, -4, 4, 0]}, "annotation 2: .* negative"),
        ({"obb": [9, 9, 4, 1e200, 0]}, "annotation 2: .* must lie within"),
        ({"obb": [9, 9, 4, 4]}, 'annotation 2: "obb" must be .* 4 numbers'),
        ({"obb": [9, 9, 4, 4, math.nan]}, "annotation 2: .* finite"),
    ],
)
def test_refusals(fields, message):
    record = {"image_id": 1, "category_id": 1, "bbox": [0, 0, 4, 4]}
    with pytest.raises(InputError, match=message):
        boxscore.read_truth(dataset([upright(record, "obb"), record | fields]), geometry="oriented")


def test_degrees_in_arrays_are_refused():
    with pytest.raises(InputError, match="row 1: the angle is 30, which looks like degrees"):
        Truth(image_ids=[1], labels=[1], rotated=[[9, 9, 4, 2, 30]])


def test_corners_in_reading_order_are_refused_but_a_stray_crossing_is_not():
    square, crossed = [0, 0, 4, 0, 4, 4, 0, 4], [0, 0, 4, 0, 0, 4, 4, 4]
    rows = {"image_ids": [1, 1, 1], "labels": [1, 1, 1]}
    check_corner_order(Truth(**rows, corners=[square, crossed, square]))
    with pytest.raises(InputError, match=r"row 2: the outline .* crosses itself"):
        check_corner_order(Truth(**rows, corners=[square, crossed, crossed]))
