"""`boxscore convert`."""

from typing import Any

import click

from boxscore.cli.options import READING, SCORING, options_from, with_options
from boxscore.cli.output import json_option, print_json, print_text, showing_progress
from boxscore.conversion import convert

JOINING = {name: SCORING[name] for name in ("image_labels", "hierarchy", "class_map", "image_join")}


@click.command("convert")
@click.argument("source")
@click.argument("destination", metavar="DEST")
@click.option(
    "--side",
    type=click.Choice(["truth", "predictions"]),
    help="What SOURCE is. Default: predictions if every row has a score.",
)
@click.option("--truth", metavar="PATH", help="Give predictions this truth's image and class ids.")
@click.option("--overwrite", is_flag=True, help="Replace DEST if it exists.")
@with_options(READING, JOINING)
@json_option
def command(
    source: str,
    destination: str,
    side: str | None,
    truth: str | None,
    overwrite: bool,
    as_json: bool,
    **given: Any,
) -> None:
    """Write SOURCE as COCO JSON or Parquet.

    SOURCE is truth or predictions in any supported format. DEST ends in .json or .parquet.
    """
    with showing_progress():
        done = convert(
            source, destination, side=side, truth=truth, overwrite=overwrite, **options_from(given)
        )
    if as_json:
        print_json(done)
        return
    from boxscore.presentation.terminal import printable

    rows = "objects (no scores)" if done.side == "truth" else "detections"
    print_text(
        f"Wrote {printable(destination)}: {done.rows:,} {rows}, {done.images:,} images, "
        f"{done.classes:,} classes. Geometries: {', '.join(done.geometries)}.\n"
    )
    for note in done.notes:
        print_text(f"Note: {printable(note)}\n")
