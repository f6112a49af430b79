"""Misread input is refused, and the fix that comes with the refusal gives the right score."""

import json
from dataclasses import replace
from itertools import permutations

import numpy as np
import pytest

from boxscore import PROTOCOLS, Classes, Images, InputError, evaluate
from boxscore.alignment.class_map import COCO_IDS
from boxscore.analysis.diagnosis import misreading
from boxscore.analysis.diagnosis.repairs.pairing import best_pairing
from boxscore.tables.layouts import LAYOUTS
from tests.helpers.detectors import Scene, in_frame, make_scene, written_as

SCENE = make_scene(1, images=60, classes=14)
SIZES = SCENE.sizes[SCENE.image]
OTHER_LAYOUTS = [layout for layout in LAYOUTS if layout != "xywh"]
FRAMES = [
    *("640x640", "300x300", "512x384", "1000x1000", "letterbox:640x640", "letterbox:640x384"),
    *("fit:416x416", "shorter:800x1333", "scale:0.5", "scale:1.1", "scale:0.88"),
]


def fix_for(truth, predictions, scene=SCENE, **options):
    """The fix, after checking that it gives the scene's own score and that both are stated."""
    with pytest.raises(InputError) as refusal:
        evaluate(truth, predictions, **options)
    fix = refusal.value.fix
    keywords = {flag[2:].replace("-", "_"): v for flag, v in zip(fix[::2], fix[1::2], strict=True)}
    rules = {key: options[key] for key in options.keys() & {"protocol", "geometry", "image_set"}}
    right = evaluate(scene.truth(), scene.predictions(), **rules).metrics["mAP"]
    assert evaluate(truth, predictions, **options | keywords).metrics["mAP"] == pytest.approx(right)
    assert f" {right:.3f} with --" in str(refusal.value)
    return " ".join(fix)


@pytest.mark.parametrize("layout", OTHER_LAYOUTS)
def test_a_layout_on_either_side(layout):
    found = SCENE.predictions(written_as(layout, SCENE.boxes, SIZES))
    assert fix_for(SCENE.truth(), found) == f"--pred-boxes {layout}"
    truth = SCENE.truth(written_as(layout, SCENE.objects, SCENE.sizes[SCENE.object_image]))
    assert fix_for(truth, SCENE.predictions()) == f"--truth-boxes {layout}"


@pytest.mark.parametrize("layouts", [("xyxy", "cxcywh"), ("xyxy", "yxyx"), ("xyxy-norm", "xyxy")])
def test_a_layout_on_each_side(layouts):
    truth = SCENE.truth(written_as(layouts[0], SCENE.objects, SCENE.sizes[SCENE.object_image]))
    found = SCENE.predictions(written_as(layouts[1], SCENE.boxes, SIZES))
    assert fix_for(truth, found) == "--truth-boxes {} --pred-boxes {}".format(*layouts)


def test_centres_are_not_taken_for_a_models_own_constant_error():
    for seed in range(30):
        scene = make_scene(seed, per_image=2, noise=(0.03, 0.07)[seed % 2])
        found = scene.predictions(written_as("cxcywh", scene.boxes, None))
        assert fix_for(scene.truth(), found, scene) == "--pred-boxes cxcywh"


def test_a_layout_that_first_shows_as_negative_sizes():
    assert fix_for(SCENE.truth(), SCENE.predictions(), pred_boxes="xyxy") == "--pred-boxes xywh"
    assert fix_for(SCENE.truth(layout="xyxy"), SCENE.predictions()) == "--truth-boxes xywh"
    both = SCENE.truth(layout="xyxy"), SCENE.predictions(layout="xyxy")
    assert fix_for(*both) == "--truth-boxes xywh --pred-boxes xywh"


def test_one_negative_box_is_no_layout():
    boxes = SCENE.boxes.copy()
    boxes[5, 2] *= -1
    with pytest.raises(InputError, match=r"row 6: .* negative") as refusal:
        evaluate(SCENE.truth(), SCENE.predictions(boxes))
    assert refusal.value.fix == []


@pytest.mark.parametrize("frame", FRAMES)
def test_a_models_frame(frame):
    found = SCENE.predictions(in_frame(frame, SCENE.boxes, SIZES))
    assert fix_for(SCENE.truth(), found) == f"--pred-resize {frame}"


def test_a_frame_that_only_depresses_the_score():
    scene = make_scene(2, side=0.3, noise=0.02, sizes=[[600, 600]])
    found = scene.predictions(scene.boxes * 640 / 600)
    assert evaluate(scene.truth(), found, as_is=True).metrics["mAP50"] > 0.3
    assert fix_for(scene.truth(), found, scene) == "--pred-resize 640x640"


@pytest.mark.parametrize(
    ("frame", "usual", "odd"),
    [
        ("fit:640x640", [[640, 480], [427, 640], [640, 360]], [[500, 375], [333, 500]]),
        ("shorter:480", [[640, 480], [480, 720], [854, 480]], [[500, 375], [1280, 720]]),
        ("640x640", [[640, 640]] * 3, [[640, 480], [480, 640]]),
        ("letterbox:640x640", [[640, 640]] * 3, [[640, 480], [480, 640]]),
    ],
)
def test_a_frame_that_moves_only_a_tenth_of_the_images(frame, usual, odd):
    for seed in range(3):
        scene = make_scene(seed, images=200, sizes=usual * 6 + odd)
        found = scene.predictions(in_frame(frame, scene.boxes, scene.sizes[scene.image]))
        assert fix_for(scene.truth(), found, scene).startswith(f"--pred-resize {frame}")


def test_fractions_of_a_letterboxed_frame():
    found = SCENE.predictions(in_frame("letterbox:320x320", SCENE.boxes, SIZES) / 320)
    assert fix_for(SCENE.truth(), found) == "--pred-boxes xywh-norm --pred-resize letterbox:640x640"


def test_fractions_against_pixels_without_sizes():
    truth = SCENE.truth(images=Images.of(np.arange(60)))
    with pytest.raises(InputError, match=r"fractions of the image.*--images") as refusal:
        evaluate(truth, SCENE.predictions(written_as("xywh-norm", SCENE.boxes, SIZES)))
    assert refusal.value.fix == ["--pred-boxes", "xywh-norm"]


@pytest.mark.parametrize(
    ("ids", "predicted", "class_map"),
    [
        (range(1, 15), range(14), "+1"),
        (range(14), range(1, 15), "-1"),
        (range(1, 15), range(101, 115), "-100"),
        (COCO_IDS[:14], range(14), "index"),
        (COCO_IDS[:14], range(1, 15), "index-1"),  # Eleven of the classes are right as they are.
        (COCO_IDS[5::5][:14], range(5, 75, 5), "coco91"),
        (range(14), COCO_IDS[:14], "coco80"),
        (range(14), [1, 0, *range(2, 14)], None),
        (range(14), np.random.default_rng(0).permutation(14), None),
    ],
)
def test_class_numbers(ids, predicted, class_map):
    scene = replace(SCENE, ids=np.array(ids))
    fix = fix_for(scene.truth(), scene.predictions(labels=np.array(predicted)[scene.label]), scene)
    assert fix == f"--class-map {class_map}" if class_map else "=" in fix


def test_one_class_under_another_number():
    scene = make_scene(3, images=5, classes=1)
    assert fix_for(scene.truth(), scene.predictions(labels=scene.label), scene) == "--class-map +1"


def test_a_class_spelt_another_way():
    names = np.array(["Kind_1", *(f"kind {own}" for own in SCENE.ids[1:])])
    found = SCENE.predictions(labels=names[SCENE.label])
    assert fix_for(SCENE.truth(), found) == "--class-map Kind_1=1"


def test_classes_with_the_same_ids_and_other_names():
    found = SCENE.predictions(classes=Classes.of(SCENE.ids, [f"c{own}" for own in SCENE.ids]))
    assert fix_for(SCENE.truth(), found) == "--class-map +0"


def test_numbers_against_truth_that_has_only_names():
    truth = SCENE.truth(labels=np.array(list("abcdefghijklmn"))[SCENE.object_class], classes=None)
    assert fix_for(truth, SCENE.predictions(labels=SCENE.label)) == "--class-map index"


def test_numeric_file_names_that_are_also_ids():
    stems = np.roll(np.arange(60), 1)
    images = Images.of(np.arange(60), [f"{stem:06}.jpg" for stem in stems], sizes=SCENE.sizes)
    found = SCENE.predictions(image_ids=stems[SCENE.image])
    assert fix_for(SCENE.truth(images=images), found) == "--image-join name"


@pytest.mark.parametrize("protocol", PROTOCOLS)
def test_several_mistakes_at_once_under_every_protocol(protocol):
    boxes = written_as("xyxy", in_frame("letterbox:640x640", SCENE.boxes, SIZES), SIZES)
    found = SCENE.predictions(boxes, labels=SCENE.label)
    fix = fix_for(SCENE.truth(), found, protocol=protocol, geometry="box")
    assert fix == "--pred-boxes xyxy --pred-resize letterbox:640x640 --class-map +1"


def test_an_option_that_is_itself_the_mistake():
    tables = SCENE.truth(), SCENE.predictions()
    assert fix_for(*tables, class_map="+1") == "--class-map none"
    assert fix_for(*tables, pred_resize="416x416", image_set=range(30)) == "--pred-resize none"


@pytest.mark.parametrize("geometry", ["mask", "oriented", "keypoints"])
def test_shifted_classes_in_other_geometries(geometry):
    def shapes(boxes):
        corners = written_as("xyxy", boxes, None)[:, [[0, 1], [2, 1], [2, 3], [0, 3]]]
        if geometry == "keypoints":
            return {"keypoints": np.dstack([corners, np.full((len(boxes), 4), 2)])}
        polygons = [[outline.ravel().tolist()] for outline in corners]
        return {"masks": polygons} if geometry == "mask" else {"corners": corners}

    options = {"geometry": geometry, "sigmas": [0.1] * 4 if geometry == "keypoints" else None}
    truth, found = SCENE.truth(**shapes(SCENE.objects)), shapes(SCENE.boxes)
    assert evaluate(truth, SCENE.predictions(**found), **options).metrics["mAP"] > 0.4
    with pytest.raises(InputError) as refusal:
        evaluate(truth, SCENE.predictions(labels=SCENE.label, **found), **options)
    assert refusal.value.fix == ["--class-map", "+1"]


def test_a_large_input_is_tried_on_a_sample():
    scene = make_scene(4, images=1500, clutter=90)
    with pytest.raises(InputError, match=r"mAP on 1,\d+ of the 1,500 images is 0\.0"):
        evaluate(scene.truth(), scene.predictions(written_as("cxcywh", scene.boxes, None)))


def test_as_is_scores_anyway_and_misreading_only_reports():
    tables = SCENE.truth(), SCENE.predictions(labels=SCENE.label)
    result = evaluate(*tables, as_is=True)
    assert result.metrics["mAP"] < 0.05
    assert misreading(result) is None
    assert misreading(replace(result, options={})).fix == ["--class-map", "+1"]
    assert misreading(evaluate(SCENE.truth(), SCENE.predictions())) is None


@pytest.mark.parametrize(
    ("arguments", "fix", "scores", "right"),
    [
        (
            "coco128-yolov5s instances_coco128.json yolov5s_predictions.raw.json",
            ["--class-map", "index"],
            "0.007 as given, and 0.478",
            0.4776541709764558,
        ),
        (
            "coco128-yolov5s instances_coco128.json yolov5s_predictions.raw.json --class-map=+1",
            ["--class-map", "index"],
            "0.069 as given, and 0.478",
            0.4776541709764558,
        ),
        (
            "yolo-ultralytics-teeth labels predictions.json --images image_sizes.json "
            "--names data.yaml",
            ["--class-map", "-1"],
            "0.055 as given, and 0.635",
            0.6348354875849376,
        ),
    ],
)
def test_real_mistakes_through_the_command(data, cli, monkeypatch, arguments, fix, scores, right):
    folder, *arguments = arguments.split()
    monkeypatch.chdir(data / folder)
    status, printed, _ = cli("eval", "--json", *arguments)
    assert (status, json.loads(printed)["fix"]) == (2, fix)
    assert scores in json.loads(printed)["error"]
    fixed = json.loads(cli("eval", "--json", *arguments, *fix)[1])
    assert fixed["metrics"]["mAP"] == pytest.approx(right, abs=1e-6)
    assert cli("eval", *arguments, "--as-is")[0] == 0


@pytest.fixture(scope="module")
def yolov5(data):
    folder = data / "coco128-yolov5s"
    files = folder / "instances_coco128.json", folder / "yolov5s_predictions.coco91.json"
    dataset = evaluate(*files).dataset
    truth, found = dataset.truth.take(~dataset.truth.crowd), dataset.predictions
    objects = truth.image, truth.label, truth.boxes
    detections = found.image, found.label, found.boxes, found.scores
    return Scene(truth.images.sizes, truth.classes.ids, *objects, *detections)


@pytest.mark.parametrize("frame", [*FRAMES[:6], "fit:640x640"])
def test_real_detections_in_a_models_frame(yolov5, frame):
    boxes = written_as("yxyx", in_frame(frame, yolov5.boxes, yolov5.sizes[yolov5.image]), None)
    fix = fix_for(yolov5.truth(), yolov5.predictions(boxes), yolov5)
    assert fix == f"--pred-boxes yxyx --pred-resize {frame}"


def test_real_detections_in_a_frame_that_most_images_already_fit(yolov5):
    found = yolov5.predictions(in_frame("fit:640x640", yolov5.boxes, yolov5.sizes[yolov5.image]))
    assert fix_for(yolov5.truth(), found, yolov5) == "--pred-resize fit:640x640"


def test_eighty_real_classes_permuted(yolov5):
    ids = np.random.default_rng(0).permutation(yolov5.ids)
    tables = yolov5.truth(), yolov5.predictions(labels=ids[yolov5.label])
    with pytest.raises(InputError, match="too few to be sure") as refusal:
        evaluate(*tables)
    right = evaluate(yolov5.truth(), yolov5.predictions()).metrics["mAP"]
    fixed = evaluate(*tables, class_map=refusal.value.fix[1])
    assert fixed.metrics["mAP"] == pytest.approx(right, abs=0.001)


def test_the_pairing_is_the_best_of_all():
    for worth in np.random.default_rng(0).integers(9, size=(30, 5, 5)):
        holders = best_pairing(dict(np.ndenumerate(worth)))
        best = max(worth[range(5), order].sum() for order in permutations(range(5)))
        assert len(set(holders.values())) == len(holders)
        assert sum(worth[bidder, lot] for lot, bidder in holders.items()) == best


def test_two_of_eighty_real_classes_swapped(yolov5):
    ids = yolov5.ids.copy()
    ids[[2, 56]] = ids[[56, 2]]
    fix = fix_for(yolov5.truth(), yolov5.predictions(labels=ids[yolov5.label]), yolov5)
    assert sorted(fix.split()[1].split(",")) == ["3=62", "62=3"]
