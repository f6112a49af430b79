import json

import numpy as np
import pytest

from boxscore import Classes, InputError, Predictions, Truth, evaluate
from boxscore.alignment.class_map import COCO_IDS, spell_pairs

ANIMALS = ["cat", "dog", "sea lion"]


def columns(labels, classes):
    """The nth label is in the nth place."""
    boxes = [[100 * place, 10, 50, 50] for place in range(len(labels))]
    shared = {"image_ids": [1] * len(labels), "layout": "xywh"}
    return {"labels": labels, "boxes": boxes, "classes": classes, **shared}


def truth_of(labels, names=None, ids=None):
    return Truth(**columns(labels, names and Classes.of(ids or labels, names)))


def found(labels, names=None, ids=None):
    scores = np.linspace(0.9, 0.5, len(labels))
    return Predictions(scores=scores, **columns(labels, names and Classes.of(ids or labels, names)))


def outcomes(truth, predictions, **options):
    counts = evaluate(truth, predictions, as_is=True, **options).counts
    return counts.hits, counts.false_alarms


@pytest.mark.parametrize(
    ("truth", "predictions"),
    [
        (truth_of([3, 1, 2]), found([3, 1, 2])),
        (truth_of([3, 1, 2]), found(["3", "1", "2"])),
        (truth_of(["3", "1", "2"]), found([3, 1, 2])),
        (truth_of([1, 2, 3], ANIMALS), found(ANIMALS)),
        (truth_of([1, 2, 3], ANIMALS), found([1, "dog", 3])),
        (truth_of([1, 2, 3], ANIMALS), found([2, 1, 0], ANIMALS)),
        (truth_of([1, 2, 3]), found([1, 2, 3], ANIMALS)),
        (truth_of(ANIMALS), found([0, 1, 2], ANIMALS)),
        (truth_of([1, 2, 3], ["0", "1", "2"]), found([0, 1, 2], ["0", "1", "2"])),
        (truth_of([1, 2, 3], ["0", "1", "2"]), found(["0", "1", "2"])),
        (truth_of(["/m/1", "/m/2", "/m/3"], ANIMALS), found(["/m/1", "/m/2", "/m/3"])),
        (truth_of(["/m/1", "/m/2", "/m/3"]), found(["/m/1", "/m/2", "/m/3"], ANIMALS)),
        (truth_of([" caf\u00e9", "猫", "a b"]), found(["cafe\u0301", "猫", "a\u00a0b"])),
        (truth_of([1, 2, 3], ["cat", *ANIMALS], [0, 1, 2, 3]), found([0, 1, 2], ANIMALS)),
        (truth_of([1, 2, 3], ["cat", "cat", "dog"]), found([1, 2, 3], ["cat", "cat", "dog"])),
    ],
)
def test_classes_join(truth, predictions):
    assert outcomes(truth, predictions) == (3, 0)


def test_numbers_never_join_partly_by_name():
    result = evaluate(truth_of([1, 2], ["0", "1"]), found([0, 1]), as_is=True)
    assert (result.counts.hits, result.classes["0"].detections) == (0, 1)


def test_an_unknown_name_does_not_fall_back_on_its_id():
    assert outcomes(truth_of([1, 2], ["cat", "dog"]), found([1, 2], ["cat", "wolf"])) == (1, 1)


def test_a_name_shared_by_classes_with_objects_is_refused():
    with pytest.raises(InputError, match="several classes named 'cat'"):
        evaluate(truth_of([1, 2], ["cat", "cat"]), found(["cat"]))


def test_numbers_against_only_names_are_refused_unless_classes_do_not_matter():
    with pytest.raises(InputError, match="--names"):
        outcomes(truth_of(ANIMALS), found([7, 8, 9]))
    assert outcomes(truth_of(ANIMALS), found([7, 8, 9]), class_agnostic=True) == (3, 0)


@pytest.mark.parametrize("chosen", [[1, 3], ["cat", 3], ["1", "sea lion"], np.array([1, 3])])
@pytest.mark.parametrize("agnostic", [False, True])
def test_a_choice_of_classes(chosen, agnostic):
    truth, predictions = truth_of([1, 2, 3], ANIMALS), found([1, 2, 3, 2])
    assert outcomes(truth, predictions, classes=chosen, class_agnostic=agnostic) == (2, 0)


def test_an_unknown_choice_is_refused():
    with pytest.raises(InputError, match="lacks 1 of the 2 classes to score: 'cow'"):
        evaluate(truth_of([1, 2, 3], ANIMALS), found([1]), classes=["cat", "cow"])


@pytest.mark.parametrize(
    ("labels", "class_map"),
    [
        ([1, 4, 8], "+1"),
        ([1, 4, 8], 1),
        (["3", "6", "10"], "-1"),
        ([0, 1, 2], "index"),
        ([1, 2, 3], "index-1"),
        ([1, 4, 8], "coco91"),
        ([2, 5, 9], "none"),
        ([5, 2, 9], "5=2, 2=5"),
        ([0, 1, 2], "0=cat,1=5,2=sea lion"),
        ([0, 1, 2], {0: "cat", np.int64(1): 5, "2": 9, 77: "unicorn"}),
        (["kitten", "dog", "a, b"], '{"kitten": "cat", "a, b": 9}'),
    ],
)
def test_class_maps(labels, class_map):
    assert outcomes(truth_of([2, 5, 9], ANIMALS), found(labels), class_map=class_map) == (3, 0)


def test_a_class_map_from_a_file(tmp_path):
    (path := tmp_path / "map.json").write_text(json.dumps({"0": "猫", "1": 5}), "utf-8-sig")
    for given in path, str(path):
        assert outcomes(truth_of([2, 5], ["猫", "dog"]), found([0, 1]), class_map=given) == (2, 0)


def test_a_class_map_can_merge_classes_and_use_predicted_names():
    predictions = found([0, 1, 2], ["van", "car", "bus"])
    assert outcomes(truth_of(["car"] * 3), predictions, class_map={"van": "car"}) == (2, 1)


def test_a_shift_names_classes_afresh():
    predictions = found([1, 2, 3], [*ANIMALS, "3"], ids=[0, 1, 2, 3])
    assert outcomes(truth_of(ANIMALS), predictions, class_map="-1") == (3, 0)
    assert outcomes(truth_of([0, 1, 2], ANIMALS), predictions, class_map="-1") == (3, 0)


def test_a_position_past_the_list_does_not_land_on_the_class_with_that_id():
    assert outcomes(truth_of([1, 2]), found([0, 2]), class_map="index") == (1, 1)


def test_cocos_two_numberings(data):
    folder = data / "coco128-yolov5s"
    truth = folder / "instances_coco128.json"
    assert [each["id"] for each in json.loads(truth.read_text())["categories"]] == COCO_IDS.tolist()
    for class_map in "index", "coco91":
        result = evaluate(truth, folder / "yolov5s_predictions.raw.json", class_map=class_map)
        assert result.metrics["mAP"] == 0.4776541709764558
    assert outcomes(truth_of([0, 11, 79]), found([1, 13, 90, 12]), class_map="coco80") == (3, 1)


@pytest.mark.parametrize("pairs", [{0: 5, 1: "sea lion"}, {0: "5"}, {"a=b": "c,d"}, {0: " x"}])
def test_spelt_pairs_read_back(pairs):
    truth, predictions = truth_of([*pairs.values()]), found([*pairs])
    assert outcomes(truth, predictions, class_map=spell_pairs(pairs)) == (len(pairs), 0)


@pytest.mark.parametrize(
    ("class_map", "problem"),
    [
        ("indexes", "A class map is"),
        ("absent.json", "A class map is"),
        ([1, 2], "A class map is"),
        ("{0: 1}", "is not valid JSON"),
        ("0=2,0=5", "lists '0' twice"),
        ({0: None}, "whole numbers or names"),
        ("cat=0", "predicted class comes first"),
        ("0=cat,1=sea loin", "'sea loin', which is not a class of truth. It has 'sea lion'"),
        ("0=70,1=80", "70, which is not a class"),
    ],
)
def test_a_bad_class_map_is_refused(class_map, problem):
    with pytest.raises(InputError, match=problem):
        evaluate(truth_of([2, 5, 9], ANIMALS), found([0, 1]), class_map=class_map)


def test_names_cannot_be_shifted():
    with pytest.raises(InputError, match="needs numbered classes"):
        evaluate(truth_of(ANIMALS), found(ANIMALS), class_map="+1")
