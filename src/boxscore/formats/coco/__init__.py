"""COCO JSON: datasets and result lists, from files or already parsed."""

from boxscore.formats.coco.reading import (
    predictions_from_objects,
    read_predictions,
    read_truth,
    recognises,
    truth_from_objects,
)

__all__ = [
    "predictions_from_objects",
    "read_predictions",
    "read_truth",
    "recognises",
    "truth_from_objects",
]
