"""Batches as flat arrays, which torchmetrics can join across ranks, and those as two tables."""

import json
import warnings
from collections.abc import Mapping, Sequence
from itertools import chain
from typing import Any

import numpy as np

from boxscore.alignment import Dataset
from boxscore.streaming.entries import images_of, masks_in
from boxscore.streaming.kernels.columns import Column
from boxscore.streaming.labels import Vocabulary
from boxscore.streaming.rows import Rows, box_column
from boxscore.support.arrays import Array, Floats
from boxscore.support.errors import InputError
from boxscore.tables import Classes, Encoded, Images, Masks, Origin, Predictions, Truth
from boxscore.tables.ids import encode
from boxscore.tables.layouts import convert

SIDES = "detection", "groundtruth"
FIELDS = {"detection": ("labels", "scores"), "groundtruth": ("labels", "iscrowd", "area")}
# Each image's place in its rank's stream. It is filled only while ranks are synchronised.
TURNS = "image_turns"


def state_types(iou_types: Sequence[str]) -> dict[str, type]:
    """The name and type of each array. Masks are lines of JSON, one list of RLEs per image."""
    types: dict[str, type] = {TURNS: np.int64}
    for side in SIDES:
        types |= {f"{side}_counts": np.int64, f"{side}_fields": np.float64}
        if "bbox" in iou_types:
            types[f"{side}_boxes"] = np.float64
        if "segm" in iou_types:
            types[f"{side}_masks"] = np.uint8
    return types


def flatten(preds: Any, target: Any, layout: str, iou_types: Sequence[str]) -> dict[str, Array]:
    """Check a batch and copy it into arrays."""
    found, true = images_of(preds, "preds", layout), images_of(target, "target", layout)
    if len(found) != len(true):
        raise InputError(
            f"preds and target must have the same length, but have {len(found)} and {len(true)}."
        )
    columns = [Column("scores")], [Column("iscrowd", default=0), Column("area", default=0)]
    if "bbox" in iou_types:
        columns[0].append(Column("boxes", (4,)))
        columns[1].append(box_column(layout))
    arrays: dict[str, Array] = {}
    masks = []
    sides = zip(SIDES, ("preds", "target"), (found, true), columns, strict=True)
    for side, name, images, own in sides:
        rows = Rows(name, Vocabulary(None), own, layout)
        counts = [_append(rows, entries, index) for index, entries in enumerate(images)]
        arrays[f"{side}_counts"] = np.array(counts, np.int64)
        arrays[f"{side}_fields"] = np.array(list(map(rows.column, FIELDS[side]))).ravel("F")
        if "bbox" in iou_types:
            arrays[f"{side}_boxes"] = rows.column("boxes").flatten()
        if "segm" in iou_types:
            origins = map(rows.origin, range(len(images)))
            masks.append([*map(masks_in, images, origins, counts, strict=True)])
            lines = "".join(json.dumps(part.segmentations()) + "\n" for part in masks[-1])
            arrays[f"{side}_masks"] = np.frombuffer(bytearray(lines, "ascii"), np.uint8)
    for both in zip(*masks, strict=True):
        Masks.concatenate(both).common_size()
    return arrays


def tables(state: Mapping[str, Array], layout: str) -> Dataset:
    """Truth and predictions with boxes, masks or both. Images are numbered as they came."""
    count = len(state["detection_counts"])
    images = Images(np.arange(count))
    # The ranks take turns, which restores the order of a dataset that a sampler dealt out.
    number = (
        np.argsort(np.argsort(state[TURNS], kind="stable")) if len(state[TURNS]) else images.ids
    )
    fields = {side: state[f"{side}_fields"].reshape(-1, len(FIELDS[side])).T for side in SIDES}
    labels = np.concatenate([fields[side][0] for side in SIDES]).astype(np.int64)
    classes = Classes(np.sort(encode(labels, "labels", Origin("labels"))[1]))

    def columns(side: str, name: str) -> dict[str, Any]:
        image = np.repeat(number.astype(np.int32), state[f"{side}_counts"])
        given: dict[str, Any] = {"image_ids": Encoded(image, images.ids), "labels": fields[side][0]}
        if (boxes := state.get(f"{side}_boxes")) is not None:
            given["boxes"] = _not_inverted(convert(boxes.reshape(-1, 4), layout, "xywh"), layout)
        if (text := state.get(f"{side}_masks")) is not None:
            given["masks"] = list(chain(*map(json.loads, text.tobytes().splitlines())))
        shared = {"images": images, "classes": classes, "layout": "xywh", "copy": False}
        return given | shared | {"origin": Origin(name, unit="row")}

    _, crowd, area = fields["groundtruth"]
    truth = Truth(
        **columns("groundtruth", "target"), crowd=crowd, area=np.where(area > 0, area, np.nan)
    )
    if isinstance(truth.shapes, Masks):  # As in COCO, a mask's area is its object's, for boxes too.
        truth = truth.replace(area=np.where(area > 0, area, truth.shapes.areas))
    return Dataset(
        truth, Predictions(**columns("detection", "preds"), scores=fields["detection"][1])
    )


def _append(rows: Rows, entries: Mapping[str, Any], index: int) -> int:
    count = rows.append(entries, index)
    if rows.named:
        raise InputError(f"{rows.origin(index).name}: labels must be whole numbers, not strings.")
    return count


def _not_inverted(boxes: Floats, layout: str) -> Floats:
    """The original lets a detection of negative size off. Here it is empty, and a false alarm."""
    if not len(boxes) or boxes.min() >= 0 or not (inverted := (boxes[:, 2:] < 0).any(axis=1).sum()):
        return boxes
    warnings.warn(
        f"{inverted:,} of {len(boxes):,} predicted boxes have a negative width or height when read "
        f"as {layout}, and count as empty. Check box_format.",
        stacklevel=1,
    )
    return np.maximum(boxes, [-np.inf, -np.inf, 0, 0])
