"""Masks and poses from COCO JSON score exactly as in pycocotools."""

import json

import numpy as np
import pytest

import boxscore
from boxscore.geometry.keypoints import oks
from tests.helpers.coco_reference import reference_evaluation
from tests.helpers.shapes import mask_case, pose_case

pytestmark = pytest.mark.filterwarnings("ignore:__array__ implementation")


def figures(truth, results, **options):
    metrics = boxscore.evaluate(truth, results, as_is=True, **options).metrics
    return np.nan_to_num(list(metrics.values()), nan=-1).tolist()


def assert_same_as_reference(truth, results, folder, iou_type, params=None, **options):
    expected = reference_evaluation(truth, results, iou_type, True, **params or {}).stats.tolist()
    paths = folder / "truth.json", folder / "results.json"
    for path, content, indent in zip(paths, (truth, results), (None, 1), strict=True):
        path.write_text(json.dumps(content, indent=indent, sort_keys=len(results) % 2))
    assert figures(truth, results, **options) == expected
    assert figures(*paths, **options) == expected


@pytest.mark.parametrize("seed", range(25))
def test_random_masks(seed, tmp_path):
    case = mask_case(seed, detections=40 + seed)
    assert_same_as_reference(*case, tmp_path, "segm", geometry="mask")


@pytest.mark.parametrize("seed", range(20))
def test_random_poses(seed, tmp_path):
    case = pose_case(seed, detections=70 + seed, boxes=seed % 3 == 0)
    assert_same_as_reference(*case, tmp_path, "keypoints", geometry="keypoints")


@pytest.mark.parametrize("points", [1, 5, 133])
def test_other_skeletons(points, tmp_path):
    sigmas = np.random.default_rng(points).uniform(0.02, 0.1, points)
    params = {"kpt_oks_sigmas": sigmas}
    case = pose_case(points, points)
    assert_same_as_reference(
        *case, tmp_path, "keypoints", params, geometry="keypoints", sigmas=sigmas
    )


@pytest.mark.parametrize("case", [mask_case, pose_case])
def test_results_without_boxes_are_scored_by_their_derived_boxes(case, tmp_path):
    truth, results = case(0)
    assert_same_as_reference(truth, results, tmp_path, "bbox")
    assert figures(truth, [{**r, "bbox": []} for r in results]) == figures(truth, results)


@pytest.mark.parametrize("points", [3, 17, 300])
def test_each_similarity(points):
    truth, results = pose_case(1, points, images=1, detections=20)
    sigmas = np.random.default_rng(0).uniform(0.02, 0.1, points)
    expected = reference_evaluation(truth, results, "keypoints", kpt_oks_sigmas=sigmas).ious[0, 1]
    results.sort(key=lambda result: -result["score"])
    keypoints, areas, boxes = (
        [each[key] for each in truth["annotations"]] for key in ("keypoints", "area", "bbox")
    )
    found = oks(
        keypoints, [r["keypoints"] for r in results], areas=areas, boxes=boxes, sigmas=sigmas
    )
    # On some processors NumPy has its own exp, which can differ from C's in the last bit.
    np.testing.assert_allclose(found.T, expected, rtol=1e-15, atol=1e-300)


def test_cocos_published_mask_figures(data):
    folder = data / "coco-val2014-fake100"
    results = folder / "instances_val2014_fakesegm100_results.json"
    found = figures(folder / "instances_val2014_100.json", results, geometry="mask")
    expected = json.loads((folder / "expected.json").read_text())["segm"]["stats"]
    assert found == list(expected.values())
    assert found[0] == 0.3195452758576433
    published = [0.320, 0.562, 0.299, 0.387, 0.310, 0.327, 0.268, 0.415, 0.417, 0.469, 0.377, 0.381]
    assert np.round(found, 3).tolist() == published


def test_mask_rcnn_on_a_roboflow_export(data):
    folder = data / "roboflow-maskrcnn-tumor" / "valid"
    paths = folder / "_annotations.coco.json", folder / "results.json"
    found = figures(*paths, geometry="mask")
    assert found[0] == 0.474520985309386
    # pycocotools never matches an annotation whose id is 0, and sizes a mask by its "bbox".
    truth, results = (json.loads(path.read_text()) for path in paths)
    for record in truth["annotations"]:
        record["id"] += 1
    for record in results:
        del record["bbox"]
    assert found == reference_evaluation(truth, results, "segm", True).stats.tolist()


def test_openpose_on_coco(data, cli):
    folder = data / "coco-val2017-keypoints-openpose"
    paths = folder / "val_subset.json", folder / "detections.json"
    status, output, _ = cli("eval", *paths, "--geometry", "keypoints", "--json")
    metrics = json.loads(output)["metrics"]
    expected = json.loads((folder / "expected.json").read_text())["keypoints"]["stats"]
    assert (status, metrics["mAP"]) == (0, 0.37854904350590446)
    assert list(metrics.values()) == list(expected.values())
