"""`boxscore eval`. Each analysis is imported only if it is asked for, to keep start-up quick."""

from pathlib import Path
from typing import Any

import click

from boxscore.cli.asking import RESAMPLING, take_options
from boxscore.cli.destinations import check_destinations
from boxscore.cli.options import READING, SCORING, Parsed, Sectioned, options_from, with_options
from boxscore.cli.output import json_option, print_json, print_views, showing_progress
from boxscore.cli.reporting import check_reports, report_options, write_reports
from boxscore.cli.status import GATE_FAILED
from boxscore.evaluation import evaluate
from boxscore.presentation.terminal import result_view
from boxscore.results import Result
from boxscore.support.errors import InputError
from boxscore.support.options import Options


def _gate(text: str) -> tuple[str, float]:
    metric, _, minimum = text.rpartition("=")
    return metric.strip() or "mAP", float(minimum)


@click.command("eval", cls=Sectioned)
@click.argument("truth")
@click.argument("predictions")
@with_options(SCORING, READING)
@click.option("--interval", is_flag=True, help="Add intervals for mAP and each class's AP.")
@with_options(RESAMPLING)
@click.option(
    "--slice-by",
    metavar="size or COLUMN",
    multiple=True,
    help="Also score each object size, or each value in a column of the image table.",
)
@click.option(
    "--fail-under",
    type=Parsed("METRIC=MINIMUM", _gate),
    multiple=True,
    help="Exit with 1 if a figure is lower or undefined, as in mAP=0.4 or AP50:person=0.7.",
)
@click.option(
    "--tables",
    type=click.Path(file_okay=False, path_type=Path),
    metavar="DIR",
    help="Write tables of the classes, images and detections here.",
)
@click.option(
    "--table-format", type=click.Choice(["csv", "parquet"]), default="csv", help="Default: csv."
)
@report_options
@click.option(
    "--scheduler",
    metavar="ADDRESS",
    help="Score Parquet shards on the Dask cluster with this scheduler.",
)
@json_option
def command(
    truth: str,
    predictions: str,
    interval: bool,
    slice_by: tuple[str, ...],
    fail_under: tuple[tuple[str, float], ...],
    tables: Path | None,
    table_format: str,
    report: str | None,
    plots: str | None,
    scheduler: str | None,
    as_json: bool,
    **given: Any,
) -> int:
    """Score PREDICTIONS against TRUTH.

    Each is a file or a folder in any supported format, or - for standard input.
    """
    outputs: list[str | Path | None] = [report]
    if tables is not None:
        from boxscore.presentation.export import TABLES

        outputs += [tables / f"{name}.{table_format}" for name in TABLES]
    check_destinations(outputs, [truth, predictions, *given.values()])
    resampling = take_options(given, RESAMPLING)
    needs_matches = interval or resampling or set(slice_by) - {"size"} or tables or report or plots
    if scheduler is not None and needs_matches:
        raise InputError(
            "A cluster returns only the figures, so --scheduler cannot give intervals, "
            "slices by image, tables, a report or plots."
        )
    check_reports(report, plots)
    answers: dict[str, Any] = {}
    with showing_progress():
        result = _score(truth, predictions, scheduler, options_from(given))
        if slice_by:
            from boxscore.analysis.figures.slicing import slices

            table = resampling.get("image_table")
            if "group_by" not in resampling:
                resampling.pop("image_table", None)  # It was given for the slices alone.
            answers["slices"] = [slices(result, by, image_table=table) for by in slice_by]
        if interval or resampling:
            from boxscore.analysis import uncertainty

            answers["intervals"] = uncertainty.interval(result, **resampling)
        if fail_under:
            from boxscore.analysis.figures.gates import check_gates

            # Sorted, so that of two minimums for one figure, the higher holds.
            answers["gates"] = check_gates(result, dict(sorted(fail_under)))
        if tables is not None:
            from boxscore.presentation.export import save_tables

            save_tables(result, tables, table_format)
        write_reports(result, report, plots, answers.get("intervals"))
    _print(result, answers, as_json)
    return GATE_FAILED if fail_under and not answers["gates"].passed else 0


def _score(truth: str, predictions: str, scheduler: str | None, options: Options) -> Result:
    if scheduler is None:
        return evaluate(truth, predictions, **options)
    from boxscore import distributed

    return distributed.evaluate(truth, predictions, scheduler=scheduler, **options)


def _print(result: Result, answers: dict[str, Any], as_json: bool) -> None:
    if as_json:
        print_json(result.to_dict() | answers)
        return
    views = [result_view(result)]
    if answers:
        from boxscore.presentation.terminal.answers import view_of

        views += map(view_of, [*answers.pop("slices", ()), *answers.values()])
    print_views(*views)
