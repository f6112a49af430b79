"""Files that the tools themselves wrote."""

import json

import numpy as np
import pytest

import boxscore
from boxscore import InputError, read_truth
from boxscore.alignment.units import to_pixels
from boxscore.formats.common.filenames import stem
from boxscore.tables.layouts import convert
from tests.helpers.tabular import rows_of

# Each format's rounding, in pixels.
FORMATS = {
    "coco_format_v1/instances_default.json": 0,
    "coco_format_v2/instances_v2.json": 0,
    "cvat_format": 0,
    "imagenet_format/Annotations": 0,
    "labelme_format": 0,
    "openimages_format/all_bounding_boxes.csv": 1e-6,
    "yolo_format": 1e-3,
}


def objects_in(path, **options):
    truth = to_pixels(read_truth(path, **options))
    rows = rows_of(truth.replace(boxes=convert(truth.boxes, truth.layout, "xyxy")))
    rows.sort(key=lambda row: (stem(row[0]), row[1], np.round(row[2]).tolist()))
    return [(stem(image), label) for image, label, _ in rows], np.array([row[2] for row in rows])


@pytest.mark.parametrize("name", FORMATS)
def test_every_format_has_the_same_objects(data, name):
    folder = data / "padilla-voc100-multiformat"
    expected, boxes = objects_in(folder / "data/gts/pascalvoc_format")
    found = objects_in(folder / "data/gts" / name, images=folder / "image_sizes.json")
    assert len(expected) == 273
    assert found[0] == expected
    assert np.abs(found[1] - boxes).max() <= FORMATS[name]


def test_open_images_validation_boxes(data):
    truth = read_truth(data / "openimages-val5k/detection_validation_5k_bbox.csv")
    counts = len(truth.images), len(truth), truth.crowd.sum(), len(truth.classes)
    assert (counts, truth.layout) == ((5000, 12641, 1118, 47), "xyxy-norm")


def test_roboflow_coco_and_the_same_with_scores(data):
    folder = data / "format-samples/roboflow-chess"
    truth = read_truth(folder)
    assert (len(truth.images), len(truth), len(truth.classes)) == (29, 376, 14)
    scored = json.loads((folder / "_annotations.coco.json").read_text())
    for entry in scored["images"] + scored["categories"]:
        entry["id"] += 1  # Such a file numbers things its own way, so names must decide.
    for record in scored["annotations"]:
        record.update(score=0.9, image_id=record["image_id"] + 1)
        record["category_id"] += 1
    assert boxscore.evaluate(truth, scored).metrics["mAP"] == pytest.approx(1)


def test_labelme_polygons_agree_with_its_own_coco_export(data):
    folder = data / "format-samples/labelme"
    exported = json.loads((folder / "instance_segmentation_coco_export.json").read_text())
    for record in exported["annotations"]:
        record["score"] = 1
    truth = read_truth(folder / "instance_segmentation", geometry="mask")
    assert len(truth) == len(exported["annotations"])  # Grouped polygons are one object.
    assert boxscore.evaluate(truth, exported, geometry="mask").metrics["mAP"] == pytest.approx(1)
    assert len(read_truth(folder / "bbox_detection")) == 9


def test_labelme_primitives(data):
    path = data / "format-samples/labelme/primitives.json"
    labels = [label for _, label, _ in rows_of(read_truth(path))]
    assert labels == ["rectangle", "circle", "rectangle", "polygon", "octagon"]
    masks = read_truth(path, geometry="mask").shapes.rasterised((450, 560))
    assert masks.areas[:2] == pytest.approx([100**2, np.pi * (30**2 + 41**2)], rel=0.005)
    assert masks.boxes[4] == pytest.approx([417, 305, 100, 100], abs=2)
    with pytest.raises(InputError, match="shape 2: an oriented box is"):
        read_truth(path, geometry="oriented")


def test_label_studio(data):
    folder = data / "format-samples/label-studio"
    with pytest.raises(InputError, match="task 1: the image was labelled 2 times") as refusal:
        read_truth(folder / "data.json")
    assert refusal.value.fix == ["--annotator", "latest"]
    first = to_pixels(read_truth(folder / "data.json", annotator="2"))
    assert np.bincount(first.image)[0] == 2
    assert first.boxes[0, 0] == pytest.approx(28 * 37.15846994535519)

    turned = to_pixels(read_truth(folder / "data_obb.json", geometry="oriented")).shapes.corners[0]
    assert turned[0] == pytest.approx([5.97 * 10.537066764905694, 7.68 * 79.55767690059092])
    along, down = turned[1] - turned[0], turned[3] - turned[0]
    assert np.degrees(np.arctan2(along[1], along[0])) % 360 == pytest.approx(328.33240366032834)
    assert np.hypot(*down) == pytest.approx(7.68 * 8.132522043893882)
    assert len(read_truth(folder / "data_polygons.json", geometry="mask")) == 1
