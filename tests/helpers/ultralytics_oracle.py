"""Scores COCO-format cases with the Ultralytics release that is on the path.

    python ultralytics_oracle.py CASES.json ANSWERS.json

It is a script because two releases cannot share a process.
"""

import json
import sys
from collections import defaultdict
from pathlib import Path
from types import SimpleNamespace

import numpy as np
import torch

if not hasattr(np, "trapz"):
    np.trapz = np.trapezoid  # Release 8.3.0 predates NumPy's renaming.

import ultralytics
from ultralytics.engine.validator import BaseValidator
from ultralytics.utils.metrics import ap_per_class, box_iou

MAX_DET = 300
VALIDATOR = SimpleNamespace(iouv=torch.linspace(0.5, 0.95, 10))


def columns(records):
    corners = [[x, y, x + w, y + h] for x, y, w, h in (record["bbox"] for record in records)]
    labels = torch.tensor([record["category_id"] for record in records])
    return torch.tensor(corners, dtype=torch.float32).reshape(-1, 4), labels


def class_aps(truth, results):
    """{class id: AP at each threshold}. Crowds and the cap go as its converter and NMS do them."""
    objects = [record for record in truth["annotations"] if not record["iscrowd"]]
    by_image = defaultdict(lambda: ([], []))
    for side, records in enumerate((objects, sorted(results, key=lambda r: -r["score"]))):
        for record in records:
            by_image[record["image_id"]][side].append(record)
    correct, kept = [], []
    for known, found in by_image.values():
        (true_boxes, true_labels), (boxes, labels) = columns(known), columns(found[:MAX_DET])
        iou = box_iou(true_boxes, boxes)
        correct.append(BaseValidator.match_predictions(VALIDATOR, labels, true_labels, iou).numpy())
        kept += found[:MAX_DET]
    scored = ap_per_class(
        np.concatenate(correct),
        np.array([record["score"] for record in kept]),
        np.array([record["category_id"] for record in kept]),
        np.array([record["category_id"] for record in objects]),
    )
    return dict(zip(scored[6].tolist(), scored[5].tolist(), strict=True))


if __name__ == "__main__":
    cases, answers = map(Path, sys.argv[1:])
    aps = [class_aps(*case) for case in json.loads(cases.read_text())]
    answers.write_text(json.dumps({"version": ultralytics.__version__, "aps": aps}))
