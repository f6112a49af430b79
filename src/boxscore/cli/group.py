"""Finds the subcommand, and turns refusals into messages and exit statuses."""

import gc
import io
import os
import sys
from importlib import import_module
from typing import NoReturn

import click

from boxscore.cli.output import print_error, print_json, print_text
from boxscore.cli.status import CLOSED_PIPE, GATE_FAILED, INTERRUPTED, REFUSED
from boxscore.support.errors import InputError
from boxscore.support.version import VERSION

COMMANDS = ("eval", "compare", "thresholds", "errors", "explain", "convert", "example")
# Imports and records make many objects and hardly any cycles, so the collector seldom need run.
OBJECTS_PER_COLLECTION = 200_000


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
    """Run the command line, and exit. Without `arguments`, it has the process to itself."""
    if arguments is not None:
        sys.exit(_run(arguments))
    _prepare_process()
    status = _run(sys.argv[1:])
    gc.freeze()  # Exiting would search every module's objects for cycles, to no purpose.
    sys.exit(status)


def _prepare_process() -> None:
    gc.set_threshold(OBJECTS_PER_COLLECTION)
    if sys.stdout:
        # Always buffered: under PYTHONUNBUFFERED, a write that a full disk cuts short is no error.
        number, encoding = sys.stdout.fileno(), sys.stdout.encoding
        sys.stdout = os.fdopen(number, "w", -1, encoding, "backslashreplace", closefd=False)


def _run(arguments: list[str]) -> int:
    as_json = "--json" in arguments
    try:
        status = group.main(arguments, prog_name="boxscore", standalone_mode=False, obj=arguments)
        return int(status or 0)
    except click.Abort:
        return INTERRUPTED
    except SystemExit as stop:
        # Click exits with 1 if the help meets a closed pipe, but here that means a failed gate.
        if stop.code == GATE_FAILED:
            return CLOSED_PIPE
        raise
    except click.ClickException as error:
        if as_json:
            return _refuse(InputError(error.format_message()), as_json)
        error.show(usage := io.StringIO())
        print_error(usage.getvalue())
        return REFUSED
    except InputError as error:
        return _refuse(error, as_json)
    except MemoryError:
        return _refuse(InputError("There is not enough memory for this input."), as_json)
    except OSError as error:
        print_text("")  # If Click failed to print the help, this fails too, and says so.
        return _refuse(InputError(str(error)), as_json)


def _refuse(error: InputError, as_json: bool) -> int:
    if as_json:
        print_json({"error": str(error), "fix": error.fix})
    else:
        from boxscore.presentation.terminal import printable

        print_error(f"Error: {printable(error)}\n")
    return REFUSED
