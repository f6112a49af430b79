"""How far a figure could move on other images: intervals, and paired comparisons."""

from boxscore.analysis.uncertainty.comparison import Comparison, Difference, ImageChange, compare
from boxscore.analysis.uncertainty.intervals import Estimate, Intervals, interval

__all__ = [
    "Comparison",
    "Difference",
    "Estimate",
    "ImageChange",
    "Intervals",
    "compare",
    "interval",
]
