"""Published numbers, from the files as their authors saved them."""

import json
import tarfile

import numpy as np
import pytest

import boxscore
from boxscore import InputError
from boxscore.formats.common.filenames import stem
from boxscore.tables.layouts import convert


def expected(folder):
    return json.loads((folder / "expected.json").read_text())


@pytest.fixture(scope="module")
def voc2007(data):
    folder = data / "voc2007-test-yolov2"
    truth = boxscore.read_truth(folder / "VOC2007")
    return folder, truth, boxscore.read_predictions(folder / "results")


def test_voc2007_is_read_whole(voc2007):
    _, truth, predictions = voc2007
    assert (len(truth.images), len(truth), truth.difficult.sum()) == (4952, 14976, 2944)
    assert (len(truth.classes), len(predictions)) == (20, 98023)


def test_voc2007_gives_every_published_ap(voc2007):
    folder, truth, predictions = voc2007
    result = boxscore.evaluate(truth, predictions, protocol="voc07-py")
    published = expected(folder)["published"]["11_point"]["per_class"]
    assert {name: scores["AP"] for name, scores in result.classes.items()} == published
    assert result.metrics["mAP"] == 0.7218680971856412


@pytest.mark.parametrize(
    ("protocol", "value"), [("voc07", 0.7218796696377746), ("voc12", 0.7438760393757067)]
)
def test_voc2007_by_the_devkit(voc2007, protocol, value):
    assert boxscore.evaluate(*voc2007[1:], protocol=protocol).metrics["mAP"] == value


@pytest.mark.parametrize(
    ("protocol", "value"), [("voc12", 0.24568668046928915), ("voc07", 0.26839826839826836)]
)
def test_worked_example(data, protocol, value):
    folder = data / "padilla-worked-example"
    sides = folder / "groundtruths", folder / "detections"
    layouts = {"truth_boxes": "xywh", "pred_boxes": "xywh"}
    result = boxscore.evaluate(*sides, protocol=protocol, iou=0.3, **layouts)
    assert result.metrics["mAP"] == value


@pytest.fixture(scope="module")
def voc100(data):
    return data / "padilla-voc100-multiformat"


def objects(truth):
    """Sorted (image, class) pairs, and their boxes as xyxy in pixels."""
    boxes = convert(truth.boxes, truth.layout, "xyxy")
    if truth.normalised:
        boxes = boxes * np.tile(truth.images.sizes[truth.image], 2)
    images, classes = list(map(stem, truth.images.titles())), truth.classes.titles()
    keys = [(images[i], classes[c]) for i, c in zip(truth.image, truth.label, strict=True)]
    order = sorted(range(len(keys)), key=lambda row: (keys[row], *boxes[row].round()))
    return [keys[row] for row in order], boxes[order]


@pytest.mark.parametrize(
    "path",
    [
        "imagenet_format",
        "imagenet_format/Annotations",
        "yolo_format",
        "yolo_format/obj_train_data",
        "cvat_format",
        "coco_format_v1",
        "coco_format_v2",
        "labelme_format",
        "openimages_format",
    ],
)
def test_every_format_has_the_same_objects(voc100, path):
    folder = voc100 / "data" / "gts"
    keys, boxes = objects(boxscore.read_truth(folder / "pascalvoc_format"))
    other = boxscore.read_truth(folder / path, images=voc100 / "image_sizes.json")
    assert len(keys) == 273
    assert objects(other)[0] == keys
    assert objects(other)[1] == pytest.approx(boxes, abs=0.001)


@pytest.mark.parametrize(
    ("folder", "fix"),
    [
        ("abs_xywh", ["--pred-boxes", "xywh"]),
        ("abs_xyx2y2", ["--pred-boxes", "xyxy"]),
        ("rel_xywh", ["--pred-format", "text", "--pred-boxes", "cxcywh-norm"]),
    ],
)
@pytest.mark.parametrize("truth", ["imagenet_format", "yolo_format"])
def test_the_fix_for_an_open_layout_gives_the_right_score(cli, voc100, truth, folder, fix):
    files = voc100 / "data"
    command = ["eval", files / "gts" / truth, files / "dets" / folder, "--json"]
    command += ["--names", files / "voc.names", "--images", voc100 / "image_sizes.json"]
    status, printed, _ = cli(*command, "--protocol", "voc12")
    assert (status, json.loads(printed)["fix"]) == (2, fix)
    status, printed, _ = cli(*command, "--protocol", "voc12", *fix)
    wanted = expected(voc100)["results"]["iou_0.5"]["all_point"]["mAP"]
    assert json.loads(printed)["metrics"]["mAP"] == pytest.approx(wanted, abs=1e-12)


def test_one_refusal_asks_for_both_layouts(data):
    folder = data / "padilla-worked-example"
    with pytest.raises(InputError) as refusal:
        boxscore.evaluate(folder / "groundtruths", folder / "detections")
    assert refusal.value.fix == ["--truth-boxes", "xywh", "--pred-boxes", "xywh"]


def test_relative_worked_example(data):
    folder = data / "padilla-worked-example"
    result = boxscore.evaluate(
        folder / "groundtruths_rel",
        folder / "detections_rel",
        protocol="voc12",
        iou=0.3,
        truth_boxes="cxcywh-norm",
        pred_boxes="cxcywh-norm",
        images={f"0000{number}.jpg": (200, 200) for number in range(1, 8)},
    )
    assert result.metrics["mAP"] == pytest.approx(0.24568668046928915)


@pytest.mark.parametrize("truth", ["", "labels", "data.yaml"])
@pytest.mark.parametrize("named", [False, True])
def test_ultralytics_predictions_json(data, truth, named):
    folder = data / "yolo-ultralytics-teeth"
    result = boxscore.evaluate(
        folder / truth,
        folder / "predictions.json",
        images=folder / "image_sizes.json",
        names=folder / "data.yaml" if named else None,
        class_map="-1",
    )
    wanted = expected(folder)["bbox"]
    assert result.metrics["mAP"] == pytest.approx(0.6348354875849376, abs=1e-6)
    assert result.metrics["mAP_medium"] == pytest.approx(wanted["stats"]["APm"], abs=1e-6)
    assert result.classes["Canine (13)"]["AP"] == pytest.approx(wanted["per_category_AP"]["1"])


@pytest.mark.parametrize("path", ["", "labels", "config.yaml"])
def test_real_polygons_have_the_boxes_of_coco(data, path):
    truth = boxscore.read_truth(data / "format-samples" / "yolo-seg" / path)
    assert len(truth.images) == 20
    first = truth.take(truth.image == 0)
    assert first.classes.titles()[first.label[0]] == "person"
    # COCO's own box for this person in image 139, which is 640 x 426.
    box = convert(first.boxes, first.layout, "xywh")[0] * [640, 426, 640, 426]
    assert box == pytest.approx([412.8, 157.61, 53.05, 138.01], abs=1.5)


def test_save_txt_without_save_conf_is_truth_but_not_predictions(data):
    folder = data / "format-samples" / "yolov5-save-txt"
    assert len(boxscore.read_truth(folder)) == 344
    with pytest.raises(InputError, match=r"fifa_1\.txt, line 1: .*--save-conf"):
        boxscore.read_predictions(folder)


def test_cocos_yolo_labels_score_as_its_json_does(data, tmp_path):
    folder = data / "coco-val2017-full-boxes"
    found = boxscore.read_predictions(folder / "dets" / "yolact_150img_bbox.json")
    names = [f"{image:012}" for image in found.images.ids]
    with tarfile.open(folder / "yolo_labels_val2017.tar.gz") as archive:
        for member in archive:
            if (name := member.name.rpartition("/")[2])[:-4] in names:
                (tmp_path / name).write_bytes(archive.extractfile(member).read())
    listed = map(stem, (folder / "val2017.txt").read_text().split())
    sizes = dict(zip(listed, np.loadtxt(folder / "val2017.shapes"), strict=True))
    images = {name: sizes[name] for name in names}
    result = boxscore.evaluate(tmp_path, found, images=images, class_map="coco80")
    wanted = expected(folder)["dets/yolact_150img_bbox.json"]["stats"]["AP"]
    assert result.metrics["mAP"] == pytest.approx(wanted, abs=1e-4)  # The labels are rounded.
