"""The usual calls give pycocotools' numbers, text and attributes."""

import copy
import json
import pickle

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from tests.dropin.both import (
    IOU_TYPES,
    agree,
    assert_same,
    figures,
    five_lines,
    indexed,
    ours,
    saved,
    shaped_case,
    started,
    theirs,
)
from tests.helpers.cases import cases, random_case

few = settings(max_examples=settings().max_examples // 4)
with_results = cases.filter(lambda case: case[1])


def everything(api, *inputs, **params):
    evaluation = started(api, *inputs, **params)
    evaluation.evaluate()
    direct = figures(evaluation)
    entries = evaluation.evalImgs
    return direct, entries, figures(evaluation), vars(evaluation.params)


@few
@given(with_results)
def test_boxes(case):
    agree(everything, *case)


@few
@given(
    with_results,
    st.fixed_dictionaries(
        {},
        optional={
            "iouThrs": st.sampled_from([[0.5], [0, 0.75, 1], np.arange(1, 71) / 72]).map(np.array),
            "recThrs": st.sampled_from([[0.0], [0.2, 0.5, 1.0]]),
            "maxDets": st.sampled_from([[100, 300, 1000], [100, 2, 5], [1, 1, 100, 7]]),
            "areaRng": st.just([[100, 1e9], [0, 256], [256, 1024], [1024, 1024]]),
            "useCats": st.just(0),
        },
    ),
    st.data(),
)
def test_other_params(case, params, data):
    for key, section in ("imgIds", "images"), ("catIds", "categories"):
        ids = [entry["id"] for entry in case[0][section]]
        params[key] = data.draw(st.lists(st.sampled_from([*ids, 999]), min_size=1, unique=True))
    agree(lambda api, case, params: everything(api, *case, **params), case, params)


@pytest.mark.parametrize("from_files", [False, True])
@pytest.mark.parametrize("iou_type", IOU_TYPES)
@pytest.mark.parametrize("coarse", [False, True])
def test_each_geometry(tmp_path, iou_type, from_files, coarse):
    case = shaped_case(3, iou_type, coarse=coarse)
    if from_files:
        case = saved(tmp_path, "gt.json", case[0]), saved(tmp_path, "dt.json", case[1])
    assert agree(everything, *case, iou_type)[0]["stats"][0] > 0


@pytest.mark.parametrize("from_file", [False, True])
@pytest.mark.parametrize(
    ("shapes", "iou_type"),
    [
        (["segm"], "bbox"),
        (["keypoints"], "bbox"),
        (["bbox"], "segm"),
        (["bbox", "segm"], "segm"),
        (["bbox", "segm"], "bbox"),
        (["bbox", "keypoints"], "keypoints"),
        (["bbox", "keypoints"], "bbox"),
        (["bbox", "segm", "keypoints"], "segm"),
        (["segm", "keypoints"], "keypoints"),
    ],
)
def test_the_first_results_keys_decide_areas(tmp_path, shapes, iou_type, from_file):
    truth = shaped_case(5, "bbox")[0]
    results = [{} for _ in range(60)]
    for shape in shapes:
        results = [a | b for a, b in zip(results, shaped_case(5, shape)[1], strict=True)]
    agree(
        five_lines, truth, saved(tmp_path, "dt.json", results) if from_file else results, iou_type
    )


@pytest.mark.parametrize("from_file", [False, True])
@pytest.mark.parametrize("iou_type", ["bbox", "segm"])
def test_only_some_box_results_have_a_mask(tmp_path, iou_type, from_file):
    truth, results = shaped_case(5, "bbox")
    for record, masked in list(zip(results, shaped_case(5, "segm")[1], strict=True))[::2]:
        record |= masked
    given = saved(tmp_path, "dt.json", results) if from_file else results
    agree(five_lines, saved(tmp_path, "gt.json", truth), given, iou_type)


@pytest.mark.parametrize("dtype", [np.float32, np.float64])
@pytest.mark.parametrize("iou_type", ["bbox", "segm"])
def test_results_as_an_array(capsys, dtype, iou_type):
    truth, results = shaped_case(1, "bbox", coarse=False)
    rows = np.array(
        [[r["image_id"], *r["bbox"], r["score"], r["category_id"]] for r in results], dtype
    )
    assert_same(*(five_lines(api, copy.deepcopy(truth), rows, iou_type) for api in (ours, theirs)))
    assert_same(*(indexed(api, truth).loadRes(rows).dataset for api in (ours, theirs)))


@pytest.mark.parametrize("iou_type", IOU_TYPES)
def test_ious_and_prepared_annotations(iou_type):
    got, wanted = (started(api, *shaped_case(2, iou_type), iou_type) for api in (ours, theirs))
    got.evaluate(), wanted.evaluate()
    measure = got.computeOks if iou_type == "keypoints" else got.computeIoU
    assert list(got.ious) == list(wanted.ious)
    for key, matrix in wanted.ious.items():
        # NumPy's exp and sum may round differently from the C library's.
        tolerance = 1e-14 * (iou_type == "keypoints")
        np.testing.assert_allclose(got.ious[key], matrix, rtol=0, atol=tolerance, strict=True)
        assert_same(measure(*key), got.ious[key])
        for record in wanted._gts[key]:
            del record["_ignore"]
        assert_same(got._gts[key], wanted._gts[key])
        assert_same(got._dts[key], wanted._dts[key])


@pytest.mark.parametrize(
    ("folder", "truth", "results", "iou_type", "expected"),
    [
        (
            "coco-val2014-fake100",
            "instances_val2014_100",
            "instances_val2014_fakebbox100_results",
            "bbox",
            0.5045806987249628,
        ),
        (
            "coco-val2014-fake100",
            "instances_val2014_100",
            "instances_val2014_fakesegm100_results",
            "segm",
            0.3195452758576433,
        ),
        (
            "coco-val2017-keypoints-openpose",
            "val_subset",
            "detections",
            "keypoints",
            0.37854904350590446,
        ),
    ],
)
def test_real_files(data, folder, truth, results, iou_type, expected):
    paths = (str(data / folder / f"{name}.json") for name in (truth, results))
    assert agree(five_lines, *paths, iou_type)["stats"][0] == expected


def test_the_usual_calls_build_no_dicts(tmp_path, monkeypatch):
    truth, results = random_case(0)
    known = ours.COCO(saved(tmp_path, "gt.json", truth))
    found = known.loadRes(saved(tmp_path, "dt.json", results))
    known.loadCats(known.getCatIds()), known.loadImgs(known.getImgIds())
    evaluation = ours.COCOeval(copy.deepcopy(known), found, "bbox")
    evaluation.evaluate(), evaluation.accumulate(), evaluation.summarize()
    assert not vars(evaluation).keys() & {"evalImgs", "ious", "_gts", "_dts", "eval"}
    for coco in known, evaluation.cocoGt, found:
        assert not vars(coco).keys() & {"dataset", "anns", "imgToAnns"}


@pytest.mark.parametrize(
    "clone", [copy.copy, copy.deepcopy, lambda x: pickle.loads(pickle.dumps(x))]
)
@pytest.mark.parametrize("iou_type", IOU_TYPES)
@pytest.mark.parametrize("from_files", [False, True])
def test_copies_carry_on_from_every_step(tmp_path, clone, iou_type, from_files):
    def caller(api, *case):
        evaluation = clone(started(api, *case, iou_type))
        evaluation.evaluate()
        evaluation = clone(evaluation)
        evaluation.accumulate()
        evaluation = clone(evaluation)
        evaluation.summarize()
        return evaluation.stats, evaluation.eval["scores"], evaluation.evalImgs

    case = shaped_case(4, iou_type, objects=8, detections=20)
    if from_files:
        case = saved(tmp_path, "gt.json", case[0]), saved(tmp_path, "dt.json", case[1])
    agree(caller, *case)


def test_a_dataset_file_with_scores_serves_as_results(tmp_path):
    truth, results = random_case(6)
    scored = [{**r, "id": i, "area": 2000, "iscrowd": 0} for i, r in enumerate(results, 5)]

    def caller(api, *paths):
        evaluation = api.COCOeval(*map(api.COCO, paths), "bbox")
        evaluation.evaluate()
        return figures(evaluation), evaluation.evalImgs

    found = saved(tmp_path, "dt.json", truth | {"annotations": scored})
    agree(caller, saved(tmp_path, "gt.json", truth), found)


def test_results_serve_as_truth(tmp_path):
    def caller(api, truth, first, second):
        known = indexed(api, truth)
        evaluation = api.COCOeval(known.loadRes(first), known.loadRes(second), "bbox")
        evaluation.evaluate()
        return figures(evaluation)

    truth, results = random_case(6)
    agree(caller, truth, saved(tmp_path, "dt.json", results[:40]), results[20:])


def test_pycocotools_own_objects_can_be_scored():
    truth, results = shaped_case(7, "segm")
    mixed = five_lines(theirs, copy.deepcopy(truth), copy.deepcopy(results), "segm", ours.COCOeval)
    assert_same(mixed, five_lines(theirs, truth, results, "segm"))


def test_use_segm_and_string_ids():
    truth, results = json.loads(json.dumps(shaped_case(8, "segm")))
    for record in *truth["annotations"], *results:
        record["image_id"] = f"image{record['image_id']}"
    for image in truth["images"]:
        image["id"] = f"image{image['id']}"
    agree(lambda api, *case: everything(api, *case, "bbox", useSegm=1), truth, results)


@pytest.mark.parametrize("iou_type", IOU_TYPES)
def test_a_new_evaluator(iou_type):
    def caller(api):
        new = api.COCOeval(iouType=iou_type)
        return vars(new.params), new.evalImgs, new.eval, new._gts, new._dts, new.ious, new.stats

    agree(caller)


def test_every_public_name_is_there():
    for name in "COCO", "COCOeval", "Params":
        wanted = {key for key in dir(getattr(theirs, name)()) if not key.startswith("__")}
        assert wanted <= set(dir(getattr(ours, name)()))
    assert {key for key in dir(theirs.mask) if not key.startswith("_")} <= set(dir(ours.mask))


@pytest.mark.filterwarnings("ignore:The results have a")
@pytest.mark.parametrize("bare", [0, 3, -1])
def test_a_box_result_among_masks_is_scored_as_its_rectangle(bare):
    truth, results = shaped_case(0, "segm")
    for record in results:
        record["bbox"] = theirs.mask.toBbox(record["segmentation"]).tolist()
    del results[bare]["segmentation"]
    assert agree(five_lines, truth, results, "segm")["stats"][0] > 0
