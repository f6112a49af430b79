"""What subcommands write: one JSON object or a view on stdout, and progress on a terminal."""

from __future__ import annotations

import json
import os
import sys
import threading
from collections.abc import Iterator
from contextlib import contextmanager
from functools import partial
from typing import TYPE_CHECKING, Any

import click

from boxscore.cli.status import CLOSED_PIPE, REFUSED
from boxscore.support.plain import jsonable
from boxscore.support.progress import Advance, observing

if TYPE_CHECKING:
    from rich.console import RenderableType

# A bar that flashes by is only noise.
SECONDS_BEFORE_PROGRESS = 0.5

json_option = click.option("--json", "as_json", is_flag=True, help="Print one JSON object instead.")


def print_json(value: Any) -> None:
    """Print a value at full precision, with null for NaN."""
    print_text(json.dumps(jsonable(value), allow_nan=False) + "\n")


def print_view(view: RenderableType) -> None:
    """Print a Rich view."""
    from rich.console import Console

    console = Console(highlight=False)
    with console.capture() as rendered:
        console.print(view, crop=False)
    print_text(rendered.get())


def print_text(text: str) -> None:
    """Print text as it is, and exit if stdout is closed or full."""
    try:
        click.echo(text, nl=False)
    except OSError as error:
        # Python would try the failed output again on exit, and print a traceback.
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        if isinstance(error, BrokenPipeError):
            sys.exit(CLOSED_PIPE)
        click.echo(f"Error: cannot write the output: {error.strerror}.", err=True)
        sys.exit(REFUSED)


@contextmanager
def showing_progress() -> Iterator[None]:
    """Show the stages of long work on stderr, if that is a terminal."""
    if not sys.stderr.isatty():
        yield
        return
    from rich.console import Console
    from rich.progress import BarColumn, Progress, TaskProgressColumn, TextColumn

    from boxscore.presentation.terminal import printable

    columns = TextColumn("{task.description}", markup=False), BarColumn(), TaskProgressColumn()
    bars = Progress(*columns, console=Console(stderr=True), transient=True, redirect_stdout=False)

    def begin(description: str, total: float | None) -> Advance:
        for earlier in bars.task_ids:
            bars.update(earlier, visible=False)
        return partial(bars.advance, bars.add_task(printable(description), total=total))

    timer = threading.Timer(SECONDS_BEFORE_PROGRESS, bars.start)
    timer.start()
    try:
        with observing(begin):
            yield
    finally:
        timer.cancel()
        timer.join()
        if bars.live.is_started:
            bars.stop()
