"""Real files, and the figures that were published or that pycocotools gives for them."""

import json

import numpy as np
import pytest

import boxscore


def expected(folder):
    return json.loads((folder / "expected.json").read_text())


def assert_figures(result, figures):
    summary = np.nan_to_num(list(result.metrics.values()), nan=-1).tolist()
    assert summary == list(figures["stats"].values())
    ours = {str(scores.id): scores.AP for scores in result.classes.values() if scores.objects}
    assert ours == figures["per_category_AP"]


def test_the_coco_api_demo(data):
    folder = data / "coco-val2014-fake100"
    result = boxscore.evaluate(
        folder / "instances_val2014_100.json", folder / "instances_val2014_fakebbox100_results.json"
    )
    figures = expected(folder)["bbox"]
    assert result.metrics["mAP"] == 0.5045806987249628
    assert_figures(result, figures)
    assert [round(v, 3) for v in result.metrics.values()] == list(figures["published_3dp"].values())
    assert (result.classes["person"]["objects"], result.classes["person"].detections) == (250, 201)


def test_yolov5_on_coco128(data):
    folder = data / "coco128-yolov5s"
    result = boxscore.evaluate(
        folder / "instances_coco128.json", folder / "yolov5s_predictions.coco91.json"
    )
    assert result.metrics["mAP"] == 0.4776541709764558
    assert_figures(result, expected(folder)["bbox"])


def test_annotation_id_zero_is_an_object_like_any_other(data):
    folder = data / "roboflow-maskrcnn-tumor" / "valid"
    result = boxscore.evaluate(folder / "_annotations.coco.json", folder / "results.json")
    assert result.metrics["mAP"] == result.classes["Tumor"].AP == 0.44844624558566193
    assert list(result.classes) == ["Tumor (id 0)", "Tumor"]


@pytest.mark.parametrize(
    "name", ["yolact_150img_bbox", "efficientdet_10img_bbox", "yolact_base_100img_bbox_segm"]
)
def test_subsets_of_val2017(data, name):
    folder, file = data / "coco-val2017-full-boxes", f"dets/{name}.json"
    predictions = boxscore.read_predictions(folder / file)
    truth = folder / "instances_val2017_boxes.derived.json"
    result = boxscore.evaluate(truth, predictions, image_set=predictions.images.ids)
    assert_figures(result, expected(folder)[file])
