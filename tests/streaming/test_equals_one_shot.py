"""However the images arrive, the result is that of `evaluate`."""

import json

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import boxscore
from boxscore.streaming import pending
from boxscore.tables import Masks, Quads
from tests.helpers.cases import cases, random_case
from tests.helpers.shapes import mask_case, pose_case
from tests.helpers.streams import feed, figures, one_shot, per_image, streamed

BOX_PROTOCOLS = [name for name, rules in boxscore.PROTOCOLS.items() if rules.geometry == "box"]
OPTIONS = [
    {},
    {"class_agnostic": True},
    {"iou": np.linspace(0.05, 0.95, 19), "max_detections": [2, 5]},
    {"iou": 0.3, "max_detections": None, "score_cutoff": 0.4},
    {"size_ranges": {"tiny": (0, 500), "other": (500, np.inf)}},
]


def assert_same(truth, results, seed=0, **options):
    expected = one_shot(truth, results, as_is=True, **options)
    assert figures(streamed(truth, results, seed, as_is=True, **options)) == figures(expected)
    return expected


@pytest.mark.parametrize("protocol", BOX_PROTOCOLS)
@settings(max_examples=12)
@given(case=cases, seed=st.integers(0, 99), options=st.sampled_from(OPTIONS))
def test_boxes(protocol, case, seed, options):
    assert_same(*case, seed, protocol=protocol, **options)


@pytest.mark.parametrize("protocol", ["coco", "voc12", "lvis"])
@pytest.mark.parametrize("agnostic", [False, True])
def test_some_classes(protocol, agnostic):
    truth, results = random_case(1, images=8, classes=5)
    chosen = [truth["categories"][1]["name"], truth["categories"][3]["id"]]
    options = {"classes": chosen, "class_agnostic": agnostic, "max_detections": 6}
    assert assert_same(truth, results, protocol=protocol, **options).metrics["mAP"] > 0


def test_analyses_take_a_streamed_result():
    case = random_case(3, images=12, objects=60, detections=200)
    whole, ours = one_shot(*case, as_is=True), streamed(*case, as_is=True)
    assert boxscore.compare(ours, whole, resamples=20).difference == 0
    intervals = [boxscore.interval(result, resamples=20).mAP for result in (ours, whole)]
    assert intervals[0] == intervals[1]
    np.testing.assert_equal(*(boxscore.choose_thresholds(r).to_dict() for r in (ours, whole)))


@pytest.mark.parametrize("rows", [1, 40, 10**6])
def test_the_buffer_size_changes_nothing(monkeypatch, rows):
    monkeypatch.setitem(pending.MOST_ROWS, "box", rows)
    assert_same(*random_case(2, images=30, objects=200, detections=1500))


@pytest.mark.parametrize("protocol", BOX_PROTOCOLS)
@pytest.mark.parametrize("geometry", ["mask", "keypoints"])
def test_masks_and_poses(protocol, geometry):
    truth, results = (mask_case if geometry == "mask" else pose_case)(5, images=6)
    for record in truth["annotations"]:
        record.pop("num_keypoints", None)
    assert assert_same(truth, results, protocol=protocol, geometry=geometry).metrics["mAP"] > 0


def test_masks_as_pixels():
    truth, results = mask_case(3, images=5)
    images = per_image(truth, results)
    for target, prediction in images:
        size = target.pop("height"), target.pop("width")
        target["masks"] = Masks.of(target["masks"]).rasterised(size).decoded().astype(bool)
        inside = Masks.of(prediction["masks"]).decoded()[:, None]
        prediction["masks"] = np.where(inside, 0.51, 0.5).astype(np.float32)  # As Mask R-CNN's.
    evaluator = boxscore.Evaluator(geometry="mask", categories=truth["categories"], as_is=True)
    expected = one_shot(truth, results, geometry="mask", as_is=True)
    assert figures(feed(evaluator, images, 2).compute()) == figures(expected)


def split(ids, **columns):
    return [{key: value[ids == own] for key, value in columns.items()} for own in range(6)]


@pytest.mark.parametrize("protocol", ["dota", "coco"])
@pytest.mark.parametrize("key", ["rotated", "corners"])
def test_oriented(protocol, key):
    rng = np.random.default_rng(0)
    image, label, hard = np.sort(rng.integers(5, size=40)), *rng.integers(2, size=(2, 40))
    true = rng.uniform([0, 0, 20, 20, 0], [200, 200, 90, 90, 3], (40, 5))
    found, scores = true + rng.normal(0, [9, 9, 2, 2, 0.1], (40, 5)), rng.integers(5, size=40)
    if key == "corners":
        true, found = (Quads.of_rotated(one).corners for one in (true, found))
    options = {"protocol": protocol, "geometry": "oriented"}
    rows = {"image_ids": image, "labels": label}
    expected = boxscore.evaluate(
        boxscore.Truth(
            **rows,
            **{key: true},
            difficult=hard,
            images=boxscore.Images.of(range(6)),
        ),
        boxscore.Predictions(**rows, **{key: found}, scores=scores),
        **options,
    )
    targets = split(image, labels=label, difficult=hard, **{key: true})
    predictions = split(image, labels=label, scores=scores, **{key: found})
    evaluator = boxscore.Evaluator(**options)
    for own in 4, 1, 5, 0, 3, 2:
        evaluator.update(targets[own], predictions[own], image_ids=[own])
    assert figures(evaluator.compute()) == figures(expected)
    assert 0 < expected.metrics["mAP"] < 1


def federated_case(seed):
    truth, results = random_case(seed, images=10, classes=6, objects=25, detections=200)
    rng, ids = np.random.default_rng(seed), [entry["id"] for entry in truth["categories"]]
    for image in truth["images"]:
        present = {a["category_id"] for a in truth["annotations"] if a["image_id"] == image["id"]}
        absent = sorted({*ids} - present)
        image["neg_category_ids"] = [own for own in absent if rng.random() < 0.4]
        image["not_exhaustive_category_ids"] = [own for own in present if rng.random() < 0.4]
    for number, entry in enumerate(truth["categories"]):
        entry["frequency"] = "rcf"[number % 3]
    return truth, results


@pytest.mark.parametrize("protocol", ["lvis", "openimages"])
@pytest.mark.parametrize("seed", range(3))
def test_verified_labels(protocol, seed):
    truth, results = federated_case(seed)
    expected = assert_same(truth, results, seed, protocol=protocol)
    for image in truth["images"]:
        del image["neg_category_ids"], image["not_exhaustive_category_ids"]
    unverified = streamed(truth, results, protocol=protocol, as_is=True)
    assert unverified.counts.false_alarms > expected.counts.false_alarms
    assert "no-verified-labels" in [finding.code for finding in unverified.findings]


def test_verified_labels_under_other_rules_are_a_finding():
    result = streamed(*federated_case(0), as_is=True)
    assert "federated-truth" in [finding.code for finding in result.findings]


def test_a_hierarchy(tmp_path):
    animal = {"LabelName": "animal", "Subcategory": [{"LabelName": "cat"}, {"LabelName": "dog"}]}
    path = tmp_path / "hierarchy.json"
    path.write_text(json.dumps({"LabelName": "all", "Subcategory": [animal]}))
    options, box = {"protocol": "openimages", "hierarchy": path}, [0, 0, 9, 9]
    found = {"labels": ["animal", "cat", "dog"], "boxes": [box] * 3}
    targets = [
        {"labels": ["cat"], "boxes": [box], "neg_category_ids": []},
        {"labels": [], "boxes": [], "neg_category_ids": ["animal"]},
        {"labels": [], "boxes": [], "pos_category_ids": ["dog"]},
    ]
    evaluator = boxscore.Evaluator(**options)
    for score, target in enumerate(targets, start=1):
        evaluator.update(target, found | {"scores": [score] * 3})
        result = evaluator.compute()
    # No animal means no cat and no dog. A dog means an animal, and says nothing of cats.
    assert [result.classes[name].false_alarms for name in ("animal", "cat", "dog")] == [2, 1, 2]
    assert result.metrics["mAP"] == pytest.approx((1 / 3 + 1 / 2) / 2)


def test_normalised_boxes():
    truth, results = random_case(4, images=6, coarse=False)
    images = per_image(truth, results)
    for target, _ in images:
        target["boxes"] = np.reshape(target["boxes"], (-1, 4)) / [512, 256, 512, 256]
        target |= {"width": 512, "height": 256}
    evaluator = boxscore.Evaluator(
        truth_boxes="xywh-norm", pred_boxes="xywh", categories=truth["categories"], as_is=True
    )
    expected = one_shot(truth, results, as_is=True)
    assert figures(feed(evaluator, images).compute()) == figures(expected)


@pytest.mark.parametrize(
    ("results", "geometry", "published"),
    [("fakebbox100", "box", 0.5045806987249628), ("fakesegm100", "mask", 0.3195452758576433)],
)
def test_cocos_published_figures(data, results, geometry, published):
    files = "instances_val2014_100.json", f"instances_val2014_{results}_results.json"
    case = (json.loads((data / "coco-val2014-fake100" / name).read_bytes()) for name in files)
    assert streamed(*case, geometry=geometry).metrics["mAP"] == published


def test_real_poses(data):
    folder = data / "coco-val2017-keypoints-openpose"
    files = "val_subset.json", "detections.json"
    case = (json.loads((folder / name).read_bytes()) for name in files)
    assert streamed(*case, geometry="keypoints").metrics["mAP"] == 0.37854904350590446


def test_real_lvis(data):
    truth = json.loads((data / "lvis-val100" / "lvis_val_100.json").read_bytes())
    rng, objects = np.random.default_rng(0), truth["annotations"]
    results = [
        {
            "image_id": record["image_id"],
            "category_id": (other if rng.random() < 0.3 else record)["category_id"],
            "bbox": abs(rng.normal(record["bbox"], 2)).tolist(),
            "score": rng.random(),
        }
        for record, other in zip(objects, rng.permutation(objects), strict=True)
    ]
    assert assert_same(truth, results, protocol="lvis").metrics["mAP_frequent"] > 0
