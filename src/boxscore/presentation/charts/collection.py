"""Every chart of a result or a comparison."""

from contextlib import ExitStack
from dataclasses import replace
from pathlib import Path

from boxscore.analysis.uncertainty import Comparison, Intervals
from boxscore.presentation.charts import classes, curves, mistakes
from boxscore.presentation.charts.chart import Chart
from boxscore.presentation.common.study import Study
from boxscore.results import Result
from boxscore.support.files import atomic_path, make_folder
from boxscore.support.options import PathLike


def write_plots(
    results: Result | tuple[Result, Result],
    folder: PathLike,
    *,
    uncertainty: Intervals | Comparison | None = None,
) -> list[Path]:
    """Write every chart as a PNG file in `folder`, and return their paths.

    Args:
        results: One result, or a pair to compare.
        uncertainty: What `interval` or `compare` gave for them. Default: it runs with defaults.
    """
    return save_plots(Study(results, uncertainty), folder)


def save_plots(study: Study, folder: PathLike) -> list[Path]:
    """The same, sharing analyses with a report."""
    make_folder(folder)
    charts = {Path(folder, f"{name}.png"): chart for name, chart in charts_of(study).items()}
    with ExitStack() as drafts:  # All or none, so that a failure cannot mix two runs' charts.
        for path, chart in charts.items():
            drafts.enter_context(atomic_path(path)).write_bytes(chart.to_bytes(path.suffix))
    return list(charts)


def charts_of(
    study: Study, most_rows: int = classes.MOST_CLASSES, most_confused: int = mistakes.MOST_CLASSES
) -> dict[str, Chart]:
    """By file name, the charts that the study has the data for."""
    charts = {"precision-recall": curves.precision_recall(*study.results)}
    if isinstance(study.uncertainty, Comparison):
        charts["difference-by-class"] = classes.difference_by_class(
            study.uncertainty, most=most_rows
        )
    else:
        charts["ap-by-class"] = classes.ap_by_class(study.uncertainty, most=most_rows)
    charts["ap-by-iou"] = curves.ap_by_iou(*study.results)
    charts["f1-by-score"] = curves.f1_by_score(*study.results)
    breakdowns = [model.errors for model in study.models if model.errors]
    if len(breakdowns) == len(study.models):
        charts["errors"] = mistakes.errors(*breakdowns)
    calibrations = [model.calibration for model in study.models if model.calibration]
    if len(calibrations) == len(study.models):
        charts["calibration"] = curves.calibration(*calibrations)
    for model in study.models:
        if model.confusion:
            chart = mistakes.confusion(model.confusion, most=most_confused)
            if model.letter:
                chart = replace(chart, title=f"{chart.title}: {model.letter}")
            charts[f"confusion-{model.letter.lower()}".rstrip("-")] = chart
    return charts
