"""Masks and poses as users bring them: what is accepted, and what is refused."""

import copy
import json
import math
from functools import partial

import numpy as np
import pytest

import boxscore
from boxscore import Images, InputError, Predictions, Truth
from boxscore.formats.coco.document import scan_document
from boxscore.formats.coco.shape_fields import ListField, MaskField
from boxscore.formats.common.source import open_source
from boxscore.tables import Masks
from tests.helpers.cases import A, B, annotation, base_case, dataset
from tests.helpers.shapes import as_text, mask_case, pose_case, reference_rle

pytestmark = pytest.mark.filterwarnings("ignore:__array__ implementation")

SIZE = [480, 640]
ONE_ROW = {"image_ids": [1], "labels": [1]}


def outline(box):
    x, y, width, height = box
    return [[x, y, x + width, y, x + width, y + height, x, y + height]]


def masked(records, size=None):
    """With a size, as RLEs. Otherwise as polygons."""
    polygons = [outline(record["bbox"]) for record in records]
    shapes = [as_text(reference_rle(each, *size)) for each in polygons] if size else polygons
    return [record | {"segmentation": shape} for record, shape in zip(records, shapes, strict=True)]


@pytest.fixture
def case():
    truth, results = base_case()
    return truth | {"annotations": masked(truth["annotations"])}, masked(results, SIZE)


@pytest.fixture(params=["objects", "files"])
def score(request, tmp_path):
    def run(truth, results, geometry="mask", **options):
        given = [truth, results]
        if request.param == "files":
            given = [tmp_path / "truth.json", tmp_path / "results.json"]
            for path, content in zip(given, (truth, results), strict=True):
                path.write_text(json.dumps(content))
        return boxscore.evaluate(*given, geometry=geometry, **options).metrics

    return run


def test_a_detection_is_sized_by_its_mask_and_not_by_its_box(case, score):
    truth, results = case
    (stray,) = masked([annotation(2, [500, 400, 40, 40], score=0.85)], SIZE)
    metrics = score(truth, [*results, stray | {"bbox": [400, 300, 150, 150]}])
    assert metrics["mAP_medium"] == pytest.approx((51 + 50 * 2 / 3) / 101)


def test_stored_boxes_rule_no_mask_out(case, score):
    truth, results = case
    assert score(truth, [result | {"bbox": [0, 0, 1, 1]} for result in results])["mAP"] == 1


def test_an_object_without_a_stored_area_is_sized_by_its_mask(case, score):
    truth, results = case
    for record in truth["annotations"]:
        del record["area"]
        record["bbox"] = [0, 0, 400, 400]
    metrics = score(truth, results)
    assert metrics["mAP_medium"] == 1
    assert math.isnan(metrics["mAP_large"])


def test_polygon_results_no_results_and_an_empty_mask(case, score):
    truth, results = case
    assert score(truth, masked(results))["mAP"] == 1
    assert score(truth, [])["mAP"] == 0
    assert score(truth, [*results, results[0] | {"segmentation": [], "score": 0.1}])["mAP"] == 1


def test_an_image_without_a_size_takes_that_of_its_masks(case, score):
    truth, results = case
    truth["images"] = [{"id": 1}, {"id": 2}]
    assert score(truth, results)["mAP"] == 1
    with pytest.raises(InputError, match=r"annotation 2: polygons need the size of image '2'"):
        score(truth, results[:1])


def test_unusual_but_valid_rles(case, score):
    truth, results = case
    results[0]["segmentation"]["note"] = {"counts": "x"}
    results[1]["segmentation"]["size"] = [480.0, 640.0]
    results[1]["score"] = "0.8"  # This sends its whole block down the careful path.
    assert score(truth, results)["mAP"] == 1


def test_pixels_saved_as_nested_lists_are_not_taken_for_polygons(score):
    record = annotation(1, [0, 0, 4, 4], segmentation=np.eye(4, dtype=int).tolist(), score=1)
    truth = dataset([record]) | {"images": [{"id": 1, "width": 4, "height": 4}]}
    assert score(truth, [record])["mAP"] == pytest.approx(1)


def test_bytes_counts_are_read_and_the_callers_data_is_unchanged(case):
    truth, results = case
    for result in results:
        result["segmentation"] = reference_rle(outline(result["bbox"]), *SIZE)
    before = copy.deepcopy(case)
    assert boxscore.evaluate(truth, results, geometry="mask").metrics["mAP"] == 1
    assert (truth, results) == before


@pytest.mark.parametrize(
    ("segmentation", "message"),
    [
        (as_text(reference_rle(outline(B), 512, 640)), "512x640, but .* are 480x640"),
        (as_text(reference_rle(outline(B), 640, 480)), "640x480, but .* are 480x640"),
        ({"size": SIZE, "counts": ""}, "broken"),
        ({"size": SIZE, "counts": "0O"}, "broken"),
        ({"size": SIZE, "counts": "o" * 100}, "broken"),
        ({"size": SIZE, "counts": 'P"é\n'}, "broken"),
        ({"size": SIZE, "counts": [5, 5]}, "add up"),
        ({"size": SIZE, "counts": [480 * 640 + 1, -1]}, "add up"),
        ({"size": SIZE, "counts": [480 * 640 - 0.5, 0.5]}, "whole runs"),
        ({"size": SIZE, "counts": [10**400]}, "must be"),
        ({"size": [10**9, 10**9], "counts": [10**18]}, "up to 262,144"),
        ({"size": [-1, -1], "counts": [1]}, "whole numbers"),
        ({"size": [480], "counts": "0"}, "must be a list of polygons"),
        ({"counts": "0"}, "must be a list of polygons"),
        (None, "must be a list of polygons"),
        ("mask.png", "must be a list of polygons"),
        ([["a", "b"]], "must be a list of polygons"),
        ([0, 0, 9, 0, 9, 9], "pairs"),
        ([[0, 0, 9, 0, 9]], "pairs"),
        ([[0, 0, 9, 0, math.nan, 9]], "finite"),
        ([[0, 0, 9, 0, math.inf, 9]], "within 1,000,000"),
        ([[0, 0, 9, 0, 9, -1e12]], "within 1,000,000"),
    ],
)
def test_a_bad_mask_is_refused_with_its_place(case, score, segmentation, message):
    truth, results = case
    results[1]["segmentation"] = segmentation
    with pytest.raises(InputError, match=f"record 2: .*{message}"):
        score(truth, results)


def test_absurd_images_and_outlines_are_refused(case, score):
    truth, _ = case
    truth["images"][1].update(width=10**10, height=10**10)
    with pytest.raises(InputError, match=r"annotation 2: .* at most 262,144"):
        score(truth, [])
    zigzag = [[value for y in range(200) for value in (y % 2 * 2e5, y)]]
    with pytest.raises(InputError, match="cross pixel columns"):
        Masks.of([zigzag]).rasterised((200, 200_000))


def test_boxes_alone_are_not_scored_as_shapes(case, score):
    truth, results = case
    with pytest.raises(InputError, match=r'record 1: "segmentation" is missing.*--geometry box'):
        score(truth, base_case()[1])
    with pytest.raises(InputError, match='record 1: "segmentation" is empty'):
        score(truth, [result | {"segmentation": []} for result in results])
    with pytest.raises(InputError, match='annotation 1: "keypoints" is missing'):
        score(truth, results, "keypoints")
    with pytest.raises(InputError, match=r'holds only boxes.*geometry="mask"'):
        boxscore.evaluate(boxscore.read_truth(truth), results, geometry="mask")
    truth["annotations"][1]["segmentation"] = []
    with pytest.raises(InputError, match='annotation 2: "segmentation" is empty'):
        score(truth, results)


def test_scoring_shapes_as_boxes_is_pointed_out():
    truth, results = pose_case(0)
    for geometry, expected in ("box", 1), ("keypoints", 0):
        findings = boxscore.evaluate(truth, results, geometry=geometry).findings
        assert sum("--geometry keypoints" in finding.message for finding in findings) == expected


def test_probabilities_are_not_taken_for_a_mask():
    with pytest.raises(InputError, match="threshold"):
        Predictions(**ONE_ROW, scores=[1], masks=np.full((1, 1, 4, 4), 0.3))


def test_normalised_shapes_are_scaled_by_the_image_and_need_its_size():
    images, corners = Images.of([1], sizes=np.array([[640.0, 480]])), np.reshape(outline(A), (4, 2))
    fractions = corners / [640, 480]
    for geometry, options, in_pixels, normalised in (
        ("mask", {}, {"masks": [[corners]]}, {"masks": [[fractions]]}),
        ("keypoints", {"sigmas": [0.1] * 4}, {"keypoints": [corners]}, {"keypoints": [fractions]}),
    ):
        evaluate = partial(boxscore.evaluate, geometry=geometry, **options)
        found = Predictions(**ONE_ROW, scores=[1], **normalised, layout="xyxy-norm")
        metrics = evaluate(Truth(**ONE_ROW, **in_pixels, images=images), found).metrics
        assert metrics["mAP_medium"] == pytest.approx(1)
        with pytest.raises(InputError, match="--images"):
            evaluate(Truth(**ONE_ROW, **normalised, layout="xyxy-norm"), found)


def test_polygons_that_are_scored_again_are_drawn_at_the_size_of_that_time():
    """The detection is the half of the object that lies inside the narrow image."""
    polygons = Masks.of([outline([0, 0, 20, 10])])
    found = Predictions(**ONE_ROW, scores=[1], masks=[outline([0, 0, 10, 10])])
    for width, expected in (10, 1), (20, 0), (20, 0), (10, 1):
        images = Images.of([1], sizes=np.array([[width, 10.0]]))
        truth = Truth(**ONE_ROW, masks=polygons, images=images)
        result = boxscore.evaluate(truth, found, geometry="mask", iou=0.75, as_is=True)
        assert result.metrics["mAP"] == pytest.approx(expected)


def test_another_skeleton_needs_its_sigmas(score):
    truth, results = pose_case(0, points=5)
    with pytest.raises(InputError, match=r"5 keypoints per pose.*COCO's 17.*--sigmas"):
        score(truth, results, "keypoints")
    with pytest.raises(InputError, match=r"5 keypoints per pose.*number 4"):
        score(truth, results, "keypoints", sigmas=[0.1] * 4)
    with pytest.raises(InputError, match="one skeleton"):
        score(truth, pose_case(0)[1], "keypoints")


@pytest.mark.parametrize("keypoints", [[1, 2, 1], [], None, "x", [math.nan] * 51, [None] * 51])
def test_a_bad_pose_is_refused_with_its_place(score, keypoints):
    truth, results = pose_case(0)
    results[2]["keypoints"] = keypoints
    with pytest.raises(InputError, match=r"record 3: .*keypoints"):
        score(truth, results, "keypoints")


def test_poses_may_be_nested_and_need_no_count_or_results(score):
    truth, results = pose_case(0)
    for record in truth["annotations"]:
        record["num_keypoints"] = int(np.count_nonzero(record["keypoints"][2::3]))
    expected = score(truth, results, "keypoints")
    for record in truth["annotations"] + results:
        record.pop("num_keypoints", None)
        record["keypoints"] = np.reshape(record["keypoints"], (-1, 3)).tolist()
    np.testing.assert_equal(dict(score(truth, results, "keypoints")), dict(expected))
    assert score(truth, [], "keypoints")["mAP"] == 0


@pytest.mark.parametrize("block_size", [64, 1000, 20_000])
def test_shapes_do_not_depend_on_where_blocks_are_cut(block_size, tmp_path):
    records = mask_case(0, objects=60)[0]["annotations"]
    text = json.dumps(records)
    assert "\\\\" in text
    (tmp_path / "masks.json").write_text(text.replace("\\\\", "\\u005c", 1))
    with open_source(tmp_path / "masks.json") as source:
        origin, columns, _ = scan_document(
            source, lambda: [MaskField(), ListField("bbox")], block_size
        )
    expected = Masks.of([record["segmentation"] for record in records])
    assert columns["segmentation"](origin).segmentations() == expected.segmentations()
    assert columns["bbox"].rows(origin, "bbox").tolist() == [record["bbox"] for record in records]


@pytest.mark.parametrize(
    ("ids", "repeats"),
    [
        ([0, 1, 10], 0),
        ([7, 7, 7], 2),
        ([None, None, 1], 0),
        (["a long name 1", "a long name 2"] * 2, 2),
    ],
)
def test_repeated_annotation_ids_are_counted(ids, repeats, tmp_path):
    truth = dataset([annotation(1, A, id=each) for each in ids])
    (tmp_path / "truth.json").write_text(json.dumps(truth))
    for given in truth, tmp_path / "truth.json":
        assert boxscore.read_truth(given).repeated_ids == repeats
