"""A protocol's summary figures, from the accumulated curves."""

from __future__ import annotations

import math
from collections.abc import Sequence

import numpy as np

from boxscore.engine import RangeTotals
from boxscore.protocols import NO_CAP, Integral, Protocol
from boxscore.support.arrays import Floats
from boxscore.tables import Classes


def summarise(
    protocol: Protocol, totals: Sequence[RangeTotals], classes: Classes
) -> dict[str, float]:
    """mAP, then AP by threshold and size, then recall by cap and size."""
    integral, overall = protocol.integral, totals[0]
    by_size = list(zip(protocol.size_ranges, totals, strict=True))[1:]
    metrics = {"mAP": mean_ap(integral, overall.samples)}
    for iou in protocol.named_thresholds:
        index = protocol.threshold_index(iou)
        chosen = slice(0) if index is None else slice(index, index + 1)
        metrics[f"mAP{100 * iou:g}"] = mean_ap(integral, overall.samples[:, chosen])
    for size, total in by_size:
        metrics[f"mAP_{size.name}"] = mean_ap(integral, total.samples)
    recall = overall.recall
    for index, cap in enumerate(protocol.caps):
        metrics["mAR" if cap == NO_CAP else f"mAR{cap}"] = _mean(recall[..., index])
    for size, total in by_size:
        metrics[f"mAR_{size.name}"] = _mean(total.recall[..., -1])
    return metrics


def mean_ap(integral: Integral, samples: Floats) -> float:
    """The mean AP of [class, threshold, sample] samples."""
    return _mean(samples if integral.sum == "mean" else integral.average(samples))


def class_aps(integral: Integral, samples: Floats) -> Floats:
    """Per class, the mean AP of [class, threshold, sample] samples."""
    if integral.sum == "mean":
        return np.asarray(samples.reshape(len(samples), math.prod(samples.shape[1:])).mean(axis=1))
    return np.asarray(integral.average(samples).mean(axis=1))


def _mean(by_class: Floats) -> float:
    """One mean with classes innermost: pycocotools' order of adding, which sets the last bit."""
    return float(np.moveaxis(by_class, 0, -1).ravel().mean()) if by_class.size else math.nan
