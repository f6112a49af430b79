"""Detections that were given more than once."""

from collections.abc import Iterator

import numpy as np

from boxscore.alignment import Dataset
from boxscore.analysis.diagnosis.kernels.screening import fingerprints
from boxscore.analysis.diagnosis.notes.wording import counted
from boxscore.analysis.diagnosis.probes import first_of_each
from boxscore.analysis.diagnosis.rescoring import headline, matched, spliced
from boxscore.analysis.diagnosis.sampling import best_scored
from boxscore.engine import UNSCORED
from boxscore.results import Finding, Result
from boxscore.support.arrays import Array
from boxscore.support.kernels.codes import occurring
from boxscore.tables import Predictions

# Copies are first looked for among about this many of the most confident detections.
SCREENED_ROWS = 20_000
NOTICEABLE = 0.0005


def duplicates(result: Result, dataset: Dataset) -> Iterator[Finding]:
    """The same box, class and image occurs again, as when a sampler repeats images."""
    predictions = dataset.predictions
    # Different shapes can share a box, and so can classes that were merged.
    with_score = predictions.shapes is not None or bool(result.options.get("class_agnostic"))
    screened = best_scored(predictions.scores, SCREENED_ROWS)
    if not len(copies := _copies(predictions, screened, with_score)):
        return
    if len(screened) < len(predictions):
        copies = _copies(predictions, np.arange(len(predictions), dtype=np.intp), with_score)
    redone = occurring(predictions.image[copies], len(predictions.images))[predictions.image]
    redone[copies] = False
    rows = np.flatnonzero(redone)
    distinct = spliced(result.matches, rows, matched(dataset, rows, result.rules))
    distinct.rank[copies] = UNSCORED
    without = headline(distinct)
    if abs(without - result.metrics["mAP"]) >= NOTICEABLE or len(copies) >= 0.01 * len(predictions):
        yield Finding(
            "duplicate-detections",
            f"Repeats of another detection's image, class and box count as false alarms: "
            f"{counted(len(copies), 'detection')}. Without them, mAP is {without:.3f}. Check for a "
            "sampler that pads with repeated images, or for files joined twice.",
        )


def _copies(predictions: Predictions, rows: Array, with_score: bool) -> Array:
    """Those of the rows that repeat a better scored or earlier one."""
    bits = [predictions.boxes.view(np.uint64), *[predictions.scores.view(np.uint64)] * with_score]
    keys = fingerprints(rows, predictions.image, predictions.label, *bits)
    in_order = np.sort(keys)
    if not len(repeated := in_order[1:][in_order[1:] == in_order[:-1]]):
        return rows[:0]
    alike = np.flatnonzero(repeated.take(repeated.searchsorted(keys), mode="clip") == keys)
    alike = alike[np.argsort(-predictions.scores[rows[alike]], kind="stable")]
    return rows[np.delete(alike, first_of_each(keys[alike]))]
