"""The figures of one IoU type, under torchmetrics' names."""

from collections.abc import Sequence
from dataclasses import replace
from itertools import product
from typing import Any

import numpy as np

from boxscore.alignment import Dataset
from boxscore.compat.coco_arrays import UNDEFINED, CocoArrays, iou_matrices
from boxscore.protocols import Integral, Protocol, resolve_protocol
from boxscore.results import Result
from boxscore.support.arrays import Array
from boxscore.support.errors import InputError, show
from boxscore.tables import Classes, Origin
from boxscore.tables.conversion import float_column

GEOMETRIES = {"bbox": "box", "segm": "mask"}
SIZES = "small", "medium", "large"


def protocol_of(
    iou_type: str, thresholds: Sequence[float], recalls: Sequence[float], caps: Sequence[int]
) -> Protocol:
    """COCO's rules on the metric's own grids."""
    grid = float_column(recalls, "rec_thresholds", (-1,), Origin("rec_thresholds", unit="entry"))
    if (np.diff(grid) < 0).any():
        raise InputError(f"rec_thresholds must rise, but are {show(recalls)}.")
    protocol = resolve_protocol(
        {"geometry": GEOMETRIES[iou_type], "iou": thresholds, "max_detections": caps}
    )
    integral = Integral(f"{len(grid)}-point", tuple(grid.tolist()), "mean")
    return replace(protocol, integral=integral, caps=tuple(sorted(map(int, caps))))


def as_one_class(dataset: Dataset) -> Dataset:
    """Micro averaging calls every class 0, and leaves the rows in their order."""
    zero, merged = Classes(np.zeros(1, np.int64)), np.zeros(len(dataset.truth.classes), np.int32)
    truth, predictions = dataset.truth, dataset.predictions
    return Dataset(truth.reindex("label", zero, merged), predictions.reindex("label", zero, merged))


def summary(result: Result) -> dict[str, Array]:
    """The twelve figures."""
    names = {"map": "mAP", "map_50": "mAP50", "map_75": "mAP75"}
    names |= {f"map_{size}": f"mAP_{size}" for size in SIZES}
    figures = {key: result.metrics[name] for key, name in names.items()}
    for position, cap in enumerate(result.rules.caps):
        recall = result.totals[0].recall[..., position]
        figures[f"mar_{cap}"] = recall.mean() if recall.size else UNDEFINED
    figures |= {f"mar_{size}": result.metrics[f"mAR_{size}"] for size in SIZES}
    return {key: _single(figure) for key, figure in figures.items()}


def extended(result: Result, dataset: Dataset) -> dict[str, Any]:
    """The extended summary. An image and class that lack either side have [] for their IoUs."""
    truth, arrays = dataset.truth, CocoArrays(result.matches)
    class_ids = truth.classes.ids.tolist()
    ious: dict[Any, Any] = {cell: [] for cell in product(range(len(truth.images)), class_ids)}
    for (image, label), matrix in iou_matrices(truth, dataset.predictions, result.rules).items():
        ious[image, class_ids[label]] = matrix.astype(np.float32)
    curves = {name: getattr(arrays, name) for name in ("precision", "recall", "scores")}
    return {"ious": ious, **curves}


def per_class(result: Result | None, cap: int) -> dict[str, Array]:
    """AP and AR in the order of the classes, or one -1 each if they were not asked for."""
    scores = [{"AP": UNDEFINED, "AR": UNDEFINED}] if result is None else result.classes.values()
    ap, ar = (_single([entry[figure] for entry in scores]) for figure in ("AP", "AR"))
    return {"map_per_class": ap, f"mar_{cap}_per_class": ar}


def _single(values: Any) -> Array:
    return np.asarray(np.nan_to_num(values, nan=UNDEFINED), np.float32)
