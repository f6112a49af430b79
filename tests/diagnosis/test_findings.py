import pickle
from dataclasses import replace

import numpy as np
import pytest

from boxscore import PROTOCOLS, Images, evaluate
from boxscore.analysis.diagnosis.notes import cap, duplicates
from tests.helpers.cases import base_case
from tests.helpers.detectors import make_scene, written_as

SCENE = make_scene(5, images=50, classes=3)
PACKED = make_scene(6, images=20, classes=1, per_image=150, side=0.03)


def noted(result):
    return {finding.code: finding.message for finding in result.findings}


def mean_ap(truth, predictions, **options):
    return f"{evaluate(truth, predictions, **options).metrics['mAP']:.3f}"


@pytest.mark.parametrize("protocol", ["coco", "voc07", "ultralytics"])
def test_clean_input_has_none(protocol):
    assert evaluate(*base_case(), protocol=protocol).findings == ()
    for seed in range(10):
        scene = make_scene(seed, images=(20, 200)[seed % 2])
        assert evaluate(scene.truth(), scene.predictions(), protocol=protocol).findings == ()


@pytest.mark.parametrize("protocol", PROTOCOLS)
@pytest.mark.parametrize("sample_rows", [100, 10_000])
def test_the_cap_with_the_map_without_it(protocol, sample_rows, monkeypatch):
    monkeypatch.setattr(cap, "SAMPLE_ROWS", sample_rows)
    scene = make_scene(6, classes=2, per_image=20, side=0.1)  # The cap cuts only in some places.
    tables = scene.truth(), scene.predictions(scores=scene.scores.round(2))
    options = {"protocol": protocol, "geometry": "box"}
    without = mean_ap(*tables, **options, max_detections=None)
    message = noted(evaluate(*tables, **options, max_detections=10))["detection-cap"]
    assert f"and {without} without it." in message


def test_a_cap_on_thousands_of_objects_gives_only_the_ceiling():
    scene = make_scene(6, images=1, classes=1, per_image=10_000, side=0.005)
    message = noted(evaluate(scene.truth(), scene.predictions()))["detection-cap"]
    assert "Recall cannot pass 0.010. Unless" in message


def test_the_map_without_the_cap_is_estimated_on_a_large_input(monkeypatch):
    monkeypatch.setattr(cap, "EXACT_ROWS", 1000)
    monkeypatch.setattr(cap, "SAMPLE_ROWS", 1000)
    tables = PACKED.truth(), PACKED.predictions()
    estimate = float(noted(evaluate(*tables))["detection-cap"].split("about ")[1][:4])
    assert estimate == pytest.approx(float(mean_ap(*tables, max_detections=None)), abs=0.02)


def test_a_cap_that_cuts_only_false_alarms_is_no_finding():
    scene = make_scene(7, images=10, classes=1, side=0.02, clutter=200)
    found = scene.predictions(scores=np.linspace(1, 0, len(scene.scores)))
    assert evaluate(scene.truth(), found).findings == ()


def test_images_without_predictions():
    tables = SCENE.truth(), SCENE.predictions().take(SCENE.image < 30)
    message = noted(evaluate(*tables))["images-without-predictions"]
    assert f"on {len(set(SCENE.object_image) - set(range(30)))} of the" in message
    assert f"other images, mAP is {mean_ap(*tables, image_set=range(30))}." in message


def test_images_without_labels():
    listed = SCENE.object_image < 20
    truth = SCENE.truth().take(listed).replace(images=Images.of(np.arange(20), complete=False))
    assert "30 of the 50" in noted(evaluate(truth, SCENE.predictions()))["images-without-labels"]


@pytest.mark.parametrize("protocol", ["coco", "voc12", "ultralytics"])
@pytest.mark.parametrize("screened", [100, 10_000])
def test_duplicates_with_the_map_without_them(protocol, screened, monkeypatch):
    monkeypatch.setattr(duplicates, "SCREENED_ROWS", screened)
    repeated = np.flatnonzero(SCENE.image < 3)
    found = SCENE.predictions().take(np.append(np.arange(len(SCENE.image)), repeated))
    (finding,) = evaluate(SCENE.truth(), found, protocol=protocol).findings
    without = mean_ap(SCENE.truth(), SCENE.predictions(), protocol=protocol)
    assert finding.code == "duplicate-detections"
    assert f"{len(repeated)} detections. Without them, mAP is {without}." in finding.message


def test_ties_with_the_worst_and_best_orders():
    scene = make_scene(8, classes=2, noise=0, accuracy=1, side=0.03)
    rounded = scene.scores.round(1)
    is_hit = np.isin(scene.boxes[:, 0], scene.objects[:, 0])
    worst, best = (
        mean_ap(scene.truth(), scene.predictions(scores=rounded + nudge * is_hit))
        for nudge in (-0.01, 0.01)
    )
    message = noted(evaluate(scene.truth(), scene.predictions(scores=rounded)))["score-ties"]
    assert f"from {worst} with false alarms first to {best} with" in message


def test_ties_that_cannot_matter_are_no_finding():
    assert not evaluate(SCENE.truth(), SCENE.predictions(scores=SCENE.scores.round(5))).findings
    truth, found = base_case()
    assert not evaluate(truth, [{**record, "score": 1} for record in found]).findings


@pytest.mark.parametrize(("factor", "expected"), [(0.5, False), (0.001, True), (16, True)])
def test_stored_areas(factor, expected):
    tables = SCENE.truth(area=factor * SCENE.objects[:, 2:].prod(axis=1)), SCENE.predictions()
    assert ("stored-areas" in noted(evaluate(*tables))) == expected
    assert not evaluate(*tables, protocol="voc12").findings


def test_classes_that_are_unknown_or_have_no_objects():
    labels = SCENE.ids[SCENE.label]
    labels[-7:] = 99
    truth = SCENE.truth().take(SCENE.object_class > 0)
    notes = noted(evaluate(truth, SCENE.predictions(labels=labels)))
    assert "7 detections in 1 class that the truth lacks ('99')" in notes["unknown-classes"]
    assert f"{(labels == 1).sum()} detections in 1 class" in notes["classes-without-objects"]


def test_corners_on_both_sides_read_as_sizes():
    truth = SCENE.truth(written_as("xyxy", SCENE.objects, None))
    result = evaluate(truth, SCENE.predictions(written_as("xyxy", SCENE.boxes, None)))
    assert "--truth-boxes xyxy --pred-boxes xyxy" in noted(result)["boxes-outside-images"]


def test_a_size_of_0_is_unknown_and_not_too_small():
    truth = SCENE.truth(images=Images.of(np.arange(50), sizes=np.zeros((50, 2))))
    assert evaluate(truth, SCENE.predictions()).findings == ()


def test_fractions_on_both_sides_read_as_pixels():
    result = evaluate(SCENE.truth(SCENE.objects / 1280), SCENE.predictions(SCENE.boxes / 1280))
    assert list(noted(result)) == ["looks-normalised"]


def test_detections_on_the_wrong_images():
    tables = SCENE.truth(), SCENE.predictions(image_ids=(SCENE.image + 1) % 50)
    assert "No other box layout" in noted(evaluate(*tables))["near-zero"]
    assert "No other box layout" not in noted(evaluate(*tables, as_is=True))["near-zero"]


def test_a_swap_of_two_rare_classes_among_many_is_a_finding():
    scene = make_scene(0, images=40, classes=40, accuracy=1, recall=1, clutter=0)
    rare = [np.bincount(scene.object_class).tolist().index(objects) for objects in (1, 6)]
    ids = scene.ids.copy()
    ids[rare] = ids[rare[::-1]]
    result = evaluate(scene.truth(), scene.predictions(labels=ids[scene.label]))
    assert f"{ids[rare[0]]}={ids[rare[1]]}" in noted(result)["possible-misreading"]


def test_a_slight_resize_of_real_detections_is_a_finding(data):
    folder = data / "voc2007-test-yolov2"
    dataset = evaluate(folder / "VOC2007/Annotations", folder / "results").dataset
    truth, found = dataset.truth, dataset.predictions
    for first in 0, 200, 400:
        chosen = truth.images.ids[first : first + 200]
        scale = 512 / truth.images.sizes.max(axis=1, keepdims=True)[found.image]  # Most are 500.
        result = evaluate(truth, found.replace(boxes=found.boxes * scale), image_set=chosen)
        assert "--pred-resize fit:512x512" in noted(result)["possible-misreading"]


def test_classes_that_are_too_rare_to_pair_up():
    scene = make_scene(5, images=10, classes=80, per_image=2, accuracy=1)
    found = scene.predictions(labels=np.random.default_rng(0).permutation(scene.ids)[scene.label])
    assert "lie on objects of other classes" in noted(evaluate(scene.truth(), found))["near-zero"]


@pytest.mark.filterwarnings("error")
def test_a_cap_where_no_object_has_to_be_found():
    truth = PACKED.truth(crowd=np.ones(len(PACKED.objects)))
    result = evaluate(truth, PACKED.predictions())
    assert list(noted(result)) == ["no-objects"]
    assert not list(cap.detection_cap(result))


def test_truth_without_objects():
    result = evaluate(SCENE.truth().take(np.arange(0)), SCENE.predictions())
    assert list(noted(result)) == ["no-objects"]


def test_a_misreading_with_little_evidence_is_a_finding_that_survives_pickling():
    truth, found = base_case()
    del truth["annotations"][1]
    result = evaluate(truth, [{**found[0], "bbox": [100, 100, 150, 150]}])
    copy = pickle.loads(pickle.dumps(result))
    assert "1.000 with --pred-boxes xyxy" in noted(copy)["possible-misreading"]


@pytest.mark.parametrize("protocol", PROTOCOLS)
def test_results_without_boxes_or_matches_keep_the_findings_that_need_none(protocol):
    found = PACKED.predictions(scores=PACKED.scores.round(1)).take(PACKED.image < 9)
    result = evaluate(PACKED.truth(), found, protocol=protocol, geometry="box", max_detections=50)
    streamed = replace(result, dataset=None)
    assert {"images-without-predictions", "detection-cap"} <= noted(streamed).keys()
    assert "Recall cannot pass 0." in noted(streamed)["detection-cap"]
    assert replace(streamed, table=None).findings == ()
