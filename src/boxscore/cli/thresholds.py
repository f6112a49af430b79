"""`boxscore thresholds`."""

from typing import Any

import click

from boxscore.analysis import cutoffs
from boxscore.cli.asking import GROUPING, at_iou_option, notes, take_options
from boxscore.cli.destinations import check_destinations
from boxscore.cli.options import READING, SCORING, Sectioned, options_from, with_options
from boxscore.cli.output import json_option, print_json, print_views, showing_progress
from boxscore.evaluation import evaluate
from boxscore.presentation.terminal.answers import view_of

CHOOSING: dict[str, dict[str, Any]] = {
    "beta": {"type": float, "metavar": "BETA", "help": "The best F-beta. Default: the best F1."},
    "precision": {"type": float, "metavar": "P", "help": "The most recall at this precision."},
    "recall": {"type": float, "metavar": "R", "help": "The highest threshold with this recall."},
    "false_alarms_per_image": {
        "type": float,
        "metavar": "N",
        "help": "The most recall with no more false alarms than this.",
    },
    "folds": {"type": int, "metavar": "N", "help": "For cross-validation. Default: 5."},
    **GROUPING,
}


@click.command("thresholds", cls=Sectioned)
@click.argument("truth")
@click.argument("predictions")
@click.option(
    "--per-class/--global",
    default=True,
    help="A threshold for each class (the default), or one for all.",
)
@with_options(CHOOSING)
@at_iou_option
@click.option("--froc", is_flag=True, help="Also give FROC and the log-average miss rate.")
@click.option("--output", "-o", metavar="FILE", help="Write the thresholds to this JSON file.")
@with_options(SCORING, READING, without={"score_cutoff"})
@json_option
def command(
    truth: str,
    predictions: str,
    per_class: bool,
    at_iou: float | None,
    froc: bool,
    output: str | None,
    as_json: bool,
    **given: Any,
) -> None:
    """Choose the score thresholds to ship.

    Cross-validation shows what they can be expected to achieve on new images.
    """
    check_destinations([output], [truth, predictions, *given.values()])
    choosing = take_options(given, CHOOSING)
    with showing_progress():
        result = evaluate(truth, predictions, **options_from(given))
        thresholds = cutoffs.choose_thresholds(result, per_class=per_class, iou=at_iou, **choosing)
        extra = {"froc": cutoffs.froc(result, iou=at_iou)} if froc else {}
    if output is not None:
        thresholds.save(output)
    if as_json:
        print_json(thresholds.to_dict() | extra | {"findings": result.findings})
    else:
        print_views(*notes(result.findings), *map(view_of, extra.values()), view_of(thresholds))
