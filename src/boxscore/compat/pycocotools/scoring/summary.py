"""The twelve figures (ten for keypoints), and the lines that report them."""

from collections.abc import Mapping
from typing import Any, NamedTuple

import numpy as np

from boxscore.compat.coco_arrays import UNDEFINED, CocoArrays
from boxscore.compat.pycocotools.params import Params
from boxscore.protocols.protocol import SAME_THRESHOLD
from boxscore.support.arrays import Floats

HEADLINE_CAP, KEYPOINT_CAP = 100, 20
TITLES = {"precision": "Average Precision  (AP)", "recall": "Average Recall     (AR)"}


class Figure(NamedTuple):
    """One mean of the "precision" or "recall" array. Without `iou`, it spans all thresholds."""

    array: str
    cap: int
    size: str = "all"
    iou: float | None = None


def summarise(curves: CocoArrays | Mapping[str, Any], params: Params) -> tuple[Floats, str]:
    """The figures and their text, from an `eval` dict or from arrays that are not yet built."""
    figures = _figures(params)
    stats = np.array([_mean(curves, params, figure) for figure in figures])
    lines = [_line(params, figure, value) for figure, value in zip(figures, stats, strict=True)]
    return stats, "\n".join(lines)


def _figures(params: Params) -> list[Figure]:
    """pycocotools asks for the caps 100 and 20 by value. Where they are absent, another serves."""
    caps = list(params.maxDets)
    if params.iouType == "keypoints":
        cap = KEYPOINT_CAP if KEYPOINT_CAP in caps else caps[-1]
        cells = ("all", None), ("all", 0.5), ("all", 0.75), ("medium", None), ("large", None)
        return [Figure(array, cap, *cell) for array in TITLES for cell in cells]
    three = (caps + caps[-1:] * 2)[:3]
    top, sizes = three[-1], ("small", "medium", "large")
    return [
        Figure("precision", HEADLINE_CAP if HEADLINE_CAP in caps else top),
        *(Figure("precision", top, iou=iou) for iou in (0.5, 0.75)),
        *(Figure("precision", top, size) for size in sizes),
        *(Figure("recall", cap) for cap in three),
        *(Figure("recall", top, size) for size in sizes),
    ]


def _mean(curves: CocoArrays | Mapping[str, Any], params: Params, figure: Figure) -> float:
    sizes = [a for a, name in enumerate(params.areaRngLbl) if name == figure.size]
    caps = [m for m, cap in enumerate(params.maxDets) if cap == figure.cap]
    thresholds: Any = slice(None)
    if figure.iou is not None:
        distance = abs(np.ravel(params.iouThrs).astype(float) - figure.iou)
        thresholds = distance <= (SAME_THRESHOLD if distance.all() else 0)
    cells = [_cell(curves, figure.array, a, m)[thresholds] for a in sizes for m in caps]
    if not cells:
        return UNDEFINED
    # One mean, with classes innermost: the order of adding sets the last bit.
    values = cells[0].ravel() if len(cells) == 1 else np.stack(cells, axis=-1).ravel()
    if not (defined := values > UNDEFINED).all():
        values = values[defined]
    return float(values.mean()) if values.size else UNDEFINED


def _cell(curves: CocoArrays | Mapping[str, Any], array: str, size: int, cap: int) -> Floats:
    """[threshold, ..., class]. Classes that are undefined may be left out."""
    if not isinstance(curves, CocoArrays):
        return np.asarray(curves[array])[..., size, cap]
    if array == "recall":
        return curves.recall[..., size, cap]
    return np.moveaxis(curves.totals(cap)[size].samples, 0, -1)


def _line(params: Params, figure: Figure, value: float) -> str:
    ends = (params.iouThrs[0], params.iouThrs[-1]) if figure.iou is None else (figure.iou,)
    iou = ":".join(f"{end:.2f}" for end in ends)
    return (
        f" {TITLES[figure.array]} @[ IoU={iou:<9} | area={figure.size:>6} | "
        f"maxDets={figure.cap:>3} ] = {value:.3f}"
    )
