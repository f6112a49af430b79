import json
import math
from dataclasses import replace

import numpy as np
import pytest

import boxscore
from boxscore import InputError
from boxscore.analysis import errors
from tests.helpers.analysed import EVERY_PROTOCOL, mixed_case, outcomes_case, score, without_boxes
from tests.helpers.cases import STRAY, A, B, annotation, base_case, dataset, detection

TIDECV_NAMES = {
    "Cls": "classification",
    "Loc": "localisation",
    "Both": "both",
    "Dupe": "duplicate",
    "Bkg": "background",
    "Miss": "missed",
}
BESIDE_A = [125, 100, 50, 50]  # An IoU of 1/3.


@pytest.fixture(scope="module")
def one_of_each():
    truth = dataset(
        [annotation(i, A) for i in range(1, 5)] + [annotation(1, B, 2)], range(6), (1, 2)
    )
    found = [
        detection(1, A, 0.5),
        detection(1, B, 0.5, 2),
        detection(1, A, 0.4),
        detection(2, A, 0.9, 2),
        detection(3, BESIDE_A, 0.8),
        detection(4, BESIDE_A, 0.7, 2),
        detection(5, STRAY, 0.6),
    ]
    return score(truth, found, protocol="voc12")


def test_each_kind_of_error_and_its_cost(one_of_each):
    """Each class has one hit, after two false alarms. They have four objects, and one."""
    breakdown = errors.error_breakdown(one_of_each)
    first, second = 1 / 4 * 1 / 3, 1 / 3
    corrected = {
        "classification": (1 / 4 + 1 / 4 * 2 / 4, 1 / 2),
        "localisation": (1 / 4 + 1 / 4 * 2 / 3, second),
        "both": (first, 1 / 2),
        "duplicate": (first, second),
        "background": (1 / 4 * 1 / 2, second),
        "missed": (1 / 3 * 1 / 3, second),
    }
    assert breakdown.mAP == pytest.approx((first + second) / 2)
    for name, aps in corrected.items():
        assert breakdown.types[name].count == 1
        assert breakdown.types[name].cost == pytest.approx(np.mean(aps) - breakdown.mAP)
    assert breakdown.false_alarms.cost == pytest.approx((1 / 4 + 1) / 2 - breakdown.mAP)
    assert breakdown.misses.cost == pytest.approx(1 / 3 - breakdown.mAP)
    assert breakdown.costliest()[0][0] == "classification"


def test_a_model_that_predicts_nothing_loses_everything_to_misses():
    missed = errors.error_breakdown(score(base_case()[0], [])).types["missed"]
    assert (missed.count, missed.cost) == (2, 1)


def by_tidecv(truth, found):
    tidecv = pytest.importorskip("tidecv")
    labels, model = tidecv.Data("truth", max_dets=10**6), tidecv.Data("model")
    for category in truth["categories"]:
        labels.add_class(category["id"], category["name"])
    for image in truth["images"]:
        labels.add_image(image["id"], "")
    for record in truth["annotations"]:
        labels.add_ground_truth(record["image_id"], record["category_id"], record["bbox"])
    for record in found:
        model.add_detection(
            record["image_id"], record["category_id"], record["score"], record["bbox"]
        )
    return tidecv.TIDE().evaluate(labels, model)


def assert_agrees_with_tidecv(truth, found):
    """Without the cases where tidecv departs from COCO, which docs/errors.md lists."""
    objects = [record for record in truth["annotations"] if not record["iscrowd"]]
    nearly = score(truth | {"annotations": objects}, found)
    kept = {own.id for own in nearly.classes.values() if own.hits}
    truth = truth | {"annotations": [o for o in objects if o["category_id"] in kept]}
    found = [record for record in found if record["category_id"] in kept]
    theirs = by_tidecv(truth, found)
    exact_grid = boxscore.protocols.Integral("hundredths", tuple(i / 100 for i in range(101)))
    rules = replace(boxscore.PROTOCOLS["coco"], integral=exact_grid, last_object_wins=False)
    ours = errors.error_breakdown(score(truth, found, protocol=rules, max_detections=None))
    assert ours.mAP == pytest.approx(theirs.ap / 100, abs=1e-12)
    counts = theirs.count_errors()
    for kind, cost in theirs.fix_main_errors().items():
        own = ours.types[TIDECV_NAMES[kind.short_name]]
        assert (own.count, own.cost) == (counts[kind], pytest.approx(cost / 100, abs=1e-12))
    special = [cost / 100 for cost in theirs.fix_special_errors().values()]
    assert [ours.false_alarms.cost, ours.misses.cost] == pytest.approx(special, abs=1e-12)


@pytest.mark.parametrize("seed", range(8))
def test_agrees_with_tidecv(seed):
    assert_agrees_with_tidecv(*mixed_case(seed, images=12))


def test_agrees_with_tidecv_on_a_real_model(data):
    names = "instances_coco128.json", "yolov5s_predictions.coco91.json"
    truth, found = (json.loads((data / "coco128-yolov5s" / name).read_text()) for name in names)
    for place, record in enumerate(found):
        record["score"] -= place * 1e-12  # tidecv ranks a false alarm before a hit of equal score.
    assert_agrees_with_tidecv(truth, found)


def assert_accounts_for_everything(result, cutoff):
    counts, tally = (
        result.counts_at(cutoff),
        result.matches.tally(result.rules.main_threshold, cutoff),
    )
    matrix = errors.confusion_matrix(result, score_cutoff=cutoff).matrix
    assert matrix.min() == matrix[-1, -1] == 0
    assert matrix.diagonal()[:-1].tolist() == tally.hits.tolist()
    assert matrix.sum(axis=1)[:-1].tolist() == tally.objects.tolist()
    assert matrix.sum(axis=0)[:-1].tolist() == (tally.hits + tally.false_alarms).tolist()
    assert errors.missed_objects(result, result.rules.main_threshold, cutoff).sum() == counts.misses
    images = errors.image_outcomes(result, score_cutoff=cutoff)
    assert [images[key].sum() for key in ("hits", "false_alarms", "misses")] == list(
        counts.values()
    )[:3]
    breakdown = errors.error_breakdown(result)
    assert breakdown.mAP == pytest.approx(np.nanmean(result.class_ap(0.5)), abs=1e-12)
    assert breakdown.false_alarms.count == result.counts.false_alarms
    assert breakdown.misses.count == result.counts.misses


@pytest.mark.parametrize("rules", EVERY_PROTOCOL, ids=lambda rules: rules.name)
@pytest.mark.parametrize("seed", range(4))
def test_the_analyses_add_up_under_every_protocol(rules, seed):
    truth, found = mixed_case(seed, coarse=seed % 2)
    cap = {"max_detections": 5} if seed > 1 else {}
    result = score(truth, found, protocol=rules, **cap)
    assert_accounts_for_everything(result, 0.4)
    kept = score(truth, [d for d in found if d["score"] >= 0.4], protocol=rules, **cap)
    np.testing.assert_array_equal(
        errors.confusion_matrix(result, score_cutoff=0.4).matrix,
        errors.confusion_matrix(kept, score_cutoff=-math.inf).matrix,
    )


@pytest.mark.parametrize(
    ("folder", "truth", "found", "geometry"),
    [
        (
            "coco-val2014-fake100",
            "instances_val2014_100.json",
            "instances_val2014_fakesegm100_results.json",
            "mask",
        ),
        ("coco-val2017-keypoints-openpose", "val_subset.json", "detections.json", "keypoints"),
    ],
)
def test_the_analyses_add_up_for_other_shapes(data, folder, truth, found, geometry):
    result = score(data / folder / truth, data / folder / found, geometry=geometry)
    assert_accounts_for_everything(result, float(np.median(result.matches.score)))


def test_the_confusion_matrix_of_a_worked_example(one_of_each):
    confusion = errors.confusion_matrix(one_of_each, score_cutoff=0)
    assert confusion.matrix.tolist() == [[1, 1, 2], [0, 1, 0], [3, 1, 0]]
    assert confusion.commonest() == [("class1", "class2", 1)]
    assert {"true": "class1", "predicted": None, "times": 2} in confusion.to_dict()["cells"]


def test_an_object_whose_hit_is_too_faint_can_be_confused():
    truth = dataset([annotation(1, A)], categories=(1, 2))
    result = score(truth, [detection(1, A, 0.2), detection(1, A, 0.9, 2)])
    assert errors.confusion_matrix(result, score_cutoff=0.1).matrix[0].tolist() == [1, 0, 0]
    assert errors.confusion_matrix(result, score_cutoff=0.5).matrix[0].tolist() == [0, 1, 0]


def test_the_cutoff_is_the_results_own_or_else_the_best_f1():
    case = outcomes_case([(0.9, True), (0.7, True), (0.3, False)], unfound=1)
    assert errors.image_outcomes(score(*case)).score_cutoff == 0.7
    outcomes = errors.image_outcomes(score(*case, score_cutoff=0.2))
    assert [own[1:] for own in outcomes.worst()] == [(2, "2", 0, 1, 0), (3, "3", 0, 0, 1)]


def test_suspects_are_ranked_by_score(one_of_each):
    found = errors.label_suspects(one_of_each)
    assert [(own.suspicion, own.image_id, own.labelled) for own in found.suspects] == [
        ("wrong class", 2, "class1"),
        ("misplaced label", 3, "class1"),
        ("missing label", 5, None),
    ]
    assert (found.suspects[1].box, found.suspects[1].labelled_box) == (tuple(BESIDE_A), tuple(A))
    assert errors.label_suspects(one_of_each, top=1).total == 3
    assert errors.label_suspects(score(*base_case())).total == 0


def test_calibration_of_a_worked_example():
    outcomes = [(1.0, True), (0.9, True), (0.8, False), (0.5, True), (0.2, False)]
    measured = errors.calibration(score(*outcomes_case(outcomes)), bins=2)
    assert [own.detections for own in measured.bins] == [1, 4]
    assert pytest.approx([(0.2 + 4 * 0.05) / 5, 0.2]) == [measured.ECE, measured.MCE]
    assert measured.classes == {"class1": pytest.approx(measured.ECE)}
    assert math.isnan(errors.calibration(score(base_case()[0], [])).ECE)
    with pytest.raises(InputError, match="from 0 to 1"):
        errors.calibration(score(*outcomes_case([(87, True)])))


@pytest.mark.parametrize(
    "analysis", [errors.error_breakdown, errors.confusion_matrix, errors.label_suspects]
)
def test_what_needs_boxes_says_so(one_of_each, analysis):
    with pytest.raises(InputError, match="needs the boxes"):
        analysis(without_boxes(one_of_each))
    with pytest.raises(InputError, match=r"what `boxscore\.evaluate` returns"):
        analysis("predictions.json")


def test_the_confusion_json_does_not_depend_on_what_was_read(one_of_each):
    confusion = errors.confusion_matrix(one_of_each)
    before = confusion.to_dict()
    assert confusion.matrix.any() and confusion.to_dict() == before


def test_too_many_classes_for_a_whole_matrix():
    truth = dataset([annotation(1, A)], categories=range(40_000))
    confusion = errors.confusion_matrix(score(truth, [detection(1, A, category=7)]))
    assert "class1 -> class7" in str(confusion)
    with pytest.raises(InputError, match="too large"):
        confusion.matrix.sum()


def test_a_negative_number_to_list_is_refused(one_of_each):
    confusion, outcomes = errors.confusion_matrix(one_of_each), errors.image_outcomes(one_of_each)
    for listing in confusion.commonest, outcomes.worst:
        with pytest.raises(InputError, match="top"):
            listing(-1)
