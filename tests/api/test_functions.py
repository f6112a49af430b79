"""`iou` and `average_precision`."""

import numpy as np
import pytest
from hypothesis import given
from pycocotools import mask

import boxscore
from boxscore import InputError, average_precision, iou
from tests.helpers.cases import cases
from tests.helpers.voc_reference import overlap


@pytest.mark.parametrize(
    ("layout", "a", "b"),
    [
        ("xyxy", [0, 0, 4, 2], [2, 0, 6, 2]),
        ("xywh", [0, 0, 4, 2], [2, 0, 4, 2]),
        ("cxcywh", [2, 1, 4, 2], [4, 1, 4, 2]),
        ("yxyx", [0, 0, 2, 4], [0, 2, 2, 6]),
    ],
)
def test_layouts(layout, a, b):
    assert iou([a], [b, a], layout).tolist() == [[1 / 3, 1]]


def test_iou_equals_the_references_to_the_last_bit():
    a, b = np.random.default_rng(0).uniform(0, 50, (2, 40, 4))
    assert np.array_equal(iou(a, b, "xywh"), mask.iou(a, b, [0] * len(b)))
    for boxes in a, b:
        boxes[:, 2:] += boxes[:, :2]
    assert iou(a, b, inclusive_pixels=True).tolist() == [[overlap(p, q) for q in b] for p in a]


def test_touching_empty_and_absent_boxes():
    assert iou([[0, 0, 1, 1], [5, 5, 5, 5]], [[1, 0, 2, 1], [5, 5, 5, 5]]).tolist() == [[0, 0]] * 2
    assert iou([], [[0, 0, 1, 1]]).shape == (0, 1)


@pytest.mark.parametrize("dtype", [np.float16, np.uint16, ">f8", np.float32])
def test_any_dtype_and_memory_layout(dtype):
    boxes = np.asfortranarray(np.array([[0, 0, 300, 300], [0, 0, 300, 600]], dtype))[::-1]
    boxes.flags.writeable = False
    assert iou(boxes, boxes).tolist() == [[1, 0.5], [0.5, 1]]


@pytest.mark.parametrize(
    ("boxes", "layout", "message"),
    [
        ([0, 0, 1, 1], "xyxy", r"shape \[N, 4\]"),
        ([[0, 0, 1]], "xyxy", r"shape \[N, 4\]"),
        ([[0, 0, np.nan, 1]], "xyxy", "row 1: .*finite"),
        ([[5, 5, 1, 1]], "xyxy", "negative"),
        ([[0, 0, 1, 1]], "corners", "Choose from: xyxy, xywh"),
    ],
)
def test_bad_boxes(boxes, layout, message):
    with pytest.raises(InputError, match=message):
        iou(boxes, boxes, layout)


@pytest.mark.parametrize(
    ("method", "expected"),
    [
        ("all-point", 0.625),
        ("11-point", (3 + 5 * 0.75) / 11),
        ("101-point", (26 + 50 * 0.75) / 101),
    ],
)
def test_a_curve_worked_by_hand(method, expected):
    recall, precision = np.array([0.25, 0.25, 0.5, 0.75]), np.array([1, 0.5, 2 / 3, 0.75])
    assert average_precision(recall, precision, method) == pytest.approx(expected)
    assert precision[1] == 0.5
    assert average_precision([], [], method) == 0


@given(cases)
def test_the_evaluator_uses_the_same_formulas(case):
    for protocol, method in ("coco", "101-point"), ("voc07", "11-point"), ("voc12", "all-point"):
        result = boxscore.evaluate(*case, protocol=protocol, as_is=True)
        for name, scores in result.classes.items():
            if scores.objects:
                recall, precision, _ = result.curve(name)
                assert average_precision(recall, precision, method) == scores.AP50


@pytest.mark.parametrize(
    ("recall", "precision", "message"),
    [([0.5, 0.2], [1, 1], "never fall"), ([50], [1], "0 to 1"), ([0.5], [1, 1], "shape")],
)
def test_bad_curves(recall, precision, message):
    with pytest.raises(InputError, match=message):
        average_precision(recall, precision)
