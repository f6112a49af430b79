"""Whatever a caller changes, at whatever step, has the effect that it has in pycocotools."""

import copy
import errno
import json
import os
import pickle
from pathlib import Path

import numpy as np
import pytest

from boxscore.compat.pycocotools.loading import text
from tests.dropin.both import agree, figures, five_lines, ours, saved, shaped_case, started
from tests.helpers.cases import random_case


def move(records):
    for record in records:
        record["bbox"] = [record["bbox"][0] + 9, *record["bbox"][1:]]


def set_all(records, **values):
    for record in records:
        record.update(values)


def drop_half(coco):
    coco.dataset["annotations"] = coco.dataset["annotations"][::2]
    coco.createIndex()


def replace_by_id(coco):
    for own, record in coco.anns.items():
        coco.anns[own] = {**record, "area": 5}


def edit_a_shallow_copy(coco):
    move(copy.copy(coco).anns.values())


EDITS = {
    "dataset": lambda coco: move(coco.dataset["annotations"]),
    "anns": lambda coco: set_all(coco.anns.values(), area=5),
    "loadAnns": lambda coco: move(coco.loadAnns(coco.getAnnIds()[::2])),
    "imgToAnns": lambda coco: coco.imgToAnns.pop(min(coco.imgs)),
    "assigned imgToAnns": lambda coco: setattr(coco, "imgToAnns", {}),
    "category": lambda coco: set_all(coco.anns.values(), category_id=min(coco.cats)),
    "createIndex": drop_half,
    "replaced": replace_by_id,
    "shallow copy": edit_a_shallow_copy,
}


@pytest.fixture
def files(tmp_path):
    truth, results = random_case(0, coarse=False)
    return saved(tmp_path, "gt.json", truth), saved(tmp_path, "dt.json", results)


@pytest.mark.parametrize("side", ["cocoGt", "cocoDt"])
@pytest.mark.parametrize("edit", EDITS)
def test_edits_between_two_evaluations(files, edit, side):
    def caller(api):
        evaluation = started(api, *files)
        evaluation.evaluate()
        before = figures(evaluation)
        EDITS[edit](getattr(evaluation, side))
        evaluation.evaluate()
        return before, figures(evaluation)

    before, after = agree(caller)
    assert not np.array_equal(before["precision"], after["precision"])


@pytest.mark.parametrize("edit", [move, lambda records: set_all(records, score=1, area=5)])
def test_edits_to_results_that_came_as_a_list(edit):
    def caller(api, truth, results):
        evaluation = started(api, truth, results)
        records = evaluation.cocoDt.dataset["annotations"]
        added = [(record["id"], record["area"], record["iscrowd"]) for record in records]
        edit(records)
        evaluation.evaluate()
        return figures(evaluation), added

    agree(caller, *random_case(0))


def test_the_callers_own_list_is_left_unchanged():
    truth, results = random_case(0)
    evaluation = started(ours, truth, results)
    evaluation.evaluate()
    assert "segmentation" in evaluation.cocoDt.anns[1]
    assert results == random_case(0)[1]


def test_edits_after_evaluate_do_not_reach_its_matches(files):
    def caller(api):
        evaluation = started(api, *files)
        evaluation.evaluate()
        move(evaluation.cocoDt.anns.values())
        return figures(evaluation), evaluation.ious, evaluation.evalImgs

    agree(caller)


def test_an_edited_image_size_changes_how_polygons_are_drawn(tmp_path):
    def caller(api, *case):
        evaluation = started(api, *case, "segm")
        set_all(evaluation.cocoGt.imgs.values(), width=70, height=90)
        evaluation.evaluate()
        return figures(evaluation)

    truth, results = shaped_case(0, "bbox")
    truth["annotations"] = [record for record in truth["annotations"] if not record["iscrowd"]]
    case = saved(tmp_path, "gt.json", truth), results
    assert agree(caller, *case)["stats"][0] != agree(five_lines, *case, "segm")["stats"][0]


@pytest.fixture(params=["memory", "disk", "full disk"])
def kept_in(request, monkeypatch):
    def fail(copy, source, start, length):
        if not start:
            return os.write(copy, os.pread(source, 9, 0))
        raise OSError(errno.ENOSPC, "No space left on device")

    if request.param != "memory":
        monkeypatch.setattr(text, "ON_DISK_FROM_BYTES", 1)
    if request.param == "full disk":
        monkeypatch.setattr(os, "sendfile", fail, raising=False)


def test_files_may_change_or_vanish_after_loading(files, kept_in):
    evaluation, wanted = started(ours, *files), started(ours, *files)
    wanted = wanted.cocoGt.dataset, wanted.cocoDt.dataset
    assert wanted[0] == json.loads(Path(files[0]).read_text())
    Path(files[0]).unlink(), Path(files[1]).write_text("[]")
    for own in pickle.loads(pickle.dumps(evaluation)), evaluation:
        assert (own.cocoGt.dataset, own.cocoDt.dataset) == wanted


def test_images_are_shared_with_results_but_their_list_is_not(files):
    def caller(api):
        known = api.COCO(files[0])
        found = known.loadRes(files[1])
        set_all(found.imgs.values(), seen=True)
        del known.dataset["images"][0]
        return known.dataset["images"], found.dataset["images"], known.getImgIds()

    agree(caller)


def test_edited_entries_and_arrays(files):
    def caller(api):
        evaluation = started(api, *files)
        evaluation.evaluate()
        for number, entry in enumerate(evaluation.evalImgs):
            if entry and number % 3 == 0:
                entry["dtIgnore"][::2] = True
            elif entry and number % 3 == 1:
                entry["dtScores"] = [1 - score for score in entry["dtScores"]]
                entry["gtIgnore"][:1] = 1
        evaluation.evalImgs[2] = None
        from_entries = copy.deepcopy(figures(evaluation))
        evaluation.evaluate()
        evaluation.accumulate()
        evaluation.eval["precision"][:, :, 0] = -1
        evaluation.eval["recall"] = evaluation.eval["recall"] / 2
        evaluation.summarize()
        return from_entries, evaluation.stats

    agree(caller)


def test_other_recalls_at_accumulate(files):
    def caller(api):
        evaluation = started(api, *files)
        evaluation.evaluate()
        params = copy.deepcopy(evaluation.params)
        params.recThrs = np.linspace(0, 1, 11)
        evaluation.accumulate(params)
        return evaluation.eval["precision"], evaluation.eval["params"] is params

    agree(caller)


def test_edits_between_the_steps_of_a_cell(files):
    def caller(api):
        evaluation = started(api, *files)
        evaluation.evaluate()
        key = max(evaluation.ious, key=lambda key: np.size(evaluation.ious[key]))
        entries = []

        def look(ends=(0, 1e10), cap=100):
            entries.append(evaluation.evaluateImg(*key, list(ends), cap))

        look(), look()
        evaluation.ious[key][:] = 0.6
        look((0, 1024))
        evaluation._gts[key][0]["ignore"] = 1
        look((1024, 9216))
        evaluation.params.iouThrs = np.array([0.1, 0.7])
        look((9216, 1e10)), look((5, 5000), 2)
        return entries

    agree(caller)


def halved(original):
    return lambda self, *key: np.multiply(original(self, *key), 0.8)


def without_small_objects(original):
    def prepare(self):
        original(self)
        for records in self._gts.values():
            set_all([record for record in records if record["area"] < 2000], ignore=1)

    return prepare


def without_first_image(original):
    return lambda self, image, *rest: (
        None if image == min(self.params.imgIds) else original(self, image, *rest)
    )


@pytest.mark.parametrize("how", ["subclass", "instance", "patch"])
@pytest.mark.parametrize(
    ("name", "wrap", "iou_type"),
    [
        ("computeIoU", halved, "bbox"),
        ("computeIoU", halved, "segm"),
        ("computeOks", halved, "keypoints"),
        ("_prepare", without_small_objects, "bbox"),
        ("evaluateImg", without_first_image, "bbox"),
    ],
)
def test_overrides(monkeypatch, how, name, wrap, iou_type):
    def caller(api, *case):
        method = wrap(getattr(api.COCOeval, name))
        kind = type("Custom", (api.COCOeval,), {name: method}) if how == "subclass" else None
        evaluation = started(api, *case, iou_type, kind)
        if how == "instance":
            setattr(evaluation, name, method.__get__(evaluation))
        elif how == "patch":
            monkeypatch.setattr(api.COCOeval, name, method)
        evaluation.evaluate()
        return figures(evaluation), evaluation.evalImgs

    case = shaped_case(0, iou_type, coarse=False)
    plain = five_lines(ours, *copy.deepcopy(case), iou_type)
    assert agree(caller, *case)[0]["stats"][0] != plain["stats"][0]


@pytest.mark.parametrize("name", ["getAnnIds", "loadAnns", "createIndex", "annToRLE"])
def test_overrides_in_coco(tmp_path, name):
    def caller(api, path, results):
        def fewer(self, *arguments, **keywords):
            return getattr(api.COCO, name)(self, *arguments, **keywords)[::2]

        def index_fewer(self):
            del self.dataset["annotations"][::2]
            api.COCO.createIndex(self)

        def filled(self, record):
            return api.mask.frPyObjects(np.array([record["bbox"]], float), 480, 640)[0]

        method = {"createIndex": index_fewer, "annToRLE": filled}.get(name, fewer)
        known = type("Custom", (api.COCO,), {name: method})(path)
        evaluation = api.COCOeval(known, known.loadRes(results), "segm")
        evaluation.evaluate()
        return figures(evaluation)

    truth, results = shaped_case(0, "segm", coarse=False)
    path = saved(tmp_path, "gt.json", truth)
    plain = five_lines(ours, path, copy.deepcopy(results), "segm")
    assert agree(caller, path, results)["stats"][0] != plain["stats"][0]


def test_a_patched_iou_function(monkeypatch, files):
    def caller(api):
        original = api.mask.iou
        monkeypatch.setattr(api.mask, "iou", lambda *sides: np.multiply(original(*sides), 0.8))
        return five_lines(api, *files)

    plain = five_lines(ours, *files)
    assert agree(caller)["stats"][0] < plain["stats"][0]
