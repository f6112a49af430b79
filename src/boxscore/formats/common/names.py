"""Class names for class numbers: from a list, a mapping, a text file or a `data.yaml`."""

import os
from collections.abc import Iterable, Mapping
from pathlib import Path
from typing import Any

import numpy as np

from boxscore.formats.common.lists import read_list
from boxscore.formats.common.settings import SETTINGS_SUFFIXES, read_settings
from boxscore.support.errors import InputError, show, show_some
from boxscore.tables import Classes, Instances, Truth
from boxscore.tables.ids import positions


def read_names(given: Any) -> Classes:
    """The classes that the `names` option, or a file found among labels, describes."""
    if not isinstance(given, str | os.PathLike):
        return names_from(given, "names")
    if Path(given).suffix.lower() in SETTINGS_SUFFIXES:
        settings = read_settings(given)
        nested = isinstance(settings, dict) and "names" in settings
        return names_from(settings["names"] if nested else settings, str(given))
    return names_from([line for line in read_list(given) if line], str(given))


def names_from(names: Any, where: str) -> Classes:
    """Classes from a list of names, numbered from 0, or a mapping of number to name."""
    if isinstance(names, str | bytes) or not isinstance(names, Iterable):
        raise InputError(f"{where}: expected a list of class names, but found {show(names)}.")
    pairs = list(names.items() if isinstance(names, Mapping) else enumerate(names))
    for number, name in pairs:
        is_name = isinstance(name, str | int | np.integer) and name != ""
        if not (is_name and str(number).isdecimal() and len(str(number)) < 19):
            raise InputError(
                f"{where}: expected class names, in a list or by class number, "
                f"but found {show(number)}: {show(name)}."
            )
    if not pairs:
        raise InputError(f"{where} lists no class names.")
    return Classes.of([int(number) for number, _ in pairs], [name for _, name in pairs])


def with_option_names[T: Instances](table: T, given: Any) -> T:
    """Apply the `names` option, which leaves alone a table that has names of its own."""
    names = read_names(given)
    where = str(given) if isinstance(given, str | os.PathLike) else "names"
    return with_names(table, names, where) if has_only_numbers(table) else table


def has_only_numbers(table: Instances) -> bool:
    """Whether a table's classes are whole numbers without names."""
    return table.classes.names is None and table.classes.ids.dtype != object


def with_names[T: Instances](table: T, names: Classes, where: str) -> T:
    """A table of class numbers, with `names` as its classes.

    An object without a name is refused. A detection without one keeps its number, since the
    usual cause is a shift, which the diagnosis names.
    """
    found = positions(table.classes.ids, names.ids)
    unnamed = (found < 0) & (np.bincount(table.label, minlength=len(found)) > 0)
    if isinstance(table, Truth) and unnamed.any():
        row = int(np.argmax(unnamed[table.label]))
        raise table.origin.error(
            row,
            f"class {table.classes.ids[table.label[row]]} has no name in {where}, which names "
            f"{len(names):,} classes ({show_some(names.titles())}), numbered "
            f"{names.ids.min()} to {names.ids.max()}. Add its name, or correct the number.",
        )
    found[unnamed] = len(names) + np.arange(unnamed.sum())
    return table.reindex("label", names.extended(table.classes.take(unnamed)), found)
