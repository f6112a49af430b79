"""What subcommands write: one JSON object or a view on stdout, and progress on a terminal."""

from __future__ import annotations

import json
import os
import shutil
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from typing import TYPE_CHECKING, Any, TextIO

import click

from boxscore.cli.status import CLOSED_PIPE, REFUSED
from boxscore.support.plain import jsonable
from boxscore.support.progress import observing

if TYPE_CHECKING:
    from boxscore.presentation.terminal import View

LOOKS: dict[str, dict[str, Any]] = {
    "strong": {"bold": True},
    "faint": {"dim": True},
    "notice": {"bold": True, "fg": "yellow"},
    "good": {"bold": True, "fg": "green"},
    "bad": {"bold": True, "fg": "red"},
}

json_option = click.option("--json", "as_json", is_flag=True, help="Print one JSON object instead.")


def print_json(value: Any) -> None:
    """Print plain values and records at full precision. In a record, NaN becomes null."""
    print_text(json.dumps(value, allow_nan=False, default=jsonable) + "\n")


def print_views(*views: View) -> None:
    """Print views with blank lines between them, to fit the terminal."""
    from boxscore.presentation.terminal import render, spaced

    rule = "─" if "utf" in (getattr(sys.stdout, "encoding", None) or "utf").lower() else "-"
    print_text(render(spaced(*views), shutil.get_terminal_size().columns, _paint, rule) + "\n")


def _paint(text: str, style: str) -> str:
    """Click takes the styles out again unless it writes to a terminal."""
    if style not in LOOKS or os.environ.get("NO_COLOR") or os.environ.get("TERM") == "dumb":
        return text
    return click.style(text, **LOOKS[style])


def print_text(text: str) -> None:
    """Print text as it is, and exit if stdout is closed or full."""
    try:
        click.echo(text, nl=False)
    except OSError as error:
        _give_up_on(sys.stdout)
        if isinstance(error, BrokenPipeError):
            sys.exit(CLOSED_PIPE)
        print_error(f"Error: cannot write the output: {error.strerror}.\n")
        sys.exit(REFUSED)


def print_error(text: str) -> None:
    """Print text on stderr. If that is closed or full, the exit status has to do."""
    try:
        click.echo(text, nl=False, err=True)
    except OSError:
        _give_up_on(sys.stderr)


def _give_up_on(stream: TextIO) -> None:
    """Python would try the failed output again on exit, and change the exit status."""
    os.dup2(os.open(os.devnull, os.O_WRONLY), stream.fileno())


@contextmanager
def showing_progress() -> Iterator[None]:
    """Show the stages of long work on stderr, if that is a terminal."""
    if not (sys.stderr and sys.stderr.isatty()):
        yield
        return
    from boxscore.presentation.terminal.progress import ProgressBar

    with ProgressBar() as bar, observing(bar.begin):
        yield
