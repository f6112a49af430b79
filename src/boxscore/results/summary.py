"""A protocol's summary figures, from the accumulated curves."""

import math
from collections.abc import Sequence

import numpy as np

from boxscore.engine import RangeTotals
from boxscore.protocols import NO_CAP, Integral, Protocol
from boxscore.support.arrays import Array, Floats
from boxscore.tables import Classes

FREQUENCIES = {"r": "rare", "c": "common", "f": "frequent"}


def summarise(
    protocol: Protocol, totals: Sequence[RangeTotals], classes: Classes
) -> dict[str, float]:
    """mAP, then AP by threshold, size and class frequency, then recall by cap and size."""
    integral, overall = protocol.integral, totals[0]
    by_size = list(zip(protocol.size_ranges, totals, strict=True))[1:]
    metrics = {"mAP": mean_ap(integral, overall.samples)}
    named = {f"{100 * iou:g}": _only(protocol, iou) for iou in protocol.named_thresholds}
    for percent, threshold in named.items():
        metrics[f"mAP{percent}"] = mean_ap(integral, overall.samples[:, threshold])
    for size, total in by_size:
        metrics[f"mAP_{size.name}"] = mean_ap(integral, total.samples)
    if protocol.by_frequency:
        for letter, name in FREQUENCIES.items():
            members: Array | list[int] = (
                [] if classes.frequency is None else classes.frequency[overall.classes] == letter
            )
            metrics[f"mAP_{name}"] = mean_ap(integral, overall.samples[members])
    recall = overall.recall
    for index, cap in enumerate(protocol.caps):
        metrics["mAR" if cap == NO_CAP else f"mAR{cap}"] = _mean(recall[..., index])
    if protocol.named_recalls:  # "mAR50" would read as the recall under a cap of 50.
        for percent, threshold in named.items():
            metrics[f"mAR_oks{percent}"] = _mean(recall[:, threshold, -1])
    for size, total in by_size:
        metrics[f"mAR_{size.name}"] = _mean(total.recall[..., -1])
    return metrics


def mean_ap(integral: Integral, samples: Floats) -> float:
    """The mean AP of [class, threshold, sample] samples."""
    return _mean(samples if integral.sum == "mean" else integral.average(samples))


def class_aps(integral: Integral, samples: Floats) -> Floats:
    """Per class, the mean AP of [class, threshold, sample] samples."""
    samples = np.ascontiguousarray(samples)
    if integral.sum == "mean":
        return np.asarray(samples.reshape(len(samples), math.prod(samples.shape[1:])).mean(axis=1))
    return np.asarray(integral.average(samples).mean(axis=1))


def _only(protocol: Protocol, iou: float) -> slice:
    """Selects one threshold, or none if it was not scored."""
    index = protocol.threshold_index(iou)
    return slice(0) if index is None else slice(index, index + 1)


def _mean(by_class: Floats) -> float:
    """One mean with classes innermost: pycocotools' order of adding, which sets the last bit."""
    values = by_class.transpose(*range(1, by_class.ndim), 0).ravel()
    return float(values.sum() / values.size) if values.size else math.nan
