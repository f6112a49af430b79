"""Precision, recall and scores must equal pycocotools' to the last bit."""

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

import boxscore
from boxscore.engine import accumulate, rank
from tests.helpers.cases import cases, random_case
from tests.helpers.coco_reference import reference_evaluation


def assert_identical(result, reference):
    table = result.matches
    kept = np.flatnonzero(
        [True] * table.classes if result.scored_classes is None else result.scored_classes
    )
    for m, cap in enumerate(result.rules.caps):
        for a, totals in enumerate(accumulate(table, rank(table, cap), with_scores=True)):
            rows = np.searchsorted(kept, totals.classes)
            ours = {
                "precision": totals.samples,
                "scores": totals.scores,
                "recall": result.totals[a].recall[..., m],
            }
            for name, values in ours.items():
                expected = np.moveaxis(reference.eval[name][..., a, m], -1, 0)
                assert np.array_equal(expected[rows], values), (name, a, m)
                assert (np.delete(expected, rows, axis=0) == -1).all()


@given(cases)
def test_default_settings(case):
    result, reference = (
        boxscore.evaluate(*case, as_is=True),
        reference_evaluation(*case, summarise=True),
    )
    assert_identical(result, reference)
    assert np.nan_to_num(list(result.metrics.values()), nan=-1).tolist() == reference.stats.tolist()


@given(
    cases,
    st.lists(st.sampled_from([0, 0.1, 0.25, 1 / 3, 0.5, 0.6, 0.75, 1]), min_size=1, max_size=4),
    st.lists(st.sampled_from([1, 2, 5, 30, 1000]), min_size=1, max_size=4, unique=True),
    st.lists(st.sampled_from([(0, 256), (256, 1024), (1024, 1024), (500, 1e6)]), max_size=3),
    st.booleans(),
)
def test_custom_settings(case, thresholds, caps, ranges, agnostic):
    result = boxscore.evaluate(
        *case,
        iou=thresholds,
        max_detections=caps,
        size_ranges={f"range{number}": ends for number, ends in enumerate(ranges)},
        class_agnostic=agnostic,
        as_is=True,
    )
    reference = reference_evaluation(
        *case,
        iouThrs=np.array(thresholds, float),
        maxDets=caps,
        areaRng=[[0, 1e10], *map(list, ranges)],
        useCats=int(not agnostic),
    )
    assert_identical(result, reference)


@given(cases, st.data())
def test_subsets(case, data):
    def some(section):
        ids = [entry["id"] for entry in case[0][section]]
        return data.draw(st.lists(st.sampled_from(ids), min_size=1))

    images, classes = some("images"), some("categories")
    result = boxscore.evaluate(*case, image_set=images, classes=classes, as_is=True)
    assert_identical(result, reference_evaluation(*case, imgIds=images, catIds=classes))


@pytest.mark.parametrize("steps", [17, 64, 70])
def test_lanes_that_take_several_words(steps):
    case, thresholds = random_case(steps), np.linspace(0.05, 0.95, steps)
    result = boxscore.evaluate(*case, iou=thresholds, as_is=True)
    assert_identical(result, reference_evaluation(*case, iouThrs=thresholds))


@pytest.mark.parametrize(("coarse", "threshold"), [(True, 0.5), (False, 0.3), (False, 0.0)])
def test_one_crowded_cell_with_more_pairs_than_a_batch(coarse, threshold):
    case = random_case(1, images=1, classes=1, objects=200, detections=400, coarse=coarse)
    result = boxscore.evaluate(*case, iou=threshold, max_detections=[None], as_is=True)
    assert_identical(result, reference_evaluation(*case, iouThrs=[threshold], maxDets=[400]))
