"""Score object detectors by each benchmark's own rules.

`evaluate(truth, predictions)` does the main job. Truth comes first everywhere.
"""

from importlib import import_module
from typing import TYPE_CHECKING, Any

from boxscore.engine import average_precision
from boxscore.evaluation import evaluate, read_predictions, read_truth
from boxscore.geometry.box import iou
from boxscore.protocols import PROTOCOLS, Protocol
from boxscore.results import ClassScores, Counts, Curve, Finding, Result
from boxscore.support.errors import InputError
from boxscore.support.options import Options
from boxscore.support.version import VERSION as __version__
from boxscore.tables import Classes, Images, Predictions, Truth

# Imported when first used, so that the main job starts quickly and needs no extra.
_LAZY = {
    "analysis.cutoffs": ("Froc", "Thresholds", "choose_thresholds", "froc"),
    "analysis.errors": (
        "Calibration",
        "ConfusionMatrix",
        "ErrorBreakdown",
        "ImageOutcomes",
        "calibration",
        "confusion_matrix",
        "error_breakdown",
        "image_outcomes",
        "label_suspects",
    ),
    "analysis.figures.explain": ("Explanation",),
    "presentation.export": ("Table", "to_table"),
    "analysis.figures.gates": ("check_gates",),
    "analysis.figures.slicing": ("Slices", "slices"),
    "analysis.uncertainty": ("Comparison", "Intervals", "compare", "interval"),
    "conversion": ("convert",),
    "explanation": ("explain",),
    "geometry.keypoints": ("oks",),
    "geometry.mask": ("mask_iou",),
    "geometry.oriented": ("oriented_iou",),
    "presentation": ("charts",),
    "presentation.charts": ("write_plots",),
    "presentation.report": ("write_report",),
    "streaming": ("Evaluator",),
}

if TYPE_CHECKING:
    from boxscore.analysis.cutoffs import Froc, Thresholds, choose_thresholds, froc
    from boxscore.analysis.errors import (
        Calibration,
        ConfusionMatrix,
        ErrorBreakdown,
        ImageOutcomes,
        calibration,
        confusion_matrix,
        error_breakdown,
        image_outcomes,
        label_suspects,
    )
    from boxscore.analysis.figures.explain import Explanation
    from boxscore.analysis.figures.gates import check_gates
    from boxscore.analysis.figures.slicing import Slices, slices
    from boxscore.analysis.uncertainty import Comparison, Intervals, compare, interval
    from boxscore.conversion import convert
    from boxscore.explanation import explain
    from boxscore.geometry.keypoints import oks
    from boxscore.geometry.mask import mask_iou
    from boxscore.geometry.oriented import oriented_iou
    from boxscore.presentation import charts as charts
    from boxscore.presentation.charts import write_plots as write_plots
    from boxscore.presentation.export import Table, to_table
    from boxscore.presentation.report import write_report as write_report
    from boxscore.streaming import Evaluator
else:

    def __getattr__(name: str) -> Any:
        if name in ("compat", "distributed"):
            return import_module(f"boxscore.{name}")
        for module, names in _LAZY.items():
            if name in names:
                return getattr(__import__(f"boxscore.{module}", fromlist=[name]), name)
        raise AttributeError(f"module 'boxscore' has no attribute {name!r}")

    def __dir__() -> list[str]:
        return sorted({*globals(), *__all__})


# Charts and the report are left out, because importing them needs the "report" extra.
__all__ = [
    "PROTOCOLS",
    "Calibration",
    "ClassScores",
    "Classes",
    "Comparison",
    "ConfusionMatrix",
    "Counts",
    "Curve",
    "ErrorBreakdown",
    "Evaluator",
    "Explanation",
    "Finding",
    "Froc",
    "ImageOutcomes",
    "Images",
    "InputError",
    "Intervals",
    "Options",
    "Predictions",
    "Protocol",
    "Result",
    "Slices",
    "Table",
    "Thresholds",
    "Truth",
    "__version__",
    "average_precision",
    "calibration",
    "check_gates",
    "choose_thresholds",
    "compare",
    "confusion_matrix",
    "convert",
    "error_breakdown",
    "evaluate",
    "explain",
    "froc",
    "image_outcomes",
    "interval",
    "iou",
    "label_suspects",
    "mask_iou",
    "oks",
    "oriented_iou",
    "read_predictions",
    "read_truth",
    "slices",
    "to_table",
]
