"""What `update` takes, what it refuses, and what it leaves alone."""

import copy
import pickle
import re
import subprocess
import sys
import weakref

import numpy as np
import pytest

from boxscore import Evaluator, InputError
from tests.helpers.detectors import make_scene
from tests.helpers.streams import feed, figures

A, B, STRAY = [100, 100, 150, 150], [300, 200, 360, 260], [500, 400, 540, 440]
TARGET = {"boxes": [A], "labels": [1]}
FOUND = {"boxes": [A], "labels": [1], "scores": [0.9]}


def ap(targets, predictions, **options):
    evaluator = Evaluator(**options)
    evaluator.update(targets, predictions)
    return evaluator.compute().metrics["mAP"]


def codes(result):
    return [finding.code for finding in result.findings]


def test_clean_input_has_no_findings():
    result = feed(Evaluator(), [(TARGET, FOUND)] * 3).compute()
    assert (result.metrics["mAP"], codes(result)) == (pytest.approx(1), [])
    assert "mAP" in str(result)
    assert pickle.loads(pickle.dumps(result)).to_dict() == result.to_dict()


def test_reset_and_no_images():
    evaluator = feed(Evaluator(), [(TARGET | {"image_id": 1}, FOUND)])
    earlier = evaluator.compute()
    evaluator.reset()
    evaluator.update([], [])
    assert np.isnan(evaluator.compute().metrics["mAP"])
    evaluator.update([TARGET], [FOUND | {"boxes": [B], "scores": [0.1]}])
    assert evaluator.compute().metrics["mAP"] == 0
    assert earlier.curve(1).scores.tolist() == [0.9]


@pytest.mark.parametrize("dtype", ["f2", "f4", "f8", ">f8", "i2", "u2", "i8", "g", "O"])
@pytest.mark.parametrize("arrange", [np.asarray, np.ascontiguousarray])
def test_any_dtype_and_strides(dtype, arrange):
    boxes = arrange(np.array([A, STRAY, B], dtype).T.copy().T[::2])
    target = {"boxes": boxes, "labels": arrange(np.array([3, 0, 4], dtype)[::2])}
    found = {"boxes": [A, B], "labels": [3, 4], "scores": np.array([1, 2], dtype)}
    assert ap([target], [found]) == pytest.approx(1)


def test_a_large_float16_box_is_a_false_alarm():
    """Its area overflows float16, and it would then lie outside every size range."""
    targets = [{"boxes": np.float16([box]), "labels": [1]} for box in (A, B)]
    stray = {"boxes": np.float16([B, [0, 150, 300, 450]]), "scores": np.float16([0.8, 0.99])}
    assert ap(targets, [FOUND, stray | {"labels": [1, 1]}]) == pytest.approx(2 / 3)


@pytest.mark.parametrize("label", [0, -1, 2**53 + 1, 2**70, "cat", "猫", 4.0])
def test_any_label(label):
    other = "dog" if isinstance(label, str) else 2**53
    found = {"boxes": [A, A], "labels": [other, label], "scores": [0.9, 0.8]}
    result = feed(Evaluator(), [(TARGET | {"labels": [label]}, found)]).compute()
    assert {entry.id: entry.hits for entry in result.classes.values()} == {label: 1, other: 0}


def test_names_join_numbers_and_strings():
    images = [(TARGET | {"labels": ["dog"]}, FOUND), (TARGET, FOUND | {"labels": ["dog"]})]
    result = feed(Evaluator(names=["cat", "dog"]), images).compute()
    assert {name: entry.hits for name, entry in result.classes.items()} == {"cat": 0, "dog": 2}


@pytest.mark.parametrize("nothing", [{}, {"boxes": np.zeros((0, 4)), "labels": [], "scores": []}])
def test_no_detections(nothing):
    assert ap((target for target in [TARGET] * 2), (FOUND, nothing)) == pytest.approx(51 / 101)


def test_supervision():
    sv = pytest.importorskip("supervision")
    masks = np.zeros((1, 20, 20), bool)
    masks[0, 5:15, 5:15] = True
    square = np.array([[[5, 5], [15, 5], [15, 15], [5, 15]]], float)
    shapes = {"xyxy": np.array([[5.0, 5, 15, 15]]), "mask": masks, "data": {"xyxyxyxy": square}}
    true = sv.Detections(class_id=np.array([2]), **shapes)
    found = sv.Detections(class_id=np.array([2]), confidence=np.array([0.7]), **shapes)
    for geometry in "box", "mask", "oriented":
        assert ap(true, found, geometry=geometry) == pytest.approx(1)
        half = ap([true, true], [found, sv.Detections.empty()], geometry=geometry)
        assert half == pytest.approx(51 / 101)
    with pytest.raises(InputError, match="holds xyxy boxes"):
        ap(true, found, layout="xywh")
    with pytest.raises(InputError, match='has no "scores"'):
        ap(found, true)


@pytest.mark.parametrize(
    ("geometry", "key", "shape"),
    [
        ("box", "boxes", [A]),
        ("mask", "masks", np.ones((1, 8, 8))),
        ("keypoints", "keypoints", np.arange(1, 52).reshape(1, 17, 3)),
        ("oriented", "corners", [[0, 0, 9, 0, 9, 9, 0, 9]]),
    ],
)
def test_the_callers_arrays_are_neither_changed_nor_kept(geometry, key, shape):
    entries = {key: np.array(shape, float), "labels": np.array([1]), "scores": np.array([0.5])}
    before, evaluator = copy.deepcopy(entries), Evaluator(geometry=geometry)
    evaluator.update([entries], [entries])
    np.testing.assert_equal(entries, before)
    for name in entries:
        entries[name][:] = 0
    result = evaluator.compute()
    assert (result.counts.hits, result.curve(1).scores.tolist()) == (1, [0.5])
    evaluator.update([before], [before])
    held = weakref.ref(before.pop(key))
    assert held() is None


def test_the_state_does_not_grow_with_the_masks():
    def state_size(side):
        masks = np.random.default_rng(0).random((5, side, side)) < 0.5
        entries = {"masks": masks, "labels": [1] * 5, "scores": [1] * 5}
        return len(pickle.dumps(feed(Evaluator(geometry="mask"), [(entries, entries)] * 3)))

    assert state_size(8) == state_size(200)


BAD_IMAGES = [
    ({}, {"boxes": [[0, 0, np.nan, 5]]}, "predictions[1], row 1: boxes must be finite"),
    ({}, {"scores": [np.inf]}, "predictions[1], row 1: scores must be finite"),
    ({}, {"scores": [0.5, 0.4]}, "predictions[1]: scores must have shape [1], not [2]"),
    ({}, {"scores": [[0.5]]}, "scores must have shape [1], not [1, 1]"),
    ({}, {"scores": None}, 'predictions[1] has no "scores"'),
    ({}, {"scores": ["high"]}, "scores must hold real numbers"),
    ({}, {"scores": [1j]}, "scores must hold real numbers"),
    ({}, {"boxes": [[9, 0, 5, 5]]}, "read as xyxy, has a negative width"),
    ({}, {"boxes": A}, "boxes must have shape [1, 4], not [4]"),
    ({}, {"boxes": [A, [1]]}, "boxes must hold real numbers"),
    ({}, {"labels": [1.5]}, "labels must be a whole number or a string, but found 1.5"),
    ({}, {"labels": [True]}, "labels must be a whole number or a string"),
    ({}, {"labels": 1}, "labels must have shape [N]"),
    ({}, {"labels": ["cat"]}, "predictions[1] has strings for labels"),
    ({}, {"image_id": 8}, "two image ids, 3 and 8"),
    ({"boxes": [[0, 9, 5, 5]]}, {}, "targets[1], row 1: the box"),
    ({"boxes": None, "bboxes": [A]}, {}, "has no \"boxes\". Its keys are: 'labels'"),
    ({"area": [-1]}, {}, "area must not be negative"),
    ({"iscrowd": [0, 0]}, {}, "iscrowd must have shape [1]"),
    ({"image_id": None}, {}, "targets[1] does not have an image_id"),
    ({"image_id": np.array([1, 2])}, {}, "an image id must be a whole number or a string"),
    ({"image_id": 1, "boxes": [B]}, {}, "Image 1 was given twice, with different objects"),
    ({"image_id": 2, "boxes": [B]}, {}, "Image 2 was given twice, with different objects"),
]


@pytest.mark.parametrize(("target", "prediction", "message"), BAD_IMAGES)
def test_a_bad_batch_is_refused_whole(target, prediction, message):
    evaluator, untouched = (feed(Evaluator(), [(TARGET | {"image_id": 1}, FOUND)]) for _ in "ab")
    targets = [TARGET | {"image_id": 2}, TARGET | {"image_id": 3} | target]
    with pytest.raises(InputError, match=re.escape(message)):
        evaluator.update(targets, [FOUND, FOUND | prediction])
    later = [({"boxes": [B], "labels": [1], "image_id": 2}, FOUND)]
    assert feed(evaluator, later).compute().to_dict() == feed(untouched, later).compute().to_dict()


MASK, POSE = {"masks": np.ones((1, 4, 4), bool)}, {"keypoints": np.ones((1, 17, 3))}


@pytest.mark.parametrize(
    ("options", "good", "bad", "message"),
    [
        ({"geometry": "mask"}, MASK, {"masks": np.ones((1, 4, 5))}, r"predictions\[1\].*4x5"),
        ({"geometry": "mask"}, MASK, {"masks": np.full((1, 4, 4), -3.0)}, "threshold it"),
        ({"geometry": "mask"}, MASK, {"masks": np.ones((2, 4, 4))}, "1 labels but 2 shapes"),
        ({"geometry": "mask"}, MASK, {"masks": None}, 'has no "masks"'),
        ({"geometry": "keypoints"}, POSE, {"keypoints": np.ones((1, 5, 3))}, "one sigma per"),
    ],
)
def test_a_bad_shape_is_refused_whole(options, good, bad, message):
    image = TARGET | good, FOUND | good
    evaluator = feed(Evaluator(**options), [image])
    with pytest.raises(InputError, match=message):
        feed(evaluator, [image, (image[0], FOUND | bad)], size=2)
    expected = feed(Evaluator(**options), [image] * 2).compute()
    assert figures(feed(evaluator, [image]).compute()) == figures(expected)


@pytest.mark.parametrize(
    ("options", "targets", "predictions", "message"),
    [
        ({}, [TARGET] * 2, [FOUND], "2 targets and 1 predictions"),
        ({}, [FOUND], [TARGET], "Targets come first"),
        ({}, [np.zeros((1, 5))], [FOUND], "must be a dict"),
        ({}, None, [FOUND], "must be a dict"),
        ({"names": ["cat"]}, [TARGET], [FOUND], "class 1 is not among the declared"),
        ({"categories": [{"id": "a"}]}, [TARGET | {"labels": ["a"]}], [FOUND], "class 1 is not"),
        ({"classes": ["cat"]}, [TARGET], [FOUND], "say which is which with names="),
        ({"truth_boxes": "xyxy-norm"}, [TARGET], [FOUND], 'needs a "width" and a "height"'),
        ({"layout": "xyxy-norm"}, [TARGET | {"width": 9}], [FOUND], 'has no "height"'),
        ({"protocol": "lvis"}, [TARGET | {"neg_category_ids": [2]}, TARGET], [FOUND] * 2, "empty"),
    ],
)
def test_other_refusals(options, targets, predictions, message):
    evaluator = Evaluator(**options)
    with pytest.raises(InputError, match=message):
        evaluator.update(targets, predictions)


@pytest.mark.parametrize(
    "options",
    [
        {"protocol": "cocoa"},
        {"geometry": "circle"},
        {"layout": "xy"},
        {"threads": 0},
        {"split": "val"},
        {"iuo": 0.5},
        {"score_cutoff": "high"},
        {"categories": ["cat"]},
        {"names": ["cat"], "classes": ["dog"]},
        {"geometry": "keypoints", "sigmas": [0.0]},
    ],
)
def test_bad_options_are_refused_before_the_first_batch(options):
    with pytest.raises(InputError):
        Evaluator(**options)


def scene_images(scene, shift=0):
    def entries(rows, boxes, labels, **columns):
        columns |= {"boxes": boxes, "labels": labels}
        return {key: column[rows] for key, column in columns.items()}

    return [
        (
            entries(scene.object_image == own, scene.objects, scene.object_class),
            entries(scene.image == own, scene.boxes, scene.label + shift, scores=scene.scores),
        )
        for own in range(len(scene.sizes))
    ]


def test_a_misreading_is_a_warning_and_a_finding():
    images = scene_images(make_scene(0), shift=1)
    evaluator = pickle.loads(pickle.dumps(feed(Evaluator(layout="xywh"), images)))
    with pytest.warns(UserWarning, match="class"):
        assert "possible-misreading" in codes(evaluator.compute())
    as_is = feed(Evaluator(layout="xywh", as_is=True), images).compute()
    assert "possible-misreading" not in codes(as_is)


@pytest.mark.filterwarnings("error")
def test_a_weak_model_is_not_a_misreading():
    images = scene_images(make_scene(0, noise=0.5, accuracy=0.2))
    assert feed(Evaluator(layout="xywh"), images).compute().metrics["mAP"] < 0.05


def test_fractions_under_a_pixel_convention_are_a_warning():
    fractions = {"boxes": [[0.1, 0.1, 0.2, 0.2]]}
    with pytest.warns(UserWarning, match="look like fractions"):
        ap([TARGET | fractions], [FOUND | fractions], protocol="voc07")


def test_torch_is_not_imported():
    script = (
        "import sys, boxscore; e = boxscore.Evaluator(); "
        f"e.update([{TARGET}], [{FOUND}]); e.compute(); sys.exit('torch' in sys.modules)"
    )
    subprocess.run([sys.executable, "-c", script], check=True)
