"""Where pycocotools has a bug, or is silent about bad input. The docs list these."""

import copy
import gc
import warnings

import numpy as np
import pytest

from boxscore import InputError
from tests.dropin.both import (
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
from tests.helpers.cases import STRAY, A, B, annotation, base_case, dataset, detection, random_case


class ByCell(ours.COCOeval):
    def computeIoU(self, image, category):
        return super().computeIoU(image, category)


@pytest.fixture(params=["dicts", "files", "entries", "by cell"])
def stats(request, tmp_path):
    """The figures of a case, by each of the ways through the adapter."""

    def run(truth, results, iou_type="bbox", **params):
        if request.param == "files":
            truth, results = saved(tmp_path, "gt.json", truth), saved(tmp_path, "dt.json", results)
        kind = ByCell if request.param == "by cell" else None
        evaluation = started(ours, truth, results, iou_type, kind, **params)
        evaluation.evaluate()
        if request.param == "entries":
            evaluation.evalImgs = list(evaluation.evalImgs)
        return figures(evaluation)["stats"].round(9).tolist()

    return run


@pytest.mark.parametrize("ids", [(0, 1), (1, 1), ("a", "b"), (2**70, -4)])
def test_annotation_ids_play_no_part(stats, ids):
    truth, results = base_case()
    for record, own in zip(truth["annotations"], ids, strict=True):
        record["id"] = own
    assert stats(truth, results)[0] == 1


def test_a_match_with_id_zero_shows_in_its_entry():
    truth, results = base_case()
    truth["annotations"][0]["id"] = 0
    evaluation = started(ours, truth, results)
    evaluation.evaluate()
    partners = evaluation.evalImgs[0]["dtMatches"]
    assert (partners > 0).all() and (partners.astype(int) == 0).all()


@pytest.mark.parametrize("key", ["area", "iscrowd", "id"])
def test_missing_keys(stats, key):
    truth, results = base_case()
    for record in truth["annotations"]:
        del record[key]
    assert stats(truth, results)[:6] == [1, 1, 1, -1, 1, -1]


def test_no_results(stats):
    assert stats(base_case()[0], [])[:3] == [0, 0, 0]


@pytest.mark.parametrize("caps", [[1, 10, 300], [300], [10, 300]])
def test_the_headline_without_a_cap_of_100(stats, capsys, caps):
    assert stats(*base_case(), maxDets=caps)[0] == 1
    assert "IoU=0.50:0.95 | area=   all | maxDets=300 ] = 1.000" in capsys.readouterr().out


def test_the_headline_keeps_the_cap_of_100_where_there_is_one(stats):
    boxes = [[20 * (i % 15), 20 * (i // 15), 10, 10] for i in range(150)]
    case = dataset([annotation(1, box) for box in boxes]), [detection(1, box) for box in boxes]
    assert stats(*case, maxDets=[100, 300, 1000])[:2] == [round(67 / 101, 9), 1]


def test_keypoints_without_a_cap_of_20_or_without_categories(stats):
    def case():
        return shaped_case(1, "keypoints", classes=1, detections=20)

    usual = five_lines(theirs, *case(), "keypoints")["stats"].round(9).tolist()
    assert (
        stats(*case(), "keypoints", maxDets=[50]) == stats(*case(), "keypoints", useCats=0) == usual
    )


@pytest.mark.parametrize("thresholds", [np.arange(0.5, 0.96, 0.05), [0.5, 0.75]])
def test_thresholds_are_found_despite_rounding(stats, thresholds):
    assert stats(*base_case(), iouThrs=thresholds)[:3] == [1, 1, 1]


@pytest.mark.parametrize("box", [[500, 400, 40, -40], [500, 400, -40, -40]])
def test_a_negative_size_is_a_false_alarm(stats, box):
    truth, results = base_case()
    assert stats(truth, [*results, detection(2, box, 0.99)])[0] == round(2 / 3, 9)


def test_float16_does_not_overflow():
    truth, results = base_case()
    results.append(detection(2, [0, 0, 300, 300], 0.99))
    rows = np.array([[r["image_id"], *r["bbox"], r["score"], 1] for r in results], np.float16)
    for record, row in zip(results, rows, strict=True):
        record["bbox"] = list(row[1:5])
    for given in results, rows:
        assert five_lines(ours, truth, given)["stats"][0] == pytest.approx(2 / 3)


@pytest.mark.parametrize("change", [{"bbox": [np.nan] * 4}, {"score": np.nan}, {"score": None}])
def test_numbers_that_are_not_finite_are_refused(stats, change):
    truth, results = base_case()
    with pytest.raises(InputError, match="finite"):
        stats(truth, [results[0], results[1] | change])


def test_a_box_that_is_not_finite_is_refused_on_an_image_without_objects(stats):
    with pytest.raises(InputError, match="finite"):
        stats(dataset([annotation(1, A)], (1, 2)), [detection(1, A), detection(2, [np.nan] * 4)])


def test_polygons_need_their_images_size(stats):
    truth, results = shaped_case(0, "bbox")
    truth["annotations"] = [record for record in truth["annotations"] if not record["iscrowd"]]
    for image in truth["images"]:
        image["width"] = None
    with pytest.raises(InputError, match=r'"width" and "height"|sides'):
        stats(truth, results, "segm")


@pytest.mark.parametrize("key", ["iouThrs", "recThrs"])
@pytest.mark.parametrize("value", [[], ["a"], [np.nan], [[0.5], [0.6]], None])
def test_unusable_grids(key, value):
    with pytest.raises(InputError, match=key):
        five_lines(ours, *base_case(), **{key: value})


@pytest.mark.parametrize("dtype", [str, complex])
def test_an_array_of_other_things(dtype):
    with pytest.raises(InputError, match="real numbers"):
        indexed(ours, base_case()[0]).loadRes(np.ones((1, 7), dtype))


def test_the_collector_runs_again_after_a_refusal(tmp_path):
    known = ours.COCO(saved(tmp_path, "gt.json", {"annotations": [{"image_id": 1}, {"id": 7}]}))
    with pytest.raises(InputError, match="'id': 7"):
        known.getAnnIds()
    assert gc.isenabled()


def test_masks_of_another_size_are_refused(stats):
    truth, results = shaped_case(0, "segm")
    for record in results:
        record["segmentation"] = {"size": [512, 640], "counts": [512 * 640]}
    with pytest.raises(InputError, match="512"):
        stats(truth, results, "segm")


def test_another_skeleton_needs_sigmas(stats):
    truth, results = shaped_case(0, "keypoints")
    for record in *truth["annotations"], *results:
        del record["keypoints"][15:]
    with pytest.raises(InputError, match="kpt_oks_sigmas"):
        stats(truth, results, "keypoints")


@pytest.mark.parametrize("key", ["imgIds", "catIds", "areaRng", "maxDets"])
def test_narrowing_params_after_evaluate_reads_the_right_cells(key):
    late, early = started(ours, *random_case(0)), started(theirs, *random_case(0))
    late.evaluate()
    for evaluation in late, early:
        setattr(evaluation.params, key, getattr(evaluation.params, key)[1:])
    early.evaluate(), early.accumulate(), late.accumulate()
    for name in "precision", "recall", "scores":
        assert_same(late.eval[name], early.eval[name])


def test_recalls_in_any_order():
    grid = np.linspace(0, 1, 11)
    rising, falling = (five_lines(ours, *random_case(0), recThrs=g) for g in (grid, grid[::-1]))
    assert_same(falling["precision"], rising["precision"][:, ::-1])


def test_evaluating_twice_without_categories():
    evaluation = started(ours, *random_case(0), useCats=0)
    evaluation.evaluate()
    first = figures(evaluation)
    evaluation.evaluate()
    assert_same(figures(evaluation), first)


def test_str_is_the_summary(capsys):
    evaluation = started(ours, *base_case())
    evaluation.evaluate(), figures(evaluation)
    assert capsys.readouterr().out.endswith(f"s).\n{evaluation}\n")


def test_entries_that_do_not_fit_their_params_are_refused():
    evaluation = started(ours, *base_case())
    with pytest.raises(InputError, match=r"evaluate\(\) first"):
        evaluation.accumulate()
    evaluation.evaluate()
    with pytest.raises(InputError, match=r"accumulate\(\) first"):
        evaluation.summarize()
    evaluation.params.iouThrs = [0.5]
    with pytest.raises(InputError, match=r"run evaluate\(\) again"):
        evaluation.accumulate()
    evaluation.evalImgs = evaluation.evalImgs * 2
    with pytest.raises(InputError, match="16 entries"):
        evaluation.accumulate()


@pytest.mark.parametrize("from_file", [False, True])
@pytest.mark.parametrize(
    ("results", "message", "kind"),
    [
        ([detection("1", A)], r"such as '1'. The dataset's are like 1, 2", AssertionError),
        ({"annotations": []}, "must be a list", AssertionError),
        ([detection(1, A), {"bbox": A}], 'record 2: .*"image_id"', InputError),
        ([detection(1, A), {"image_id": 1}], 'record 2: .*"bbox"', InputError),
        ([detection(1, A), detection(1, [1, 2])], 'record 2: .*"bbox"', InputError),
        ([{"image_id": 1}], 'record 1: .*"segmentation"', InputError),
        ([{"image_id": 1, "segmentation": [[0, 0, 5, 5, 0, 5]]}], "needs an RLE", InputError),
    ],
)
def test_unusable_results(tmp_path, results, message, kind, from_file):
    given = saved(tmp_path, "dt.json", results) if from_file else copy.deepcopy(results)
    with pytest.raises(kind, match=message) as raised:
        indexed(ours, base_case()[0]).loadRes(given)
    assert isinstance(raised.value, InputError)


def test_unusable_files(tmp_path):
    with pytest.raises(FileNotFoundError):
        ours.COCO(tmp_path / "absent.json")
    with pytest.raises(AssertionError, match="loadRes"):
        ours.COCO(saved(tmp_path, "dt.json", base_case()[1]))
    (tmp_path / "cut.json").write_text('{"annotations": [{"id": 1')
    for load in ours.COCO, ours.COCO().loadRes:
        with pytest.raises(InputError, match="cut short"):
            load(tmp_path / "cut.json")


def messages(*case):
    with warnings.catch_warnings(record=True) as caught:
        warnings.simplefilter("always")
        agree(five_lines, *case)
    assert {warning.filename for warning in caught} <= {figures.__code__.co_filename}
    return " ".join(str(warning.message) for warning in caught)


def spread_case():
    rng = np.random.default_rng(0)
    boxes = np.column_stack([rng.uniform(150, 400, (80, 2)), rng.uniform(20, 70, (80, 2))]).tolist()
    records = [annotation(i % 20, box, 1 + i % 3) for i, box in enumerate(boxes)]
    results = [{**copy.deepcopy(record), "score": rng.random()} for record in records]
    return dataset(records, range(20), (1, 2, 3)), results


def test_clean_input_gets_no_warning():
    assert messages(*spread_case()) == messages(*base_case()) == ""


def test_misread_boxes_get_a_warning_and_the_same_number():
    truth, results = spread_case()
    for record in results:
        x, y, width, height = record["bbox"]
        record["bbox"] = [x, y, x + width, y + height]
    assert "xyxy" in messages(truth, results)


def test_shifted_categories_get_a_warning_and_the_same_number():
    truth, results = spread_case()
    for record in results:
        record["category_id"] -= 1
    said = messages(truth, results)
    assert "does not declare (0)" in said and "1.000" in said


def test_undeclared_or_inverted_objects_get_a_warning():
    results = base_case()[1]
    undeclared = dataset([annotation(1, A), annotation(2, B), annotation(2, STRAY, category=2)])
    assert "does not declare (2)" in messages(undeclared, results)
    inverted = dataset([annotation(1, A), annotation(2, [360, 260, -60, -60])])
    assert "negative width" in messages(inverted, results)


def test_masks_that_go_by_their_boxes_get_a_warning():
    assert 'remove "bbox"' in messages(*shaped_case(0, "bbox"), "segm")


def test_an_ignore_flag_gets_a_warning_unless_it_only_repeats_iscrowd():
    truth, results = base_case()
    truth["annotations"][1]["ignore"] = 1
    assert 'marks 1 of its annotations "ignore"' in messages(truth, results)
    truth["annotations"][1]["iscrowd"] = 1
    assert messages(truth, results) == ""


def test_a_cap_that_cuts_recall_gets_a_warning():
    boxes = [[20 * (i % 15), 20 * (i // 15), 10, 10] for i in range(150)]
    case = dataset([annotation(1, box) for box in boxes]), [detection(1, box) for box in boxes]
    said = messages(*case)
    assert "cut 50 detections" in said and "params.maxDets" in said
