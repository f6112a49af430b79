"""`boxscore eval`."""

from __future__ import annotations

from typing import Any

import click

from boxscore.cli.options import READING, SCORING, options_from, with_options
from boxscore.cli.output import json_option, print_json, print_view, showing_progress
from boxscore.evaluation import evaluate


@click.command("eval")
@click.argument("truth")
@click.argument("predictions")
@with_options(SCORING, READING)
@json_option
def command(truth: str, predictions: str, as_json: bool, **given: Any) -> None:
    """Score PREDICTIONS against TRUTH.

    Each is a file or a folder in any supported format, or - for standard input.
    """
    with showing_progress():
        result = evaluate(truth, predictions, **options_from(given))
    if as_json:
        print_json(result.to_dict())
    else:
        from boxscore.presentation.terminal import result_view

        print_view(result_view(result))
