"""`boxscore errors`."""

from __future__ import annotations

from typing import Any

import click

from boxscore.analysis import errors
from boxscore.analysis.errors.reliability import has_probabilities
from boxscore.cli.asking import at_iou_option, print_answers
from boxscore.cli.options import READING, SCORING, options_from, with_options
from boxscore.cli.output import json_option, print_json, showing_progress
from boxscore.evaluation import evaluate
from boxscore.support.version import VERSION


@click.command("errors")
@click.argument("truth")
@click.argument("predictions")
@at_iou_option
@click.option(
    "--background-iou",
    type=float,
    metavar="T",
    help="A detection with less overlap than this is on the background. Default: 0.1.",
)
@click.option("--top", metavar="N", default=10, help="Images and suspects to list. Default: 10.")
@click.option("--bins", metavar="N", default=10, help="Of the reliability curve. Default: 10.")
@with_options(SCORING, READING)
@json_option
def command(
    truth: str,
    predictions: str,
    at_iou: float | None,
    background_iou: float | None,
    top: int,
    bins: int,
    as_json: bool,
    **given: Any,
) -> None:
    """Show what to fix first.

    Gives the mAP that each kind of error costs, the confusions between classes, the worst images,
    suspect labels, and how well scores are calibrated.
    """
    with showing_progress():
        result = evaluate(truth, predictions, **options_from(given))
        calibrated = has_probabilities(result)
        answers = {
            "calibration": errors.calibration(result, bins=bins, iou=at_iou)
            if calibrated
            else None,
            "suspects": errors.label_suspects(result, top=top, iou=at_iou),
            "images": (outcomes := errors.image_outcomes(result, iou=at_iou)),
            "confusion": errors.confusion_matrix(result, iou=at_iou),
            "errors": errors.error_breakdown(result, iou=at_iou, background_iou=background_iou),
        }
    if as_json:
        document = {key: answer and answer.to_dict() for key, answer in reversed(answers.items())}
        about = {"findings": result.findings, "settings": result.settings, "version": VERSION}
        print_json({"protocol": result.protocol} | document | about)
        return
    from boxscore.presentation.terminal import note
    from boxscore.presentation.views.errors import worst_images_view

    views: dict[str, Any] = answers | {"images": worst_images_view(outcomes, top)}
    if not calibrated:
        views["calibration"] = note("Calibration is left out, since scores lie outside 0 to 1.")
    print_answers(views.values(), {"Note": result.findings})
