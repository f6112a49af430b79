"""The `boxscore` command. Each subcommand is a module here, with a `command`."""

from boxscore.cli.group import main

__all__ = ["main"]
