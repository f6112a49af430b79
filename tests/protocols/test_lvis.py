"""LVIS, against the `lvis` package and by hand."""

import copy
import json
import math

import numpy as np
import pytest
from hypothesis import assume, given, settings
from hypothesis import strategies as st
from pycocotools import mask

import boxscore
from tests.helpers.cases import STRAY, A, B, annotation, cases, dataset, detection

FIGURES = [
    *("mAP", "mAP50", "mAP75", "mAP_small", "mAP_medium", "mAP_large"),
    *("mAP_rare", "mAP_common", "mAP_frequent", "mAR300", "mAR_small", "mAR_medium", "mAR_large"),
]


def reference_figures(truth, results, cap=300, iou_type="bbox"):
    lvis = pytest.importorskip("lvis")
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(np, "float", float, raising=False)  # Release 0.5.3 predates NumPy 1.24.
        patch.setattr(lvis.LVIS, "_load_json", lambda _, given: copy.deepcopy(given))
        known = lvis.LVIS(truth)
        found = lvis.LVISResults(known, copy.deepcopy(results), cap)
        evaluation = lvis.LVISEval(known, found, iou_type)
        evaluation.run()
    return list(evaluation.results.values())


def our_figures(truth, results, **options):
    metrics = boxscore.evaluate(truth, results, protocol="lvis", as_is=True, **options).metrics
    return np.nan_to_num(list(metrics.values()), nan=-1).tolist()


def federated(truth, absent=(), partly=()):
    """Every image has the same lists."""
    for image in truth["images"]:
        image.update(neg_category_ids=list(absent), not_exhaustive_category_ids=list(partly))
    return truth


def generated_detections(truth, seed):
    """Near objects, of verified classes and of any class. Some images go past the cap."""
    rng = np.random.default_rng(seed)
    results = []
    for record in truth["annotations"] * 2:
        box = np.abs(record["bbox"] + rng.normal(0, 0.08, 4) * np.tile(record["bbox"][2:], 2))
        score = round(rng.random(), 2)
        results.append(detection(record["image_id"], box.tolist(), score, record["category_id"]))
    every_class = [category["id"] for category in truth["categories"]]
    for image in truth["images"]:
        verified = image["neg_category_ids"] + image["not_exhaustive_category_ids"]
        labels = verified * 2 + rng.choice(every_class, rng.choice([5, 5, 5, 400])).tolist()
        for label in labels:
            box = rng.uniform(0, 200, 4).tolist()
            results.append(detection(image["id"], box, round(rng.random(), 2), label))
    return [results[row] for row in rng.permutation(len(results))]


def test_real_annotations(data, tmp_path, cli):
    path = data / "lvis-val100" / "lvis_val_100.json"
    truth = json.loads(path.read_text())
    results = generated_detections(truth, seed=0)
    (tmp_path / "found.json").write_text(json.dumps(results))
    status, printed, _ = cli("eval", path, tmp_path / "found.json", "--protocol", "lvis", "--json")
    metrics = json.loads(printed)["metrics"]
    assert (status, list(metrics)) == (0, FIGURES)
    ours = [-1 if value is None else value for value in metrics.values()]
    assert ours == reference_figures(truth, results)


def test_real_annotations_as_masks(data):
    truth = json.loads((data / "lvis-val100" / "lvis_val_100.json").read_text())
    sizes = {image["id"]: (image["height"], image["width"]) for image in truth["images"]}
    rng, results = np.random.default_rng(0), []
    for record in truth["annotations"]:
        polygons = [
            (part + rng.normal(0, 1.5, len(part))).tolist() for part in record["segmentation"]
        ]
        found = mask.merge(mask.frPyObjects(polygons, *sizes[record["image_id"]]))
        keys = {key: record[key] for key in ("image_id", "category_id")}
        results.append({**keys, "segmentation": found, "score": rng.random()})
    expected = reference_figures(truth, results, iou_type="segm")
    assert our_figures(truth, results, geometry="mask") == expected


@pytest.mark.filterwarnings("ignore::DeprecationWarning")
@settings(max_examples=60)
@given(cases, st.integers(0, 2**32), st.sampled_from([300, 3, 20]))
def test_random_cases(case, seed, cap):
    truth, results = case
    assume(results)  # The package cannot load an empty list.
    rng, labels = np.random.default_rng(seed), [entry["id"] for entry in truth["categories"]]
    for image in truth["images"]:
        for key in "neg_category_ids", "not_exhaustive_category_ids":
            image[key] = [label for label in labels if rng.random() < 0.4]
    for category in truth["categories"]:
        category["frequency"] = str(rng.choice(list("rcf")))
    for record in truth["annotations"]:
        record["ignore"] = record.pop("difficult")
    assert our_figures(truth, results, max_detections=cap) == reference_figures(*case, cap)


@pytest.mark.parametrize(
    ("lists", "expected"),
    [({}, 1), ({"absent": [1]}, 0.5), ({"absent": [1], "partly": [1]}, 1), ({"absent": [9]}, 1)],
)
def test_a_top_detection_on_an_image_without_its_class(lists, expected):
    truth = federated(dataset([annotation(1, A)]), **lists)
    result = boxscore.evaluate(truth, [detection(1, A, 0.5), detection(2, B)], protocol="lvis")
    assert result.metrics["mAP"] == pytest.approx(expected)


def test_unscored_detections_use_up_the_cap():
    truth = federated(dataset([annotation(1, A)], categories=(1, 2)))
    for others, expected in (299, 1), (300, 0):
        results = [detection(1, A, 0.5)] + [detection(1, STRAY, 0.9, category=2)] * others
        assert our_figures(truth, results)[0] == pytest.approx(expected)


def test_truth_without_verified_labels_scores_every_class_and_says_so():
    case = dataset([annotation(1, A)]), [detection(1, A, 0.5), detection(2, B)]
    result = boxscore.evaluate(*case, protocol="lvis")
    assert result.metrics["mAP"] == pytest.approx(0.5)
    assert math.isnan(result.metrics["mAP_rare"])
    assert "no-verified-labels" in [finding.code for finding in result.findings]


@pytest.mark.parametrize("options", [{}, {"protocol": "lvis", "class_agnostic": True}])
def test_federated_truth_under_other_rules_says_so(options):
    truth = federated(dataset([annotation(1, A)]), partly=[1])
    result = boxscore.evaluate(truth, [detection(1, A, 0.5), detection(2, B)], **options)
    assert result.metrics["mAP"] == pytest.approx(0.5)
    assert "federated-truth" in [finding.code for finding in result.findings]


@pytest.mark.parametrize("listed", [7, "7", [1.5], [None], [[1]]])
def test_a_broken_list_names_its_image(listed):
    truth = federated(dataset([annotation(1, A)]))
    truth["images"][1]["neg_category_ids"] = listed
    with pytest.raises(boxscore.InputError, match=r"image 2: .*neg_category_ids"):
        boxscore.read_truth(truth)
