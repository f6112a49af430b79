import json
import math

import numpy as np
import pytest

from boxscore import InputError
from boxscore.analysis.cutoffs import choose_thresholds, froc, froc_curve
from tests.helpers.analysed import EVERY_PROTOCOL, mixed_case, outcomes_case, score
from tests.helpers.cases import A, dataset, detection

LADDER = [(0.9, True), (0.8, False), (0.7, True), (0.6, True), (0.5, False), (0.4, False)]
LADDER += [(0.3, False), (0.2, True)]


@pytest.mark.parametrize(
    ("goal", "threshold", "met"),
    [
        ({}, 0.6, True),
        ({"beta": 3}, 0.2, True),
        ({"beta": 0.1}, 0.9, True),
        ({"precision": 0.75}, 0.6, True),
        ({"precision": 0.76}, 0.9, True),
        ({"recall": 0.4}, 0.7, True),
        ({"recall": 0.9}, 0.2, False),
        ({"false_alarms_per_image": 0}, 0.9, True),
        ({"false_alarms_per_image": 0.4}, 0.6, True),
    ],
)
@pytest.mark.parametrize("per_class", [True, False])
def test_a_worked_example(goal, threshold, met, per_class):
    chosen = choose_thresholds(score(*outcomes_case(LADDER, 1)), per_class=per_class, **goal)
    assert (chosen.classes["class1"].threshold, chosen.overall.met) == (threshold, met)
    assert chosen.to_dict()["thresholds"] == {"class1": threshold if met else None}
    assert ("cannot be met" in str(chosen)) != met


def test_tied_scores_cannot_be_split():
    result = score(*outcomes_case([(0.9, True), (0.9, False)]))
    choice = choose_thresholds(result, precision=0.6).classes["class1"]
    assert not choice.met and choice.achieved.precision == 0.5


@pytest.mark.parametrize("rules", EVERY_PROTOCOL, ids=lambda rules: rules.name)
def test_choices_are_the_best_and_hold_when_applied(rules):
    truth, found = mixed_case(1, coarse=True)
    result = score(truth, found, protocol=rules)
    scores = {record["score"] for record in found}
    chosen = choose_thresholds(result)
    for name, choice in chosen.classes.items():
        assert max(result.counts_at(own, of=name).F1 for own in scores) == choice.achieved.F1
    overall = choose_thresholds(result, per_class=False).overall
    assert max(result.counts_at(own).F1 for own in scores) == overall.achieved.F1
    kept = [d for d in found if d["score"] >= chosen.thresholds[f"class{d['category_id']}"]]
    again, promised = score(truth, kept, protocol=rules).counts, chosen.overall.achieved
    assert (again.hits, again.false_alarms) == (promised.hits, promised.false_alarms)


@pytest.mark.parametrize("goal", [{}, {"precision": 0.4}, {"false_alarms_per_image": 1}], ids=str)
def test_cross_validation_equals_leaving_each_group_out(goal):
    truth, found = mixed_case(2, images=12)
    ids = [image["id"] for image in truth["images"]]
    groups = {image: place % 3 for place, image in enumerate(ids)}
    counts = np.zeros(2)
    for group in range(3):
        rest, held = ([i for i in ids if (groups[i] == group) == side] for side in (False, True))
        cutoff = choose_thresholds(score(truth, found, image_set=rest), per_class=False, **goal)
        own = score(truth, found, image_set=held).counts_at(cutoff.overall.threshold)
        counts += own.hits, own.false_alarms
    chosen = choose_thresholds(score(truth, found), per_class=False, group_by=groups, **goal)
    assert chosen.folds == 3
    assert [chosen.overall.expected.hits, chosen.overall.expected.false_alarms] == counts.tolist()


def test_nothing_to_choose_from():
    chosen = choose_thresholds(score(dataset([], images=[1]), [detection(1, A)]))
    assert math.isnan(chosen.thresholds["class1"]) and not chosen.overall.met
    assert chosen.overall.expected is None


def test_the_file_has_a_version_and_exact_scores(tmp_path):
    exact = float(np.float32(0.7))
    chosen = choose_thresholds(score(*outcomes_case([(exact, True), (0.1, False)])))
    chosen.save(tmp_path / "thresholds.json")
    stored = json.loads((tmp_path / "thresholds.json").read_text())
    assert (stored["format"], stored["format_version"]) == ("boxscore-thresholds", 1)
    assert stored["thresholds"] == {"class1": exact}
    assert "0.6999 " in str(chosen)  # Typing in 0.7 would lose the hit.


@pytest.mark.parametrize(
    "asked", [{"precision": 90}, {"precision": 0.9, "recall": 0.5}, {"folds": 1}, {"iou": 0.33}]
)
def test_bad_requests_are_refused(asked):
    with pytest.raises(InputError):
        choose_thresholds(score(*outcomes_case(LADDER)), **asked)


def test_froc_on_a_worked_example():
    """Nine images and five objects. The hits come after 0, 1, 1 and 4 false alarms."""
    result = score(*outcomes_case(LADDER, 1))
    curve, scores = froc_curve(result, "class1"), froc(result).overall
    assert (9 * curve.false_alarms_per_image).tolist() == [0, 1, 1, 4]
    assert scores.recall == (0.6, 0.6, 0.8, 0.8, 0.8, 0.8, 0.8)
    assert scores.mean_recall == pytest.approx(5.2 / 7)
    assert scores.log_average_miss_rate == pytest.approx((0.8**5 * 0.4**2 * 0.2**2) ** (1 / 9))
    assert froc(result).classes == {"class1": scores}


def test_froc_of_a_model_that_finds_nothing():
    scores = froc(score(*outcomes_case([(0.5, False)], 1))).overall
    assert (scores.mean_recall, scores.log_average_miss_rate) == (0, 1)


@pytest.mark.parametrize(
    "goal", [{}, {"precision": 0.7}, {"recall": 0.3}, {"false_alarms_per_image": 0.1}], ids=str
)
@pytest.mark.parametrize("images", [10, 400])  # Short and long runs of scores are sorted apart.
def test_each_class_is_treated_as_if_alone(goal, images):
    truth, found = mixed_case(3, images, coarse=True)
    result = score(truth, found)
    chosen, scores = choose_thresholds(result, **goal).to_dict(), froc(result)
    for name in result.classes:
        alone = score(truth, found, classes=[name])
        pooled = choose_thresholds(alone, per_class=False, **goal).to_dict()
        assert chosen["classes"][name] == pooled["overall"]
        assert scores.classes[name] == froc(alone).overall
