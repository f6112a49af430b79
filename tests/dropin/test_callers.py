"""The sequences of calls that training frameworks make, each run on both libraries."""

import copy
import importlib.util
import pickle
import subprocess
import sys
import textwrap

import numpy as np
import pytest
from PIL import Image

from tests.dropin.both import IOU_TYPES, agree, figures, indexed, saved, shaped_case, started
from tests.helpers.cases import STRAY, base_case, detection, random_case


def stock_batch(evaluation):
    evaluation.evaluate()
    return evaluation.evalImgs


def detr_batch(evaluation):
    """DETR and older torchvision drive the steps themselves."""
    params = evaluation.params
    assert params.useSegm is None
    params.imgIds, params.catIds = list(np.unique(params.imgIds)), list(np.unique(params.catIds))
    evaluation._prepare()
    measure = evaluation.computeOks if params.iouType == "keypoints" else evaluation.computeIoU
    evaluation.ious = {(i, k): measure(i, k) for i in params.imgIds for k in params.catIds}
    evaluation._paramsEval = copy.deepcopy(params)
    return [
        evaluation.evaluateImg(image, category, ends, params.maxDets[-1])
        for category in params.catIds
        for ends in params.areaRng
        for image in params.imgIds
    ]


def batch_by_batch(api, truth, results, iou_type, run_batch, batch_size):
    """Two ranks whose sampler repeats an image, merged through pickle."""
    known = copy.deepcopy(api.COCO(truth))
    images, gathered = known.getImgIds(), []
    for shard in images[::2], images[1::2] + images[:1]:
        evaluation = api.COCOeval(known, iouType=iou_type)
        for start in range(0, len(shard), batch_size):
            batch = shard[start : start + batch_size]
            found = [dict(record) for record in results if record["image_id"] in batch]
            evaluation.cocoDt = api.COCO.loadRes(known, found) if found else api.COCO()
            evaluation.params.imgIds = list(np.unique(batch))
            shape = -1, len(evaluation.params.areaRng), len(batch)
            entries = np.asarray(run_batch(evaluation)).reshape(shape)
            gathered.append(pickle.loads(pickle.dumps((evaluation.params.imgIds, entries))))
    ids, first = np.unique(np.concatenate([ids for ids, _ in gathered]), return_index=True)
    merged = np.concatenate([entries for _, entries in gathered], 2)[..., first]
    evaluation.evalImgs, evaluation.params.imgIds = list(merged.flatten()), list(ids)
    evaluation._paramsEval = copy.deepcopy(evaluation.params)
    return figures(evaluation), evaluation.evalImgs


@pytest.mark.parametrize("run_batch", [stock_batch, detr_batch])
@pytest.mark.parametrize("iou_type", IOU_TYPES)
@pytest.mark.parametrize("batch_size", [1, 3])
def test_torchvision_and_detr(tmp_path, run_batch, iou_type, batch_size):
    truth, results = shaped_case(9, iou_type, images=7)
    results = [record for record in results if record["image_id"] != truth["images"][2]["id"]]
    agree(
        batch_by_batch, saved(tmp_path, "gt.json", truth), results, iou_type, run_batch, batch_size
    )


@pytest.mark.parametrize("run_batch", [stock_batch, detr_batch])
@pytest.mark.parametrize("seed", range(3))
def test_entries_with_more_than_64_thresholds(run_batch, seed):
    def caller(api, *case):
        return run_batch(started(api, *case, iouThrs=np.arange(71) / 70, maxDets=[1, 2, 5]))

    agree(caller, *random_case(seed))


@pytest.mark.parametrize("run_batch", [stock_batch, detr_batch])
def test_every_batch_counts(tmp_path, run_batch):
    truth, results = base_case()
    case = saved(tmp_path, "gt.json", truth), [*results, detection(2, STRAY, 0.99)]
    assert agree(batch_by_batch, *case, "bbox", run_batch, 1)[0]["stats"][0] == pytest.approx(2 / 3)


def test_old_torchvision_assigns_the_index():
    def caller(api, truth, results):
        found, loaded = api.COCO(), indexed(api, truth).loadRes(results)
        for name in "dataset", "anns", "imgs", "cats", "imgToAnns", "catToImgs":
            setattr(found, name, getattr(loaded, name))
        evaluation = api.COCOeval(indexed(api, truth), found, "bbox")
        evaluation.evaluate()
        return figures(evaluation)

    agree(caller, *random_case(1))


def test_detectron2_replaces_summarize():
    def caller(api, *case):
        class MaxDets(api.COCOeval):
            def summarize(self):
                top = self.eval["precision"][..., 0, self.params.maxDets.index(500)]
                self.stats = np.array([top[top > -1].mean()])

        evaluation = started(api, *case, kind=MaxDets, maxDets=[1, 10, 500])
        evaluation.evaluate()
        return figures(evaluation)

    agree(caller, *random_case(2))


def test_detectron2_brings_its_own_skeleton():
    truth, results = shaped_case(2, "keypoints")
    for record in *truth["annotations"], *results:
        del record["keypoints"][15:]

    def caller(api, *case):
        evaluation = started(api, *case, "keypoints", kpt_oks_sigmas=np.linspace(0.05, 0.2, 5))
        evaluation.evaluate()
        return figures(evaluation)

    agree(caller, truth, results)


def test_detectron2_fast_evaluator_takes_the_prepared_cells():
    def caller(api, *case):
        class Fast(api.COCOeval):
            def evaluate(self):
                self._prepare()
                keys = [(i, k) for i in self.params.imgIds for k in self.params.catIds]
                self.ious = {key: self.computeIoU(*key) for key in keys}
                self.cells = [(self._gts[key], self._dts[key], self.ious[key]) for key in keys]
                self._paramsEval = copy.deepcopy(self.params)

            def accumulate(self):
                shape = 10, 101, len(self._paramsEval.catIds), 4, 3
                precision = np.random.default_rng(0).random(shape)
                self.eval = {"precision": precision, "recall": precision[:, 0], "scores": precision}
                self.eval["counts"] = list(shape)

        evaluation = started(api, *case, kind=Fast)
        evaluation.evaluate()
        return figures(evaluation), evaluation.cells

    agree(caller, *random_case(3))


@pytest.mark.parametrize("from_files", [False, True])
def test_detectron2_rotated_boxes_have_five_numbers(tmp_path, from_files):
    def caller(api, *case):
        class Rotated(api.COCOeval):
            def computeIoU(self, image, category):
                objects = self._gts[image, category]
                found = sorted(self._dts[image, category], key=lambda record: -record["score"])
                if not objects or not found:
                    return []
                a, b = (np.array([r["bbox"] for r in side], float) for side in (found, objects))
                upright = api.mask.iou(a[:, :4], b[:, :4], [0] * len(b))
                return (upright * np.cos(a[:, 4:] - b[:, 4])).astype(np.float32)

        evaluation = started(api, *case, kind=Rotated)
        evaluation.evaluate()
        return figures(evaluation)

    case = truth, results = random_case(4, coarse=False)
    for number, record in enumerate([*truth["annotations"], *results]):
        record["bbox"].append(number % 5 / 10)
    if from_files:
        case = saved(tmp_path, "gt.json", truth), saved(tmp_path, "dt.json", results)
    assert agree(caller, *case)["stats"][0] > 0


@pytest.mark.parametrize("proposals", [False, True])
def test_mmdetection_subclasses_coco(tmp_path, proposals):
    def caller(api, truth, results):
        class Wrapped(api.COCO):
            def __init__(self, annotation_file=None):
                super().__init__(annotation_file=annotation_file)
                self.img_ann_map, self.cat_img_map = self.imgToAnns, self.catToImgs

        known = Wrapped(annotation_file=truth)
        evaluation = api.COCOeval(known, known.loadRes(results), "bbox")
        params = evaluation.params
        params.catIds = categories = known.getCatIds(
            [c["name"] for c in known.cats.values()], [], []
        )
        params.imgIds, params.maxDets = known.getImgIds([], []), [100, 300, 1000]
        params.iouThrs, params.useCats = np.linspace(0.5, 0.95, 10), int(not proposals)
        evaluation.evaluate()
        names = [known.loadCats(category)[0]["name"] for category in categories]
        ids = known.getAnnIds(params.imgIds[:1], [], [], None)
        return figures(evaluation), names, ids, known.cat_img_map

    truth, results = random_case(5, images=1, classes=2, objects=30, detections=260)
    stats = agree(caller, saved(tmp_path, "gt.json", truth), saved(tmp_path, "dt.json", results))
    assert stats[0]["stats"][0] > 0


def test_torchmetrics_assigns_both_datasets_and_edits_areas():
    def caller(api, truth, results):
        for image in truth["images"]:
            image["width"], image["height"] = 1, 1  # RLEs carry their own size.
        for record in truth["annotations"]:
            record["segmentation"] = indexed(api, sized).annToRLE(record)
        found = [
            {**record, "id": i, "iscrowd": 0, "area": 1} for i, record in enumerate(results, 1)
        ]
        for record in found:
            encoded = record["segmentation"]
            record["segmentation"] = {"size": (480, 640), "counts": encoded["counts"].encode()}
            record["area_segm"] = api.mask.area(record["segmentation"])
        known, found = indexed(api, truth), indexed(api, truth | {"annotations": found})
        for record in found.dataset["annotations"]:
            record["area"] = record["area_segm"]
        evaluation, by_class = api.COCOeval(known, found, iouType="segm"), []
        evaluation.params.iouThrs = np.linspace(0.5, 0.95, 10, dtype=np.float32).astype(float)
        evaluation.params.recThrs = np.linspace(0, 1, 101, dtype=np.float32).astype(float)
        for categories in known.getCatIds(), *([own] for own in known.getCatIds()):
            evaluation.params.catIds = categories
            evaluation.evaluate()
            by_class.append((figures(evaluation), evaluation.ious))
        return by_class

    case = shaped_case(6, "segm")
    sized = {"images": copy.deepcopy(case[0]["images"])}
    agree(caller, *case)


def run_script(script, *arguments):
    command = [sys.executable, "-c", textwrap.dedent(script), *map(str, arguments)]
    done = subprocess.run(command, capture_output=True, text=True, check=False)
    assert done.returncode == 0, done.stderr


def test_install_answers_every_spelling_of_the_import():
    run_script("""
        import importlib.util
        import boxscore.compat.pycocotools as ours
        ours.install()
        import pycocotools.mask as mask_util, pycocotools._mask, pycocotools.coco
        from pycocotools import mask
        from pycocotools.coco import COCO, _isArrayLike
        from pycocotools.cocoeval import COCOeval, Params, maskUtils
        assert mask_util is mask is maskUtils is pycocotools._mask is ours.mask
        assert (pycocotools.coco.COCO, COCOeval, Params) == (ours.COCO, ours.COCOeval, ours.Params)
        assert importlib.util.find_spec("pycocotools")
    """)


def test_the_real_torchmetrics_and_torchvision_on_top_of_install(tmp_path):
    """One process runs them before and after `install`, since importing torch is slow."""
    for library in "torchmetrics", "torchvision":
        if not importlib.util.find_spec(library):
            pytest.skip(f"{library} is not installed")
    truth, results = shaped_case(7, "bbox", objects=12, detections=24, coarse=False)
    for image in truth["images"]:
        image["file_name"] = f"{image['id']}.png"
        Image.new("RGB", (640, 480)).save(tmp_path / image["file_name"])
    saved(tmp_path, "gt.json", truth), saved(tmp_path, "dt.json", results)
    run_script(
        """
        import sys, torch
        from torchmetrics.detection import MeanAveragePrecision
        from torchvision.datasets import CocoDetection, wrap_dataset_for_transforms_v2
        import boxscore.compat.pycocotools as ours

        folder, types = sys.argv[1], ("bbox", "segm")
        truth, results = f"{folder}/gt.json", f"{folder}/dt.json"

        def use():
            inputs = MeanAveragePrecision().coco_to_tm(results, truth, types)
            metric = MeanAveragePrecision("xywh", types, class_metrics=True, extended_summary=True)
            metric.update(*inputs)
            figures = metric.compute()
            dataset = CocoDetection(folder, truth)
            wrapped = wrap_dataset_for_transforms_v2(dataset, target_keys=("boxes", "masks"))
            masks = [wrapped[i][1] for i in range(len(dataset)) if dataset[i][1]]
            return (inputs, figures, masks), [target for _, target in dataset], dataset.coco

        theirs, their_targets, their_coco = use()
        ours.install()
        got, targets, coco = use()
        assert isinstance(coco, ours.COCO) and not isinstance(their_coco, ours.COCO)
        assert MeanAveragePrecision()._coco_backend.cocoeval is ours.COCOeval
        assert targets == their_targets and got[1]["segm_map"] > 0 and got[2]
        torch.testing.assert_close(got, theirs, rtol=0, atol=0)
        """,
        tmp_path,
    )
