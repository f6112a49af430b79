"""Inputs on which other evaluators have been reported to fail, or to mislead in silence."""

import math

import numpy as np
import pytest

from boxscore import InputError, Predictions, evaluate
from tests.helpers.cases import STRAY, A, B, annotation, base_case, dataset, detection


def changed(records, **fields):
    return [{**record, **fields} for record in records]


def without(records, key):
    return [{name: value for name, value in record.items() if name != key} for record in records]


def assert_scores(result, mean_ap, *codes):
    assert result.metrics["mAP"] == pytest.approx(mean_ap, abs=5e-4)
    assert [finding.code for finding in result.findings] == list(codes)


def refusal_of(truth, found, problem, **options):
    with pytest.raises(InputError, match=problem) as refusal:
        evaluate(truth, found, **options)
    return refusal.value.fix


def packed_image():
    boxes = [[40 * (k % 15), 40 * (k // 15), 30, 30] for k in range(150)]
    found = [detection(1, box, 1 - k / 1000) for k, box in enumerate(boxes)]
    return dataset([annotation(1, box) for box in boxes], images=[1]), found


@pytest.fixture
def truth():
    return base_case()[0]


@pytest.fixture
def found():
    return base_case()[1]


def test_an_annotation_id_of_0(truth, found):
    truth["annotations"][0]["id"] = 0
    assert_scores(evaluate(truth, found), 1)


def test_repeated_annotation_ids(truth, found):
    truth["annotations"] = changed(truth["annotations"], id=1)
    assert_scores(evaluate(truth, found), 1, "repeated-ids")


@pytest.mark.parametrize("caps", [[1, 10, 300], [300]])
def test_a_cap_other_than_100(truth, found, caps):
    result = evaluate(truth, found, max_detections=caps)
    assert_scores(result, 1)
    assert result.metrics["mAR300"] == 1


def test_the_headline_and_the_classes_use_one_cap():
    result = evaluate(*packed_image(), max_detections=[100, 300, 1000])
    assert_scores(result, 1)
    assert (result.classes["class1"].AP, result.metrics["mAR100"]) == pytest.approx((1, 2 / 3))
    assert "at most 1,000" in str(result)


def test_truth_against_itself_under_the_cap():
    result = evaluate(*packed_image())
    assert_scores(result, 0.663, "detection-cap")
    for part in "cut 50 detections", "cannot pass 0.667", "and 1.000", "--max-detections none":
        assert part in result.findings[0].message
    assert_scores(evaluate(*packed_image(), max_detections=None), 1)


def test_no_detections(truth):
    assert_scores(evaluate(truth, []), 0, "no-detections")


@pytest.mark.parametrize("key", ["area", "iscrowd", "id"])
def test_missing_fields_and_no_info(truth, found, key):
    result = evaluate({**truth, "annotations": without(truth["annotations"], key)}, found)
    assert "info" not in truth
    assert_scores(result, 1)
    assert result.metrics["mAP_medium"] == pytest.approx(1)


def test_a_stored_area_of_0(truth, found):
    result = evaluate({**truth, "annotations": changed(truth["annotations"], area=0)}, found)
    assert_scores(result, 1, "stored-areas")


def test_string_image_ids():
    truth = dataset([annotation("im1", A), annotation("im2", B)], images=["im1", "im2"])
    assert_scores(evaluate(truth, [detection("im1", A), detection("im2", B)]), 1)


def test_ids_that_became_strings_on_one_side(truth):
    assert_scores(evaluate(truth, [detection("1", A), detection("2", B)]), 1)
    refusal_of(truth, [detection("one", A)], "image 'one' is not in truth.*ids like 1, 2")


def test_a_detection_on_an_unknown_image(truth, found):
    refusal_of(truth, [*found, detection(3, A)], "record 3: image 3 is not in truth")


@pytest.mark.parametrize("declared", [(1, 2), (0, 1, 2)])
def test_category_ids_lowered_by_1(declared):
    truth = dataset([annotation(1, A, 1), annotation(2, B, 2)], categories=declared)
    found = [detection(1, A, 0.9, 0), detection(2, B, 0.8, 1)]
    assert refusal_of(truth, found, "0.000 as given, and 1.000") == ["--class-map", "+1"]
    assert_scores(evaluate(truth, found, class_map="+1"), 1)


def test_an_object_of_an_undeclared_category(found):
    truth = dataset([annotation(1, A), annotation(2, B), annotation(2, STRAY, 2)])
    refusal_of(truth, found, "class 2 is not among the declared classes")


def test_corners_read_as_sizes(truth):
    found = [detection(1, [100, 100, 150, 150]), detection(2, [300, 200, 360, 260])]
    assert refusal_of(truth, found, "0.000 as given, and 1.000") == ["--pred-boxes", "xyxy"]
    assert_scores(evaluate(truth, found, pred_boxes="xyxy"), 1)
    assert_scores(evaluate(truth, found, as_is=True), 0)


def test_normalised_detections_against_pixels(truth, found):
    found = [{**each, "bbox": np.divide(each["bbox"], [640, 480] * 2).tolist()} for each in found]
    assert refusal_of(truth, found, "fractions") == ["--pred-boxes", "xywh-norm"]


def test_the_extra_pixel_on_normalised_boxes():
    truth, found = dataset([annotation(1, [0, 0, 0.1, 0.1])]), [detection(1, [0.2, 0.2, 0.1, 0.1])]
    fix = refusal_of(truth, found, "voc12 adds one pixel", protocol="voc12")
    assert fix == ["--truth-boxes", "xywh-norm", "--pred-boxes", "xywh-norm"]
    layouts = {"truth_boxes": "xywh-norm", "pred_boxes": "xywh-norm"}
    assert_scores(evaluate(truth, found, protocol="voc12", **layouts), 0)


def test_negative_sizes(truth, found):
    refusal_of(truth, [*found, detection(2, [500, 400, 40, -40], 1)], "record 3: .*negative")
    swapped = dataset([annotation(1, A), annotation(2, [360, 260, -60, -60])])
    refusal_of(swapped, found, "2: .*negative")


def test_float16_boxes(truth):
    boxes, scores = np.float16([A, B, [0, 0, 300, 300]]), np.float16([0.9, 0.8, 1])
    found = Predictions(
        image_ids=[1, 2, 2], labels=[1] * 3, scores=scores, boxes=boxes, layout="xywh"
    )
    assert_scores(evaluate(truth, found), 2 / 3)


def test_one_images_detections_given_twice(truth, found):
    assert_scores(evaluate(truth, [found[0], *found]), 0.835, "duplicate-detections")


@pytest.mark.parametrize(("boxes", "mean_ap"), [((A, STRAY), 1), ((STRAY, A), 0.5)])
def test_tied_scores(boxes, mean_ap):
    result = evaluate(dataset([annotation(1, A)]), [detection(1, box, 1) for box in boxes])
    assert_scores(result, mean_ap, "score-ties")
    assert "from 0.500 with false alarms first to 1.000" in result.findings[0].message


def test_no_scores(truth, found):
    refusal_of(truth, without(found, "score"), "record 1.*score")


def test_numbers_that_are_not_finite(truth, found):
    refusal_of(truth, changed(found, bbox=[math.nan] * 4), "record 1.*(bbox|boxes)")
    refusal_of(truth, [*found, detection(1, STRAY, math.nan)], "record 3.*score")


def test_the_ignore_flag(truth, found):
    truth["annotations"][1]["ignore"] = 1
    assert_scores(evaluate(truth, found[:1]), 0.505, "images-without-predictions", "unused-ignore")
    assert_scores(evaluate(truth, found[:1], protocol="voc12"), 1)


def test_a_false_alarm_in_a_class_without_objects(found):
    truth = dataset([annotation(1, A), annotation(2, B)], categories=(1, 2))
    result = evaluate(truth, [*found, detection(1, STRAY, 0.1, 2)])
    assert_scores(result, 1, "classes-without-objects")
    assert "1 detection in 1 class with no objects ('class2')" in result.findings[0].message
    assert result.classes["class2"].false_alarms == 1


def test_an_undefined_figure_is_never_minus_1(truth, found):
    result = evaluate(truth, found)
    assert math.isnan(result.metrics["mAP_small"])
    assert result.to_dict()["metrics"]["mAP_large"] is None
    assert "n/a: no objects of that kind" in str(result)


def test_false_alarms_after_full_recall_show_in_the_counts():
    result = evaluate(dataset([annotation(1, A)]), [detection(1, A), detection(1, STRAY, 0.5)])
    assert_scores(result, 1)
    assert (result.counts.false_alarms, result.counts_at(0.6).false_alarms) == (1, 0)


def test_coco_and_voc_differ_at_one_threshold_and_say_which_they_are():
    truth = dataset([annotation(1, [0, 0, 100, 100]), annotation(1, [30, 0, 100, 100])])
    found = [detection(1, [0, 0, 100, 100]), detection(1, [10, 0, 100, 100], 0.8)]
    for protocol, mean_ap in ("coco", 1), ("voc12", 0.5):
        result = evaluate(truth, found, protocol=protocol, iou=0.5)
        assert_scores(result, mean_ap)
        assert result.to_dict()["protocol"] == protocol


@pytest.mark.parametrize(("protocol", "points"), [("voc07", 7), ("voc07-py", 6)])
def test_a_recall_that_lands_on_the_eleven_point_grid(protocol, points):
    truth, found = packed_image()
    del truth["annotations"][10:]
    assert_scores(evaluate(truth, found[:6], protocol=protocol), points / 11)


def test_thresholds_of_ones_own(truth, found):
    assert evaluate(truth, found, iou=np.arange(0.5, 0.96, 0.05)).metrics["mAP75"] > 0.999
    assert_scores(evaluate(truth, found, iou=[0.3]), 1)


def test_a_subset_of_images_with_size_ranges_of_ones_own(truth, found):
    result = evaluate(truth, found[:1], image_set=[1], size_ranges={"little": (0, 3000)})
    assert_scores(result, 1)
    assert result.metrics["mAP_little"] == pytest.approx(1)


def test_the_table_shows_each_class():
    truth = dataset([annotation(1, A, 1), annotation(2, B, 2)], categories=(1, 2))
    rows = [line.split() for line in str(evaluate(truth, [detection(1, A)])).splitlines()]
    assert [row[3] for row in rows if row and row[0] in ("class1", "class2")] == ["1.000", "0.000"]
