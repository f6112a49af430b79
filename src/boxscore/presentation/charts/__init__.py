"""Charts, each defined once with Altair and drawn offline. They need the `report` extra."""

from boxscore.presentation.charts.chart import Chart
from boxscore.presentation.charts.classes import ap_by_class, difference_by_class
from boxscore.presentation.charts.collection import write_plots
from boxscore.presentation.charts.curves import (
    ap_by_iou,
    calibration,
    f1_by_score,
    precision_recall,
)
from boxscore.presentation.charts.mistakes import confusion, errors

__all__ = [
    "Chart",
    "ap_by_class",
    "ap_by_iou",
    "calibration",
    "confusion",
    "difference_by_class",
    "errors",
    "f1_by_score",
    "precision_recall",
    "write_plots",
]
