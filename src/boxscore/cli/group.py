"""Finds the subcommand, and turns refusals into messages and exit statuses."""

from __future__ import annotations

import io
import sys
from importlib import import_module
from typing import NoReturn

import click

from boxscore.cli.output import print_json, print_text
from boxscore.cli.status import INTERRUPTED, REFUSED
from boxscore.support.errors import InputError
from boxscore.support.version import VERSION

COMMANDS = ("eval", "compare", "thresholds", "errors", "explain", "convert", "example")


class LazyGroup(click.Group):
    """Imports only the subcommand that runs."""

    def list_commands(self, ctx: click.Context) -> list[str]:
        return list(COMMANDS)

    def get_command(self, ctx: click.Context, cmd_name: str) -> click.Command | None:
        if cmd_name not in COMMANDS:
            return None
        command: click.Command = import_module(f"boxscore.cli.{cmd_name}").command
        return command


@click.group(cls=LazyGroup, context_settings={"help_option_names": ["-h", "--help"]})
@click.version_option(VERSION, prog_name="boxscore")
def group() -> None:
    """Score object detectors by each benchmark's own rules.

    Exit status: 0 scored, 1 a requested gate failed, 2 input refused.
    """


def main(arguments: list[str] | None = None) -> NoReturn:
    """Run the command line, and exit."""
    arguments = sys.argv[1:] if arguments is None else arguments
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(errors="backslashreplace")
    try:
        status = group.main(arguments, prog_name="boxscore", standalone_mode=False, obj=arguments)
    except click.Abort:
        status = INTERRUPTED
    except click.ClickException as error:
        if "--json" in arguments:
            _refuse(InputError(error.format_message()), arguments)
        error.show()
        status = REFUSED
    except InputError as error:
        _refuse(error, arguments)
    except MemoryError:
        _refuse(InputError("There is not enough memory for this input."), arguments)
    except OSError as error:
        print_text("")  # If Click failed to print the help, this fails too, and says so.
        _refuse(InputError(str(error)), arguments)
    sys.exit(status or 0)


def _refuse(error: InputError, arguments: list[str]) -> NoReturn:
    if "--json" in arguments:
        print_json({"error": str(error), "fix": error.fix})
    else:
        from boxscore.presentation.terminal import printable

        click.echo(f"Error: {printable(error)}", err=True)
    sys.exit(REFUSED)
