"""The view of each analysis's answer."""

from __future__ import annotations

from collections.abc import Callable
from typing import TYPE_CHECKING, Any

from boxscore.presentation.terminal import cutoffs, errors, figures, uncertainty
from boxscore.presentation.terminal.layout import View

if TYPE_CHECKING:
    from boxscore.analysis.common.answer import Answer

# By name, so that printing one answer does not import every analysis.
VIEWS: dict[str, Callable[[Any], View]] = {
    "Calibration": errors.calibration_view,
    "Comparison": uncertainty.comparison_view,
    "ConfusionMatrix": errors.confusion_view,
    "ErrorBreakdown": errors.breakdown_view,
    "Explanation": figures.explanation_view,
    "Froc": cutoffs.froc_view,
    "Gates": figures.gates_view,
    "ImageOutcomes": errors.worst_images_view,
    "Intervals": uncertainty.intervals_view,
    "Slices": figures.slices_view,
    "Suspects": errors.suspects_view,
    "Thresholds": cutoffs.thresholds_view,
}


def view_of(answer: Answer) -> View:
    """What `print` shows."""
    return VIEWS[type(answer).__name__](answer)
