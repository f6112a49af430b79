import pytest
from hypothesis import given
from hypothesis import strategies as st

import boxscore
from tests.helpers.cases import annotation, cases, dataset, detection
from tests.helpers.voc_reference import voc_ap

VOC = ["voc07", "voc12", "voc07-py", "voc12-py"]


def mean_ap(objects, detections, protocol):
    result = boxscore.evaluate(dataset(objects), detections, protocol=protocol, as_is=True)
    return result.metrics["mAP"]


@given(cases, st.sampled_from(VOC), st.sampled_from([0.5, 0.25, 0.7]))
def test_equal_to_the_literal_reference(case, protocol, threshold):
    result = boxscore.evaluate(*case, protocol=protocol, iou=threshold, as_is=True)
    ours = [scores.AP for scores in result.classes.values()]
    expected = [voc_ap(*case, scores.id, protocol, threshold) for scores in result.classes.values()]
    rounding = 1e-15 if protocol == "voc07" else 0  # It divides by 11 once, not at each point.
    assert ours == pytest.approx(expected, rel=0, abs=rounding, nan_ok=True)


def test_an_iou_of_exactly_one_half_passes_only_in_the_devkit():
    # 10 by 5 pixels of 10 by 10, counting both ends.
    case = [annotation(1, [0, 0, 9, 9])], [detection(1, [0, 0, 9, 4])]
    assert (mean_ap(*case, "voc12"), mean_ap(*case, "voc12-py")) == (1, 0)


def test_six_of_ten_reaches_the_devkits_seventh_point_but_not_numpys():
    objects = [annotation(1, [30 * i, 0, 20, 20]) for i in range(10)]
    found = [detection(1, record["bbox"]) for record in objects[:6]]
    assert mean_ap(objects, found, "voc07") == pytest.approx(7 / 11)
    assert mean_ap(objects, found, "voc07-py") == pytest.approx(6 / 11)


def test_no_second_choice():
    objects = [annotation(1, [0, 0, 100, 100]), annotation(1, [20, 0, 100, 100])]
    found = [detection(1, [0, 0, 100, 100], 0.9), detection(1, [5, 0, 100, 100], 0.8)]
    assert mean_ap(objects, found, "voc12") == 0.5
    assert boxscore.evaluate(dataset(objects), found).metrics["mAP50"] == 1


def test_a_difficult_object_excuses_any_number_of_detections():
    objects = [annotation(1, [0, 0, 50, 50], difficult=1), annotation(1, [100, 0, 50, 50])]
    found = [detection(1, [0, 0, 50, 50], 0.9)] * 3 + [detection(1, [100, 0, 50, 50], 0.1)]
    assert mean_ap(objects, found, "voc12") == 1
