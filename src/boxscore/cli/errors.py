"""`boxscore errors`."""

from typing import Any

import click

from boxscore.analysis import errors
from boxscore.analysis.errors.reliability import has_probabilities
from boxscore.cli.asking import at_iou_option, notes
from boxscore.cli.options import READING, SCORING, Sectioned, options_from, with_options
from boxscore.cli.output import json_option, print_json, print_views, showing_progress
from boxscore.evaluation import evaluate
from boxscore.presentation.terminal import note
from boxscore.presentation.terminal.answers import view_of
from boxscore.presentation.terminal.errors import worst_images_view
from boxscore.support.version import VERSION

NO_CALIBRATION = "Calibration is left out, since scores lie outside 0 to 1."


@click.command("errors", cls=Sectioned)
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
        calibration = None
        if has_probabilities(result):
            calibration = errors.calibration(result, bins=bins, iou=at_iou)
        suspects = errors.label_suspects(result, top=top, iou=at_iou)
        outcomes = errors.image_outcomes(result, iou=at_iou)
        confusion = errors.confusion_matrix(result, iou=at_iou)
        breakdown = errors.error_breakdown(result, iou=at_iou, background_iou=background_iou)
    if as_json:
        print_json(
            {
                "protocol": result.protocol,
                "errors": breakdown,
                "confusion": confusion.to_dict(),
                "images": outcomes,
                "suspects": suspects,
                "calibration": calibration,
                "findings": result.findings,
                "settings": result.settings,
                "version": VERSION,
            }
        )
        return
    # What matters most comes last, so that it is still on screen.
    print_views(
        *notes(result.findings),
        view_of(calibration) if calibration else note(NO_CALIBRATION),
        view_of(suspects),
        worst_images_view(outcomes, top),
        view_of(confusion),
        view_of(breakdown),
    )
