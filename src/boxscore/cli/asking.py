"""What the commands that ask for analyses share. Importing this loads no analysis."""

from collections.abc import Iterable
from typing import Any

import click

from boxscore.presentation.terminal import View, note
from boxscore.results import Finding

GROUPING: dict[str, dict[str, Any]] = {
    "image_table": {
        "metavar": "FILE",
        "help": "A CSV, TSV or Parquet table with a row for each image.",
    },
    "group_by": {
        "metavar": "COLUMN",
        "help": "Keep images together that share this column's value, such as a video.",
    },
    "seed": {"type": int, "metavar": "N", "help": "For the random draws. Default: 0."},
}
RESAMPLING: dict[str, dict[str, Any]] = {
    "resamples": {"type": int, "metavar": "N", "help": "Bootstrap resamples. Default: 1000."},
    "confidence": {"type": float, "metavar": "LEVEL", "help": "Of intervals. Default: 0.95."},
    **GROUPING,
}

at_iou_option = click.option(
    "--at-iou",
    type=float,
    metavar="T",
    help="Which of the scored IoU thresholds makes a hit. Default: 0.5, else the first.",
)


def take_options(given: dict[str, Any], group: Iterable[str]) -> dict[str, Any]:
    """Remove a group of options from `given`, and return those that the user set."""
    return {name: value for name in group if (value := given.pop(name)) is not None}


def notes(findings: Iterable[Finding], label: str = "Note") -> list[View]:
    """A view of each finding."""
    return [note(finding.message, label) for finding in findings]
