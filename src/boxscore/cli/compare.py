"""`boxscore compare`."""

from typing import Any

import click

from boxscore.analysis.uncertainty import compare
from boxscore.cli.asking import RESAMPLING, notes, take_options
from boxscore.cli.destinations import check_destinations
from boxscore.cli.options import READING, SCORING, Sectioned, options_from, with_options
from boxscore.cli.output import json_option, print_json, print_views, showing_progress
from boxscore.cli.reporting import check_reports, report_options, write_reports
from boxscore.cli.status import GATE_FAILED
from boxscore.evaluation import evaluate, read_truth
from boxscore.presentation.terminal.answers import view_of


@click.command("compare", cls=Sectioned)
@click.argument("truth")
@click.argument("a")
@click.argument("b")
@click.option(
    "--fail-on-regression",
    is_flag=True,
    help="Exit with 1 if B is significantly worse, or is lower on too little data to tell.",
)
@click.option("--top", metavar="N", default=10, help="Changed images to list. Default: 10.")
@with_options(RESAMPLING, SCORING, READING)
@report_options
@json_option
def command(
    truth: str,
    a: str,
    b: str,
    fail_on_regression: bool,
    top: int,
    report: str | None,
    plots: str | None,
    as_json: bool,
    **given: Any,
) -> int:
    """Tell whether predictions B are really better than A.

    Gives the difference in mAP, B minus A, and its interval from a paired bootstrap over images.
    """
    check_destinations([report], [truth, a, b, *given.values()])
    check_reports(report, plots)
    resampling = take_options(given, RESAMPLING)
    options = options_from(given)
    with showing_progress():
        labels = read_truth(truth, **options)
        result_a, result_b = (evaluate(labels, model, **options) for model in (a, b))
        comparison = compare(result_a, result_b, top=top, **resampling)
        write_reports((result_a, result_b), report, plots, comparison)
    if as_json:
        findings = {"a": result_a.findings, "b": result_b.findings}
        print_json(comparison.to_dict() | {"findings": findings})
    else:
        of_a, of_b = notes(result_a.findings, "On A"), notes(result_b.findings, "On B")
        print_views(*of_a, *of_b, view_of(comparison))
    return GATE_FAILED if fail_on_regression and comparison.regression else 0
