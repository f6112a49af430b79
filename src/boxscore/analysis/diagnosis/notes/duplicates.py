"""Detections that were given more than once."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import replace

import numpy as np

from boxscore.alignment import Dataset
from boxscore.analysis.diagnosis.notes.common import counted, headline, matched
from boxscore.analysis.diagnosis.sampling import best_scored
from boxscore.results import Finding, Result
from boxscore.support.arrays import Array, Words
from boxscore.tables import Predictions

# Copies are first looked for among about this many of the most confident detections.
SCREENED_ROWS = 20_000
MIXER = np.uint64(0x9E3779B97F4A7C15)
NOTICEABLE = 0.0005


def duplicates(result: Result, dataset: Dataset) -> Iterator[Finding]:
    """The same box, class and image occurs again, as when a sampler repeats images."""
    predictions = dataset.predictions
    # Different shapes can share a box, and so can classes that were merged.
    with_score = predictions.shapes is not None or bool(result.options.get("class_agnostic"))
    screened = best_scored(predictions.scores, SCREENED_ROWS)
    keys = np.sort(_fingerprints(predictions, screened, with_score))
    if not (keys[1:] == keys[:-1]).any():
        return
    best_first = np.argsort(-predictions.scores, kind="stable")
    first = np.unique(_fingerprints(predictions, best_first, with_score), return_index=True)[1]
    distinct = predictions.take(np.sort(best_first[first]))
    without = headline(matched(replace(dataset, predictions=distinct), result.rules))
    copies = len(predictions) - len(distinct)
    if abs(without - result.metrics["mAP"]) >= NOTICEABLE or copies >= 0.01 * len(predictions):
        yield Finding(
            "duplicate-detections",
            f"Repeats of another detection's image, class and box count as false alarms: "
            f"{counted(copies, 'detection')}. Without them, mAP is {without:.3f}. Check for a "
            "sampler that pads with repeated images, or for files joined twice.",
        )


def _fingerprints(predictions: Predictions, rows: Array, with_score: bool) -> Words:
    columns = [*predictions.boxes.take(rows, axis=0).view(np.uint64).T]
    columns += [codes[rows].astype(np.uint64) for codes in (predictions.image, predictions.label)]
    if with_score:
        columns.append(predictions.scores[rows].view(np.uint64))
    keys = np.zeros(len(rows), np.uint64)
    for column in columns:
        keys ^= column
        keys ^= keys >> np.uint64(32)
        keys *= MIXER
    return keys
