"""Properties that hold under every protocol."""

import copy
import math
import multiprocessing
import sys

import numpy as np
import pytest

import boxscore
from benchmarks.workloads.boxes import SHAPES, write_workload
from boxscore.engine import MatchTable
from boxscore.results import score_table
from tests.helpers.cases import random_case

every_protocol = pytest.mark.parametrize("protocol", boxscore.PROTOCOLS)


def verified(truth):
    """Declare every class checked in every image, as the federated protocols need."""
    classes = [category["id"] for category in truth["categories"]]
    for image in truth["images"]:
        present = {a["category_id"] for a in truth["annotations"] if a["image_id"] == image["id"]}
        image["neg_category_ids"] = [own for own in classes if own not in present]
        image["not_exhaustive_category_ids"] = []
    return truth


def score(truth, results, protocol):
    return boxscore.evaluate(
        verified(truth), results, protocol=protocol, geometry="box", as_is=True
    )


def same(first, second):
    return np.array_equal(*(list(r.metrics.values()) for r in (first, second)), equal_nan=True)


@every_protocol
@pytest.mark.parametrize("seed", range(3))
def test_row_order_and_score_scale_do_not_matter(protocol, seed):
    truth, results = random_case(seed, coarse=False)
    other = {key: rows[::-1] for key, rows in copy.deepcopy(truth).items()}
    rescaled = [{**record, "score": 1 + 1000 * record["score"] ** 3} for record in results[::-1]]
    assert same(score(truth, results, protocol), score(other, rescaled, protocol))


@every_protocol
def test_no_predictions_score_zero_and_no_objects_score_nothing(protocol):
    truth, results = random_case(0, coarse=False)
    assert score(truth, [], protocol).metrics["mAP"] == 0
    assert math.isnan(score({**truth, "annotations": []}, results, protocol).metrics["mAP"])


@every_protocol
def test_a_table_split_by_image_and_joined_again_scores_the_same(protocol):
    result = score(*random_case(4, images=6, coarse=False), protocol)
    table = result.matches
    parts = [
        table.take(
            np.flatnonzero(table.image % 2 == k), np.flatnonzero(table.object_image % 2 == k)
        )
        for k in (1, 0)
    ]
    joined = MatchTable.concatenate(parts)
    assert same(result, score_table(joined, result.image_catalog, result.class_catalog, {}))


@every_protocol
def test_every_detection_and_object_is_accounted_for(protocol):
    result = score(*random_case(5, coarse=False), protocol)
    table, threshold = result.matches, result.rules.main_threshold
    assert result.counts.hits == table.hits(threshold).sum() > 0
    assert result.counts.false_alarms == table.false_alarms(threshold).sum() > 0
    assert result.counts.misses == table.misses(threshold).sum()


def test_scores_that_differ_only_beyond_float32_keep_their_order():
    truth, results = random_case(6, detections=400, classes=1, coarse=False)
    places = np.argsort(np.argsort([record["score"] for record in results]))
    close = [{**r, "score": 0.5 + 2.0**-53 * int(p)} for r, p in zip(results, places, strict=True)]
    assert same(score(truth, results, "coco"), score(truth, close, "coco"))


@pytest.fixture(scope="module", params=[("yolo", 0.1), ("crowded", 0.25)], ids=str)
def many_tasks(request, tmp_path_factory):
    """Files large enough to be split into several blocks and tasks."""
    (shape, scale), folder = request.param, tmp_path_factory.mktemp("workload")
    write_workload(SHAPES[shape], folder, seed=1, scale=scale)
    return folder / "gt.json", folder / "dt.json"


def test_results_do_not_depend_on_the_number_of_threads(many_tasks):
    alone, *others = (boxscore.evaluate(*many_tasks, threads=count) for count in (1, 2, 7))
    for other in others:
        assert other.metrics == alone.metrics
        assert np.array_equal(other.matches.outcomes, alone.matches.outcomes)
        for ours, theirs in zip(other.totals, alone.totals, strict=True):
            assert np.array_equal(ours.samples, theirs.samples)


def mean_ap(truth, predictions):
    return boxscore.evaluate(truth, predictions, threads=2).metrics["mAP"]


@pytest.mark.skipif(sys.platform != "linux", reason="data loaders fork only on Linux")
def test_threads_work_after_a_fork(many_tasks):
    before = mean_ap(*many_tasks)
    with multiprocessing.get_context("fork").Pool(1) as pool:
        assert pool.apply_async(mean_ap, many_tasks).get(timeout=120) == before
