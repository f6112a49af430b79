"""`boxscore explain`."""

from typing import Any

import click

from boxscore.cli.options import READING, SCORING, Sectioned, options_from, with_options
from boxscore.cli.output import json_option, print_json, print_views, showing_progress
from boxscore.explanation import explain
from boxscore.presentation.terminal.answers import view_of
from boxscore.protocols import PROTOCOLS


@click.command("explain", cls=Sectioned)
@click.argument("truth")
@click.argument("predictions")
@click.option(
    "--from",
    "start",
    metavar="NAME",
    default="ultralytics",
    help=f"{', '.join(PROTOCOLS)}. Default: ultralytics.",
)
@click.option("--to", "end", metavar="NAME", default="coco", help="Likewise. Default: coco.")
@with_options(SCORING, READING, without={"protocol", "score_cutoff"})
@json_option
def command(
    truth: str, predictions: str, start: str, end: str, as_json: bool, **given: Any
) -> None:
    """Show why two protocols give different mAPs.

    Changes one rule at a time, and gives each step's effect.
    """
    with showing_progress():
        explanation = explain(
            truth, predictions, from_protocol=start, to_protocol=end, **options_from(given)
        )
    if as_json:
        print_json(explanation.to_dict())
    else:
        print_views(view_of(explanation))
