"""What the detection cap costs."""

from collections.abc import Iterator
from dataclasses import replace

import numpy as np

from boxscore.alignment import Dataset
from boxscore.analysis.diagnosis.notes.wording import counted
from boxscore.analysis.diagnosis.rescoring import headline, matched, spliced, thresholds_hit
from boxscore.analysis.diagnosis.sampling import some_images, table_on
from boxscore.engine import UNSCORED, MatchTable
from boxscore.protocols import NO_CAP
from boxscore.results import Finding, Result
from boxscore.support.arrays import Array, Flags, Indices
from boxscore.support.kernels.codes import occurring

# Up to EXACT_ROWS detections, the mAP without a cap is exact. Past that, it may be a sample's.
SAMPLE_ROWS, EXACT_ROWS = 30_000, 300_000
# Matching more objects than this under one cap can take many times as long as the capped run did.
MOST_OBJECTS = 5000
# The least loss of mean recall that shows in three decimals.
NOTICEABLE = 0.001


def detection_cap(result: Result) -> Iterator[Finding]:
    """The cap cut detections that would have been hits."""
    table, cap = result.matches, result.rules.caps[-1]
    if table.rank.max(initial=0) < cap or not result.tally.objects.any():
        return
    cut = _cut(table.rank, cap)
    if not (count := int(np.count_nonzero(cut))):
        return
    capped = occurring(table.image[cut], table.images)
    ceiling, most_objects = _recall_ceiling(table, capped)
    effect = f" Recall cannot pass {ceiling:.3f}." if ceiling < 1 - NOTICEABLE else ""
    if result.dataset is not None and not (effect and most_objects > MOST_OBJECTS):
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


def _cut(rank: Indices, cap: int) -> Flags:
    return np.asarray((rank >= cap) & (rank != UNSCORED))


def _sharing_a_cap(table: MatchTable, image: Indices, label: Indices) -> Array:
    """Per row, a number that it has in common with those that count towards the same cap."""
    if table.protocol.cap_scope == "image":
        return image
    return image.astype(np.int64) * table.classes + label


def _recall_ceiling(table: MatchTable, capped: Flags) -> tuple[float, int]:
    """The share of objects that detections under the cap could find, and the most that one cap
    has to serve."""
    objects = table.object_counted[0]
    rows = objects & capped[table.object_image]
    sharing = _sharing_a_cap(table, table.object_image[rows], table.object_label[rows])
    counts = np.unique(sharing, return_counts=True)[1]
    unreachable = np.maximum(counts - table.protocol.caps[-1], 0).sum()
    return float(1 - unreachable / objects.sum()), int(counts.max(initial=0))


def _without_cap(result: Result, dataset: Dataset, capped: Flags) -> str:
    """The uncapped mAP in words, or nothing if a sample shows that recall would barely rise."""
    table, rules = result.matches, result.rules
    uncapped = replace(rules, caps=(NO_CAP,))
    sample = some_images(capped, table.image, SAMPLE_ROWS)
    rows = _under_a_full_cap(table, sample)
    free = matched(dataset, rows, uncapped)
    lost = free.take(np.flatnonzero(_cut(free.rank, rules.caps[-1])), np.empty(0, np.intp))
    objects = result.tally.objects
    hits = thresholds_hit(lost) / len(rules.thresholds)
    recall_lost = (hits / np.maximum(objects, 1)[lost.label]).sum() / np.count_nonzero(objects)
    if recall_lost * capped.sum() / sample.sum() < NOTICEABLE:
        return ""
    if len(table.score) > EXACT_ROWS and capped.mean() >= 0.9:
        # Nearly every image is capped, so the sample stands for them all.
        part, places = (
            table_on(table, sample),
            np.flatnonzero(sample[table.image]).searchsorted(rows),
        )
        gain = headline(spliced(part, places, free)) - headline(part)
        return f"about {min(result.metrics['mAP'] + gain, 1):.2f}"
    if (sample != capped).any():
        rows = _under_a_full_cap(table, capped)
        free = matched(dataset, rows, uncapped)
    return f"{headline(spliced(table, rows, free)):.3f}"


def _under_a_full_cap(table: MatchTable, images: Flags) -> Array:
    """The detections on these images that share their cap with one that it cut."""
    rows = np.flatnonzero(images.take(table.image))
    sharing = _sharing_a_cap(table, table.image[rows], table.label[rows])
    return rows[np.isin(sharing, sharing[_cut(table.rank[rows], table.protocol.caps[-1])])]
