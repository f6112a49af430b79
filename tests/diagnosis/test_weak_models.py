"""A model that is merely weak is scored, never refused."""

import numpy as np
import pytest

from boxscore import PROTOCOLS, evaluate
from boxscore.analysis.diagnosis.gate import looks_wrong
from tests.helpers.cases import random_case
from tests.helpers.detectors import WEAKNESSES, make_scene, weak_scene, written_as

BOX_PROTOCOLS = [name for name, rules in PROTOCOLS.items() if rules.geometry == "box"]


@pytest.mark.parametrize("weakness", WEAKNESSES)
def test_weak_and_tiny_cases_get_the_score_that_they_earn(weakness):
    for turn in range(24):
        scene = weak_scene(turn * len(WEAKNESSES) + WEAKNESSES.index(weakness))
        layout, protocol = ("xywh", "xyxy")[turn % 2], BOX_PROTOCOLS[turn % len(BOX_PROTOCOLS)]
        truth = scene.truth(written_as(layout, scene.objects, None), layout=layout)
        found = scene.predictions(written_as(layout, scene.boxes, None), layout=layout)
        plain = evaluate(truth, found, protocol=protocol, as_is=True)
        assert evaluate(truth, found, protocol=protocol).metrics["mAP"] == plain.metrics["mAP"]


def test_boxes_from_a_small_grid_fit_other_layouts_only_by_chance():
    for seed in range(60):
        case = random_case(seed, 1 + seed % 3, 1 + seed % 2, 1 + seed % 7, 1 + seed % 20)
        assert evaluate(*case).counts.hits == evaluate(*case, as_is=True).counts.hits


def test_a_model_that_confuses_one_class_with_another_is_only_weak():
    scene = make_scene(0, images=200, classes=4)
    labels = scene.ids[scene.label].clip(max=3)
    assert evaluate(scene.truth(), scene.predictions(labels=labels)).classes["kind 4"].AP == 0


def test_a_model_that_mostly_confuses_one_class_with_a_rare_one_is_only_weak():
    scene = make_scene(0, images=200, classes=4)
    truth = scene.truth().take((scene.object_class > 0) | (scene.object_image < 3))
    confused = (scene.label == 3) & (np.arange(len(scene.label)) % 5 > 0)
    found = scene.predictions(labels=np.where(confused, 1, scene.ids[scene.label]))
    assert evaluate(truth, found).classes["kind 4"].AP < 0.2


def test_a_model_that_calls_a_class_by_a_rare_ones_name_whenever_it_is_sure_is_only_weak():
    scene = make_scene(0, images=200, classes=12, accuracy=1)
    truth = scene.truth().take((scene.object_class > 0) | (scene.object_image < 9))
    confused = (scene.label == 3) & (scene.scores > 0.2)
    found = scene.predictions(labels=np.where(confused, 1, scene.ids[scene.label]))
    assert evaluate(truth, found).classes["kind 4"].AP < 0.1


def test_a_model_that_is_blurry_on_images_of_one_size_is_only_weak():
    for seed in range(10):
        sharp, blurry = (make_scene(seed, images=100, noise=noise) for noise in (0.03, 0.3))
        boxes = np.where(sharp.sizes[sharp.image, :1] == 500, blurry.boxes, sharp.boxes)
        assert evaluate(sharp.truth(), sharp.predictions(boxes)).findings == ()


def test_healthy_runs_seldom_start_a_search():
    scenes = [make_scene(seed, images=(10, 100)[seed % 2], noise=0.06) for seed in range(60)]
    results = [evaluate(scene.truth(), scene.predictions(), as_is=True) for scene in scenes]
    assert sum(looks_wrong(result, result.dataset) for result in results) <= 3


@pytest.mark.parametrize(
    ("folder", "truth", "predictions"),
    [
        ("coco-val2014-fake100", "instances_val2014_100.json", "instances_*_results.json"),
        ("coco128-yolov5s", "instances_coco128.json", "*.coco91.json"),
        ("coco-val2017-full-boxes", "instances_val2017_boxes.derived.json", "dets/*.json"),
        ("roboflow-maskrcnn-tumor", "valid/_annotations.coco.json", "valid/results.json"),
        ("roboflow-maskrcnn-tumor", "test/_annotations.coco.json", "test/run*.json"),
        ("voc2007-test-yolov2", "VOC2007/Annotations", "results"),
    ],
)
def test_real_healthy_files_pass_without_a_search(data, folder, truth, predictions):
    files = list((data / folder).glob(predictions))
    assert files
    for file in files:
        result = evaluate(data / folder / truth, file)
        assert not looks_wrong(result, result.dataset)
