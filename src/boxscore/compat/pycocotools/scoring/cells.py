"""One image and category at a time, for callers who drive or override the steps."""

import math
from collections import defaultdict
from collections.abc import Sequence
from functools import lru_cache
from typing import Any

import numpy as np

from boxscore.compat.pycocotools import mask
from boxscore.compat.pycocotools.coco import Record, indexed_annotations
from boxscore.compat.pycocotools.kernels.cells import write_entry
from boxscore.compat.pycocotools.params import Params, distinct_ids
from boxscore.compat.pycocotools.scoring.entries import Entry, flags_by_row
from boxscore.engine import Lanes
from boxscore.engine.kernels.claiming import Claimer
from boxscore.protocols import resolve_protocol
from boxscore.support.arrays import Floats, Words
from boxscore.support.errors import InputError, show
from boxscore.tables.conversion import to_numpy

type Groups = dict[tuple[Any, Any], list[Record]]

NO, YES = b"\0", b"\1"
EVERY_LANE = 2**64 - 1


def prepared(coco: Any, params: Params) -> Groups:
    """The caller's own dicts. For masks, each one's segmentation becomes a compressed RLE."""
    images = distinct_ids(params.imgIds, "imgIds").tolist()
    categories = distinct_ids(params.catIds, "catIds").tolist() if params.useCats else []
    groups, wanted = defaultdict(list), set(categories)
    for record in indexed_annotations(coco, images, categories):
        if not wanted or record["category_id"] in wanted:
            if params.iouType == "segm":
                record["segmentation"] = coco.annToRLE(record)
            groups[record["image_id"], record["category_id"]].append(record)
    return groups


def prepared_objects(coco: Any, params: Params) -> Groups:
    """Likewise, and each one's `ignore` says whether it is a crowd or a pose with no points."""
    groups = prepared(coco, params)
    for records in groups.values():
        for record in records:
            record["ignore"] = record.get("iscrowd", False)
            if params.iouType == "keypoints":
                points = record.get("num_keypoints", sum(v > 0 for v in record["keypoints"][2::3]))
                record["ignore"] = points == 0 or record["ignore"]
    return groups


def area_of(record: Any) -> Any:
    """A prepared annotation's stored area, else its shape's."""
    try:
        if (area := record.get("area")) is None:
            shape = record.get("segmentation")
            area = (
                mask.area(shape) if type(shape) is dict else record["bbox"][2] * record["bbox"][3]
            )
        if math.isfinite(area):
            return area
    except LookupError, TypeError:
        pass
    raise InputError(f'An annotation needs a finite "area" or shape, but found {show(record)}.')


def best_first(detections: Sequence[Record], cap: int) -> list[Record]:
    """The detections under the cap. Ties keep their order."""
    return sorted(detections, key=_score_of, reverse=True)[:cap]


def evaluate_cell(
    key: tuple[Any, Any],
    objects: Sequence[Record],
    detections: Sequence[Record],
    ious: Any,
    thresholds: Any,
    ends: Any,
    cap: int,
) -> Entry:
    """An entry from prepared annotations. `ious` is a matrix, or empty if nothing can match."""
    (low, high), detections = ends, best_first(detections, cap)
    lanes = len(thresholds)
    true = [
        (r.get("id"), YES if low <= area_of(r) <= high and not r["ignore"] else NO) for r in objects
    ]
    found = [
        (r.get("id"), r["score"], (NO if low <= abs(area_of(r)) <= high else YES) * lanes)
        for r in detections
    ]
    matches = []
    if objects and detections and len(ious):
        matrix = to_numpy(ious)
        if matrix.ndim != 2 or len(matrix) < len(found) or matrix.shape[1] < len(true):
            raise InputError(
                f"The IoUs of image {show(key[0])} need a row for each of {len(found)} detections "
                f"and a column for each of {len(true)} objects, but have shape {[*matrix.shape]}."
            )
        matrix = matrix[: len(found), : len(true)].astype(np.float64, copy=False)
        matches = _matches(matrix, objects, true, thresholds)
    entry: Entry = write_entry(*key, ends, cap, (true, found, matches), 0, lanes)
    return entry


def _score_of(detection: Record) -> Any:
    try:
        if math.isfinite(score := detection["score"]):
            return score
    except LookupError, TypeError:
        pass
    raise InputError(f'cocoDt: "score" must be a finite number, but found {show(detection)}.')


def _matches(
    matrix: Floats, objects: Sequence[Record], rows: list[tuple[Any, bytes]], thresholds: Any
) -> list[tuple[int, int, bytes]]:
    """Calls the engine's matcher itself, since building tables would take far longer."""
    bars, floor, by_threshold = _lanes(tuple(np.asarray(thresholds).tolist()))
    passing = matrix >= floor
    if not (similarity := matrix[passing]).size:
        return []
    detection, target = np.array(passing.nonzero(), np.int32)
    counted = np.array([EVERY_LANE * flag[0] for _, flag in rows], np.uint64)
    reusable = bytes([bool(record.get("iscrowd") and record["ignore"]) for record in objects])
    won = np.zeros((len(by_threshold), len(target)), np.uint64)
    for word, threshold_lanes in enumerate(by_threshold):
        Claimer(
            bars=bars,
            threshold_lanes=threshold_lanes,
            second_choice=True,
            last_object_wins=True,
            counted=counted,
            reusable=reusable,
            group=bytes(len(rows)),
            scores=np.zeros(len(matrix)),
            taken=np.zeros(len(rows), np.uint64),
            outcomes=np.zeros((len(matrix), 2), np.uint64),
        ).claim(detection, target, similarity, won[word])
    return list(zip(detection.tolist(), target.tolist(), flags_by_row(won), strict=True))


@lru_cache(maxsize=16)
def _lanes(thresholds: tuple[Any, ...]) -> tuple[Floats, float, list[Words]]:
    bars = resolve_protocol({"iou": thresholds}).bars
    return np.array(bars), min(bars), list(Lanes(1, len(bars)).by_threshold)
