"""`--report` and `--plots`, which `eval` and `compare` share."""

from __future__ import annotations

import shlex
from typing import TYPE_CHECKING, Any

import click

from boxscore.cli.options import with_options

if TYPE_CHECKING:
    from boxscore.results import Result

report_options = with_options(
    {
        "report": {
            "metavar": "FILE.html",
            "help": "Write a one-file report. With --images DIR, it shows the worst images.",
        },
        "plots": {"metavar": "DIR", "help": "Write the charts as PNG files."},
    }
)


def check_reports(report: str | None, plots: str | None) -> None:
    """Refuse a missing extra or a wrong file name now, and not after all the work."""
    if plots is not None:
        import boxscore.presentation.charts  # noqa: F401
    if report is not None:
        from boxscore.presentation.report.page import check_report_path

        check_report_path(report)


def write_reports(
    results: Result | tuple[Result, Result], report: str | None, plots: str | None, uncertainty: Any
) -> None:
    """Write those asked for. `uncertainty` is the intervals, the comparison or None."""
    if report is None and plots is None:
        return
    from boxscore.presentation.charts.collection import save_plots
    from boxscore.presentation.common.study import Study
    from boxscore.presentation.report.page import save_report

    study = Study(results, uncertainty)
    if report is not None:
        arguments = click.get_current_context().obj
        save_report(
            study, report, command=shlex.join(["boxscore", *arguments]) if arguments else None
        )
    if plots is not None:
        save_plots(study, plots)
