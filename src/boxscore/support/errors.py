"""The one exception that bad input raises, and helpers for wording it."""

import importlib
import reprlib
from collections.abc import Iterable, Mapping, Sequence
from itertools import islice
from types import ModuleType


class InputError(ValueError):
    """Input that cannot be scored, or that is clearly being misread.

    Attributes:
        fix: Command-line arguments that repair the input when appended, such as
            `["--pred-boxes", "xyxy"]`. Empty where no option helps.
    """

    def __init__(self, message: str, fix: Sequence[str] = ()) -> None:
        super().__init__(message)
        self.fix = list(fix)


def show(value: object) -> str:
    """A user's value, quoted and shortened for a message."""
    shortener = reprlib.Repr()
    shortener.maxstring = shortener.maxother = 80
    return shortener.repr(value)


def show_some(values: Iterable[object], most: int = 3) -> str:
    """The first few of a user's values, for a message."""
    first = [show(value) for value in islice(values, most + 1)]
    return ", ".join(first[:most] + ["..."] * (len(first) > most))


def choose[T](kind: str, name: object, choices: Mapping[str, T]) -> T:
    """`choices[name]`, or an error that lists the valid names."""
    if not isinstance(name, str) or name not in choices:
        raise InputError(f"Unknown {kind} {show(name)}. Choose from: {', '.join(choices)}.")
    return choices[name]


def import_extra(module: str, extra: str, purpose: str) -> ModuleType:
    """Import an optional dependency, or say in one line which extra provides it."""
    try:
        return importlib.import_module(module)
    except ImportError as error:
        raise InputError(
            f"{purpose} needs {module.partition('.')[0]}: pip install 'boxscore[{extra}]'"
        ) from error
