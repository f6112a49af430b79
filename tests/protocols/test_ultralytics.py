"""The Ultralytics modes, against each release's own code and by hand."""

import json
import os
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest

import boxscore
from tests.helpers.cases import STRAY, A, B, annotation, base_case, dataset, detection, random_case

RELEASES = {"ultralytics": "8.4.190", "ultralytics-8.3": "8.3.0", "ultralytics-8.4.277": "8.4.277"}
ORACLE = Path(__file__).parents[1] / "helpers" / "ultralytics_oracle.py"
# The later detection prefers the object that the first took, but also fits the other (IoU 2/3).
RIVALS = (
    dataset([annotation(1, [0, 0, 100, 100]), annotation(1, [30, 0, 100, 100])]),
    [detection(1, [0, 0, 100, 100], 0.9), detection(1, [10, 0, 100, 100], 0.8)],
)


def mean_ap(case, protocol, **options):
    return boxscore.evaluate(*case, protocol=protocol, as_is=True, **options).metrics["mAP"]


def oracle_aps(protocol, cases, folder):
    release = RELEASES[protocol]
    installed = Path(os.environ.get("BOXSCORE_TEST_ULTRALYTICS", folder), f"ultralytics-{release}")
    if not installed.is_dir():
        pytest.skip(f"set BOXSCORE_TEST_ULTRALYTICS to a folder that holds {installed.name}/")
    files = folder / "cases.json", folder / "answers.json"
    files[0].write_text(json.dumps(cases))
    offline = {"YOLO_OFFLINE": "true", "YOLO_CONFIG_DIR": str(folder), "PYTHONPATH": str(installed)}
    subprocess.run([sys.executable, ORACLE, *files], env=os.environ | offline, check=True)
    answers = json.loads(files[1].read_text())
    assert answers["version"] == release
    return answers["aps"]


def oracle_cases():
    """Scores never tie, since the releases sort them unstably."""
    cases = [random_case(seed, objects=20 + seed % 3 * 40, coarse=False) for seed in range(30)]
    cases.append(random_case(0, images=2, objects=100, detections=900, coarse=False))  # The cap.
    # IoUs exactly on every threshold, and recalls exactly on grid points.
    heights = range(45, 101, 5)
    objects = [annotation(1, [200 * i, 0, 100, 100]) for i in range(20)]
    found = [detection(1, [200 * i, 0, 100, h], (i * 7 % 13) / 13) for i, h in enumerate(heights)]
    return [*cases, (dataset(objects), [*found, detection(2, STRAY, 0.51)]), RIVALS, base_case()]


@pytest.mark.parametrize("protocol", RELEASES)
def test_every_class_and_threshold_equals_the_release(protocol, tmp_path):
    cases = oracle_cases()
    for case, expected in zip(cases, oracle_aps(protocol, cases, tmp_path), strict=True):
        result = boxscore.evaluate(*case, protocol=protocol, as_is=True)
        ours = np.column_stack([result.class_ap(iou) for iou in result.rules.thresholds])
        rows = [result.class_position(int(label)) for label in expected]
        np.testing.assert_allclose(ours[rows], list(expected.values()), rtol=0, atol=1e-12)
        assert result.metrics["mAP"] == pytest.approx(np.mean(list(expected.values())), abs=1e-12)


@pytest.mark.parametrize("protocol", RELEASES)
def test_real_detections_equal_the_release(protocol, data, tmp_path):
    names = "instances_coco128.json", "yolov5s_predictions.coco91.json"
    case = [json.loads((data / "coco128-yolov5s" / name).read_text()) for name in names]
    for order, record in enumerate(case[1]):
        record["score"] -= order * 1e-12  # Rounded scores tie.
    [aps] = oracle_aps(protocol, [case], tmp_path)
    assert mean_ap(case, protocol) == pytest.approx(np.mean(list(aps.values())), abs=1e-6)


def test_a_trainers_published_figure(data):
    """The trainer scored before rounding what it saved, and its release is not recorded."""
    folder = data / "yolo-ultralytics-teeth"
    options = {"images": folder / "image_sizes.json", "class_map": "-1"}
    explanation = boxscore.explain(
        folder, folder / "predictions.json", from_protocol="ultralytics-8.3", **options
    )
    assert explanation.start.metrics["mAP"] == pytest.approx(0.6444, abs=3e-4)
    assert explanation.end.metrics["mAP"] == pytest.approx(0.6348354875849376, abs=1e-6)


def test_a_perfect_detector_gets_0_995():
    assert [mean_ap(base_case(), name) for name in RELEASES] == pytest.approx([0.995, 0.995, 1])


def test_one_of_two_objects_found():
    case = base_case()[0], [detection(1, A)]
    figures = [mean_ap(case, name) for name in ("ultralytics-8.3", "ultralytics", "coco")]
    assert figures == pytest.approx([0.75, 0.495, 51 / 101])


def test_only_the_sloped_tail_rewards_a_higher_cutoff():
    truth, found = base_case()[0], [detection(1, A, 0.9), detection(2, STRAY, 0.1)]
    old, new = (
        [mean_ap((truth, found[:kept]), name) for kept in (2, 1)]
        for name in ("ultralytics-8.3", "ultralytics")
    )
    assert old == pytest.approx([0.6225, 0.75])
    assert new == pytest.approx([0.495, 0.495])


@pytest.mark.parametrize(
    ("protocol", "hits", "expected"),
    [
        ("ultralytics", 2, 0.995),
        ("ultralytics-8.3", 1, 0.6225),
        ("coco", 2, 1),
        ("voc12", 1, 0.5),
    ],
)
def test_two_detections_that_prefer_one_object(protocol, hits, expected):
    result = boxscore.evaluate(*RIVALS, protocol=protocol, iou=0.5)
    assert (result.counts.hits, result.metrics["mAP"]) == (hits, pytest.approx(expected))
    assert result.to_dict()["protocol"] == protocol
    assert f"Protocol {protocol}:" in str(result)


def test_a_detection_on_a_crowd_is_a_false_alarm():
    truth = dataset([annotation(1, A), annotation(2, B, iscrowd=1)])
    counts = boxscore.evaluate(truth, base_case()[1], protocol="ultralytics").counts
    assert (counts.hits, counts.false_alarms, counts.misses) == (1, 1, 0)
