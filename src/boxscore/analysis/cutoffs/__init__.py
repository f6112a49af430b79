"""Which score cut-off to ship, and what each one gives."""

from boxscore.analysis.cutoffs.free_response import Froc, FrocCurve, FrocScores, froc, froc_curve
from boxscore.analysis.cutoffs.goals import Goal
from boxscore.analysis.cutoffs.thresholds import (
    Choice,
    OperatingPoint,
    Thresholds,
    choose_thresholds,
    operating_cutoff,
)

__all__ = [
    "Choice",
    "Froc",
    "FrocCurve",
    "FrocScores",
    "Goal",
    "OperatingPoint",
    "Thresholds",
    "choose_thresholds",
    "froc",
    "froc_curve",
    "operating_cutoff",
]
