"""The metric's input as COCO documents, and the other way round."""

from collections.abc import Sequence
from contextlib import redirect_stdout
from io import StringIO
from typing import Any

import numpy as np

from boxscore.alignment import Dataset
from boxscore.compat.pycocotools import COCO
from boxscore.support.arrays import Array
from boxscore.tables import Instances, Masks

Record = dict[str, Any]


def to_coco(dataset: Dataset) -> tuple[Record, list[Record]]:
    """A COCO dataset and a list of results."""
    truth, predictions = dataset.truth, dataset.predictions
    images = [{"id": own} for own in truth.images.ids.tolist()]
    for table in predictions, truth:
        if isinstance(table.shapes, Masks):
            for image, (height, width) in zip(
                table.image, table.shapes.sizes.tolist(), strict=True
            ):
                images[image] |= {"height": height, "width": width}
    stored = truth.area if truth.area is not None else np.nan
    area = np.where(np.isnan(stored), _areas(truth), stored)
    document = {
        "info": {},
        "images": images,
        "annotations": _records(truth, area=area, iscrowd=truth.crowd.astype(int)),
        "categories": [{"id": own, "name": str(own)} for own in truth.classes.ids.tolist()],
    }
    no_crowds = np.zeros(len(predictions), int)
    found = _records(
        predictions, area=_areas(predictions), iscrowd=no_crowds, score=predictions.scores
    )
    return document, found


def from_coco(
    results: str, annotations: str, iou_types: Sequence[str]
) -> tuple[list[dict[str, Array]], list[dict[str, Array]]]:
    """Per image that has an object or a detection, the arrays of its predictions and its target."""
    with redirect_stdout(StringIO()):
        truth = COCO(annotations)
        found = truth.loadRes(results)
    sides = [(found, {"scores": "score"}), (truth, {"iscrowd": "iscrowd", "area": "area"})]
    images = dict.fromkeys([*truth.imgToAnns, *found.imgToAnns])

    def arrays(records: list[Record], fields: dict[str, str]) -> dict[str, Array]:
        entries = {"labels": np.array([record["category_id"] for record in records], np.int32)}
        for key, field in fields.items():
            dtype = np.int32 if key == "iscrowd" else np.float32
            entries[key] = np.array([record.get(field, 0) for record in records], dtype)
        if "bbox" in iou_types:
            entries["boxes"] = np.array([record["bbox"] for record in records], np.float32)
        if "segm" in iou_types:
            entries["masks"] = np.array(list(map(truth.annToMask, records)), np.uint8)
        return entries

    preds, target = (
        [arrays(coco.imgToAnns.get(image, []), fields) for image in images]
        for coco, fields in sides
    )
    return preds, target


def _areas(table: Instances) -> Array:
    return (
        table.shapes.areas if isinstance(table.shapes, Masks) else table.boxes[:, 2:].prod(axis=1)
    )


def _records(table: Instances, **fields: Array) -> list[Record]:
    arrays: dict[str, Array] = {
        "id": np.arange(1, len(table) + 1),
        "image_id": table.image,
        "category_id": table.classes.ids[table.label],
        "bbox": table.boxes,
    }
    columns = {name: column.tolist() for name, column in (arrays | fields).items()}
    if isinstance(table.shapes, Masks):
        columns["segmentation"] = table.shapes.segmentations()
    return [dict(zip(columns, row, strict=True)) for row in zip(*columns.values(), strict=True)]
