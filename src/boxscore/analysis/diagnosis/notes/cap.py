"""What the detection cap costs."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import replace

import numpy as np

from boxscore.alignment import Dataset
from boxscore.analysis.diagnosis.notes.common import EXACT_ROWS, counted, headline, matched
from boxscore.analysis.diagnosis.sampling import part_on, some_images
from boxscore.engine import UNSCORED, MatchTable
from boxscore.protocols import NO_CAP
from boxscore.results import Finding, Result
from boxscore.support.arrays import Flags
from boxscore.support.kernels.codes import occurring

SAMPLE_ROWS = 30_000
# The least loss of mean recall that shows in three decimals.
NOTICEABLE = 0.001


def detection_cap(result: Result) -> Iterator[Finding]:
    """The cap cut detections that would have been hits."""
    table, cap = result.matches, result.rules.caps[-1]
    if table.rank.max(initial=0) < cap or not result.tally.objects.any():
        return
    cut = (table.rank >= cap) & (table.rank != UNSCORED)
    if not (count := int(np.count_nonzero(cut))):
        return
    capped = occurring(table.image[cut], table.images)
    ceiling = _recall_ceiling(table, capped)
    effect = f" Recall cannot pass {ceiling:.3f}." if ceiling < 1 - NOTICEABLE else ""
    if result.dataset is not None:
        without = _without_cap(result, result.dataset, capped)
        mean_ap = f"{result.metrics['mAP']:.3f}"
        matters = without and (effect or without != mean_ap)
        effect = (
            f"{effect} mAP is {mean_ap} with the cap and {without} without it." if matters else ""
        )
    if effect:
        scope = "image" if result.rules.cap_scope == "image" else "image and class"
        yield Finding(
            "detection-cap",
            f"The cap of {cap:,} per {scope} cut {counted(count, 'detection')} on "
            f"{counted(capped.sum(), 'image')}, which lowers recall.{effect} "
            "Unless you compare with published figures, use --max-detections none.",
        )


def _recall_ceiling(table: MatchTable, capped: Flags) -> float:
    """The share of objects that detections under the cap could find."""
    objects = table.object_counted[0]
    rows = objects & capped[table.object_image]
    if table.protocol.cap_scope == "image" or table.classes == 1:
        counts = np.bincount(table.object_image[rows])
    else:
        cells = table.object_image[rows].astype(np.int64) * table.classes + table.object_label[rows]
        counts = np.unique(cells, return_counts=True)[1]
    return float(1 - np.maximum(counts - table.protocol.caps[-1], 0).sum() / objects.sum())


def _without_cap(result: Result, dataset: Dataset, capped: Flags) -> str:
    """The uncapped mAP in words, or nothing if a sample shows that recall would barely rise."""
    table, rules = result.matches, result.rules
    uncapped = replace(rules, caps=(NO_CAP,), size_ranges=rules.size_ranges[:1])
    sample = some_images(capped, table.image, SAMPLE_ROWS)
    part = part_on(dataset, sample)
    free = matched(part, uncapped)
    beyond = np.flatnonzero((free.rank >= rules.caps[-1]) & (free.rank != UNSCORED))
    lost = free.take(beyond, np.empty(0, np.intp))
    hits = sum(lost.hits(threshold) / len(rules.thresholds) for threshold in range(len(rules.bars)))
    objects = result.tally.objects
    recall_lost = (hits / np.maximum(objects, 1)[lost.label]).sum() / np.count_nonzero(objects)
    if recall_lost * capped.sum() / sample.sum() < NOTICEABLE:
        return ""
    if len(table.score) <= EXACT_ROWS or capped.mean() < 0.9:
        return f"{headline(free if sample.all() else matched(dataset, uncapped)):.3f}"
    # Nearly every image is capped, so the sample stands for them all.
    rows = np.flatnonzero(sample[table.image]), np.flatnonzero(sample[table.object_image])
    gain = headline(free) - headline(table.take(*rows))
    return f"about {min(result.metrics['mAP'] + gain, 1):.2f}"
