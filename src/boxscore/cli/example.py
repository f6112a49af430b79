"""`boxscore example`."""

from __future__ import annotations

from pathlib import Path

import click

from boxscore.cli.output import print_text
from boxscore.example import write_example


@click.command("example")
@click.argument("folder", type=click.Path(path_type=Path), default="example")
def command(folder: Path) -> None:
    """Write a small synthetic dataset into FOLDER (default: example)."""
    write_example(folder)
    print_text(f"Wrote truth.json, predictions.json, predictions-b.json and images/ in {folder}.\n")
