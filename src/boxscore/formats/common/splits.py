"""Chooses among a dataset's train, val and test parts."""

import re
from collections.abc import Mapping

from boxscore.support.errors import InputError, show, show_some

SPLIT = re.compile(r"(train|val|test)(id|idation|ing)?[-_]?\d*", re.IGNORECASE)
DEFAULT_SPLIT = "val"


def split_named[T](splits: Mapping[str, T], wanted: str) -> T | None:
    """The split of that name, or the only one spelt like it, as "valid" or "val2017" for "val"."""
    wanted = str(wanted)
    if wanted in splits or not (kind := SPLIT.fullmatch(wanted)) or wanted[-1].isdigit():
        return splits.get(wanted)
    alike = [n for n in splits if (own := SPLIT.fullmatch(n)) and own[1].lower() == kind[1].lower()]
    return splits[alike[0]] if len(alike) == 1 else None


def choose_split[T](splits: Mapping[str, T], wanted: str | None, dataset: str) -> T:
    """The wanted split. By default it is the validation split, or else the only one."""
    if (chosen := split_named(splits, wanted or DEFAULT_SPLIT)) is not None:
        return chosen
    if wanted is None and len(splits) == 1:
        return next(iter(splits.values()))
    likeliest = "test" if "test" in splits else max(splits)
    raise InputError(
        f"{dataset} has no labels for the split {show(wanted or DEFAULT_SPLIT)}. "
        f"It has {show_some(splits, most=8)}. Choose one, as in --split {likeliest}.",
        ["--split", likeliest],
    )
