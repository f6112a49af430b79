"""`boxscore example`."""

from pathlib import Path

import click

from boxscore.cli.output import print_text
from boxscore.example import write_example
from boxscore.presentation.terminal import printable


@click.command("example")
@click.argument("folder", type=click.Path(path_type=Path), default="example")
def command(folder: Path) -> None:
    """Write a small synthetic dataset into FOLDER.

    The default is "example".
    """
    write_example(folder)
    files = "truth.json, predictions.json, predictions-b.json and images/"
    print_text(f"Wrote {files} in {printable(folder)}.\n")
