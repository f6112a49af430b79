"""`COCOeval`: evaluate, accumulate and summarize, with every step open to its callers."""

import time
from collections import defaultdict
from collections.abc import Sequence
from functools import cached_property
from typing import Any

import numpy as np

from boxscore.compat.coco_arrays import CocoArrays
from boxscore.compat.pycocotools import mask as maskUtils
from boxscore.compat.pycocotools.coco import Record
from boxscore.compat.pycocotools.overrides import replaceable, replaced
from boxscore.compat.pycocotools.params import (
    Params,
    categories_of,
    snapshot,
    sorted_ids,
)
from boxscore.compat.pycocotools.scoring.cells import (
    Groups,
    area_of,
    best_first,
    evaluate_cell,
    prepared,
    prepared_objects,
)
from boxscore.compat.pycocotools.scoring.doubts import advice_for_callers
from boxscore.compat.pycocotools.scoring.entries import Entry, accumulate_entries
from boxscore.compat.pycocotools.scoring.run import Run
from boxscore.compat.pycocotools.scoring.summary import summarise
from boxscore.geometry.keypoints import oks
from boxscore.support.errors import InputError

__all__ = ["COCOeval", "Params", "maskUtils"]

ARRAYS = "precision", "recall", "scores"
OWN_IOU = maskUtils.iou  # Callers also patch this function, to try another measure.


class COCOeval:
    """Scores the results `cocoDt` against the dataset `cocoGt`.

    Set `params`, then call `evaluate`, `accumulate` and `summarize`. The attributes below are built
    when first read. From then on, or once assigned, they are what the later steps use.

    Attributes:
        ious: For each image and category, the similarity of its detections to its objects.
        evalImgs: The matches of each category, size range and image, in that order.
        eval: "precision" and "scores" [T, R, K, A, M], and "recall" [T, K, A, M].
        stats: The figures that `summarize` printed.
    """

    _run: Run | None = None  # The last evaluation, if the engine did it in one go.
    _curves: tuple[Record, CocoArrays] | None = None  # What `eval` is built from.

    def __init__(self, cocoGt: Any = None, cocoDt: Any = None, iouType: str = "segm") -> None:
        self.cocoGt, self.cocoDt = cocoGt, cocoDt
        self.params = Params(iouType)
        self._paramsEval: Any = {}
        self.stats: Any = []
        if cocoGt is not None:
            self.params.imgIds = _rising(cocoGt.getImgIds())
            self.params.catIds = _rising(cocoGt.getCatIds())

    def __str__(self) -> str:
        curves = self._accumulated()
        return summarise(curves, self.params)[1] if curves else repr(self)

    @cached_property
    def evalImgs(self) -> Any:
        return self._run.entries() if self._run else defaultdict(list)

    @cached_property
    def ious(self) -> dict[tuple[Any, Any], Any]:
        return self._run.ious() if self._run else {}

    @cached_property
    def _gts(self) -> Groups:
        run = self._run
        return prepared_objects(run.truth, run.params) if run else defaultdict(list)

    @cached_property
    def _dts(self) -> Groups:
        run = self._run
        return prepared(run.results, run.params) if run else defaultdict(list)

    @cached_property
    def eval(self) -> Record:
        if self._curves is None:
            return {}
        heading, arrays = self._curves
        return heading | {name: getattr(arrays, name) for name in ARRAYS}

    def evaluate(self) -> None:
        """Match the detections of each image and category in `params`."""
        start, params = time.perf_counter(), self.params
        print("Running per image evaluation...")
        if self.cocoGt is None or self.cocoDt is None:
            raise InputError("evaluate() needs both cocoGt and cocoDt.")
        if params.useSegm is not None:
            params.iouType = "segm" if params.useSegm == 1 else "bbox"
            print(f"useSegm (deprecated) is not None. Running {params.iouType} evaluation")
        print(f"Evaluate annotation type *{params.iouType}*")
        params.imgIds = list(sorted_ids(params.imgIds, "imgIds"))
        if params.useCats:
            params.catIds = list(sorted_ids(params.catIds, "catIds"))
        elif self._paramsEval and np.array_equal(params.catIds, [-1]):
            params.catIds = list(self._paramsEval.catIds)  # `accumulate` overwrote them.
        params.maxDets = sorted(params.maxDets)

        measure = "computeOks" if params.iouType == "keypoints" else "computeIoU"
        if replaced(self, "_prepare", measure, "evaluateImg") or maskUtils.iou is not OWN_IOU:
            self._evaluate_by_cell(getattr(self, measure))
        else:
            with advice_for_callers():
                run = Run(self.cocoGt, self.cocoDt, snapshot(params))
            self._forget("_gts", "_dts", "ious", "evalImgs", "eval", "_curves")
            self._run = run
        self._paramsEval = snapshot(self.params)
        print(f"DONE (t={time.perf_counter() - start:.2f}s).")

    def _evaluate_by_cell(self, measure: Any) -> None:
        self._run = None
        self._prepare()
        params, categories = self.params, categories_of(self.params)
        self.ious = {(i, k): measure(i, k) for i in params.imgIds for k in categories}
        self.evalImgs = [
            self.evaluateImg(image, category, ends, params.maxDets[-1])
            for category in categories
            for ends in params.areaRng
            for image in params.imgIds
        ]

    @replaceable
    def _prepare(self) -> None:
        """Group the annotations in `params` by image and category, as `_gts` and `_dts`."""
        self._gts = prepared_objects(self.cocoGt, self.params)
        self._dts = prepared(self.cocoDt, self.params)
        self.evalImgs, self.eval = defaultdict(list), {}

    @replaceable
    def computeIoU(self, imgId: Any, catId: Any) -> Any:
        """[detection, object] IoUs, best score first and up to the cap. [] if a side is empty."""
        objects, detections = self._cell(imgId, catId)
        if not objects or not detections:
            return []
        if self.params.iouType not in ("bbox", "segm"):
            raise InputError('computeIoU() needs the iouType "bbox" or "segm".')
        key = "bbox" if self.params.iouType == "bbox" else "segmentation"
        found = [record[key] for record in best_first(detections, self.params.maxDets[-1])]
        crowds = [int(record.get("iscrowd") or 0) for record in objects]
        return maskUtils.iou(found, [record[key] for record in objects], crowds)

    @replaceable
    def computeOks(self, imgId: Any, catId: Any) -> Any:
        """Like `computeIoU`, with object keypoint similarity."""
        objects, detections = self._cell(imgId, catId)
        if not objects or not detections:
            return []
        with advice_for_callers():
            return oks(
                [record["keypoints"] for record in objects],
                [record["keypoints"] for record in best_first(detections, self.params.maxDets[-1])],
                areas=list(map(area_of, objects)),
                boxes=[record["bbox"] for record in objects],
                sigmas=getattr(self.params, "kpt_oks_sigmas", None),
            ).T

    @replaceable
    def evaluateImg(self, imgId: Any, catId: Any, aRng: Any, maxDet: int) -> Entry | None:
        """One entry of `evalImgs`, from `_gts`, `_dts` and `ious`."""
        objects, detections = self._cell(imgId, catId)
        if not objects and not detections:
            return None
        key, thresholds = (imgId, catId), self.params.iouThrs
        return evaluate_cell(key, objects, detections, self.ious[key], thresholds, aRng, maxDet)

    def _cell(self, image: Any, category: Any) -> tuple[Sequence[Record], Sequence[Record]]:
        if self.params.useCats:
            key = image, category
            return self._gts.get(key, ()), self._dts.get(key, ())
        keys = [(image, own) for own in dict.fromkeys(self.params.catIds)]
        return (
            [record for key in keys for record in self._gts.get(key, ())],
            [record for key in keys for record in self._dts.get(key, ())],
        )

    def accumulate(self, p: Params | None = None) -> None:
        """Turn the matches into `eval`, for `p` or `params`. They may narrow what was evaluated."""
        print("Accumulating evaluation results...")
        start, params = time.perf_counter(), p or self.params
        if not self._paramsEval:
            raise InputError("Please run evaluate() first")
        params.catIds = params.catIds if params.useCats else [-1]
        axes = params.iouThrs, params.recThrs, params.catIds, params.areaRng, params.maxDets
        heading = {
            "params": params,
            "counts": list(map(len, axes)),
            "date": time.strftime("%Y-%m-%d %H:%M:%S"),
        }
        run = self._run
        arrays = run.accumulate() if run and run.answers(params, self._paramsEval) else None
        if arrays and "evalImgs" not in vars(self):
            self._curves = heading, arrays
            self._forget("eval")
        else:
            self.eval = heading | accumulate_entries(self.evalImgs, self._paramsEval, params)
        print(f"DONE (t={time.perf_counter() - start:.2f}s).")

    def summarize(self) -> None:
        """Print the usual figures, and keep them as `stats`. An undefined one is -1."""
        if not (curves := self._accumulated()):
            raise InputError("Please run accumulate() first")
        self.stats, text = summarise(curves, self.params)
        print(text)

    def _accumulated(self) -> CocoArrays | Record:
        return self._curves[1] if self._curves and "eval" not in vars(self) else self.eval

    def _forget(self, *names: str) -> None:
        for name in names:
            vars(self).pop(name, None)


def _rising(ids: Any) -> list[Any]:
    try:
        return sorted(ids)
    except TypeError:  # Numbers and strings together.
        return list(sorted_ids(ids, "ids").tolist())
