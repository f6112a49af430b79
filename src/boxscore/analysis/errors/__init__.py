"""What goes wrong: by kind of error, between classes, by image, in the labels and in the scores."""

from boxscore.analysis.errors.breakdown import ErrorBreakdown, ErrorCost, error_breakdown
from boxscore.analysis.errors.confusion import Confusion, ConfusionMatrix, confusion_matrix
from boxscore.analysis.errors.outcomes import ImageOutcome, ImageOutcomes, image_outcomes
from boxscore.analysis.errors.overlaps import matched_objects, missed_objects
from boxscore.analysis.errors.reliability import Calibration, ScoreBin, calibration
from boxscore.analysis.errors.suspects import Suspect, Suspects, label_suspects

__all__ = [
    "Calibration",
    "Confusion",
    "ConfusionMatrix",
    "ErrorBreakdown",
    "ErrorCost",
    "ImageOutcome",
    "ImageOutcomes",
    "ScoreBin",
    "Suspect",
    "Suspects",
    "calibration",
    "confusion_matrix",
    "error_breakdown",
    "image_outcomes",
    "label_suspects",
    "matched_objects",
    "missed_objects",
]
