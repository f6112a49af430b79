"""Open Images' class hierarchy: a dog is also an animal, and no animal means no dog."""

from collections import defaultdict
from collections.abc import Mapping
from typing import Any

import numpy as np

from boxscore.formats.common.settings import read_settings
from boxscore.formats.federation.joining import find_or_add, find_written
from boxscore.support.arrays import Array, Indices
from boxscore.support.errors import InputError, show, show_some
from boxscore.support.kernels.sorting import group_rows
from boxscore.support.options import PathLike
from boxscore.tables import Origin, Truth, VerifiedLabels

# Open Images has 5 levels. Every object is copied once per level above it.
MOST_LEVELS = 32


def with_hierarchy(truth: Truth, path: PathLike) -> Truth:
    """Copy objects and positive labels to all ancestors, and negative labels to descendants."""
    ancestors = _read_ancestors(path)
    names = list(ancestors)
    if len(truth.classes) and (find_written(names, truth.classes) < 0).all():
        raise InputError(
            f"The hierarchy {path} shares no class with {truth.origin.name}: it has "
            f"{show_some(names)}, and the truth has {show_some(truth.classes.titles())}. "
            "Name the classes the same way in both."
        )
    found, classes = find_or_add(names, truth.classes)
    position = dict(zip(names, found.tolist(), strict=True))
    links = [(position[name], position[above]) for name in names for above in ancestors[name]]
    lower, upper = np.array(sorted(links), np.int32).reshape(-1, 2).T.copy()
    truth = truth.replace(classes=classes)

    rows, label = _follow(truth.label, lower, upper, len(classes))
    if not _is_expanded(truth, rows, label):
        everything = truth.take(np.concatenate([np.arange(len(truth)), rows]))
        origin = Origin(truth.origin.name, unit="expanded row")
        truth = everything.replace(label=np.concatenate([truth.label, label]), origin=origin)
    if truth.verified is None:
        return truth
    parts = [truth.verified]
    for sign, start, end in (True, lower, upper), (False, upper, lower):
        signed = _take(truth.verified, truth.verified.present == sign)
        rows, label = _follow(signed.label, start, end, len(classes))
        parts.append(_take(signed, rows)._replace(label=label))
    return truth.replace(verified=VerifiedLabels(*map(np.concatenate, zip(*parts, strict=True))))


def _read_ancestors(path: PathLike) -> dict[str, set[str]]:
    """Each class's ancestors. The root is no class, and "Part" is no link."""
    root = read_settings(path)
    ancestors: dict[str, set[str]] = defaultdict(set)
    seen: set[int] = set()

    def visit(parent: Any, above: tuple[str, ...]) -> None:
        children = parent.get("Subcategory", []) if isinstance(parent, Mapping) else None
        if not isinstance(children, list) or not all(map(_is_class, children)):
            raise InputError(
                f'The hierarchy {path} must nest objects with a "LabelName" in '
                f'"Subcategory" lists, but found {show(parent)}.'
            )
        if len(above) > MOST_LEVELS:
            raise InputError(f"The hierarchy {path} has more than {MOST_LEVELS} levels.")
        for child in children:
            if id(child) in seen:  # Each YAML alias would multiply the work.
                raise InputError(f"The hierarchy {path} repeats an entry by alias. Write it out.")
            seen.add(id(child))
            name = str(child["LabelName"])
            ancestors[name] |= {*above} - {name}
            visit(child, (*above, name))

    visit(root, ())
    if not ancestors:
        raise InputError(f'The hierarchy {path} has no classes under "Subcategory".')
    return ancestors


def _is_class(node: Any) -> bool:
    return isinstance(node, Mapping) and isinstance(node.get("LabelName"), str | int)


def _follow(label: Indices, start: Indices, end: Indices, classes: int) -> tuple[Array, Indices]:
    """For every link from each row's class: the row, and the class that the link ends at."""
    links, first = group_rows(start, classes)
    counts = np.diff(first)[label]
    rows = np.repeat(np.arange(len(label)), counts)
    nth = np.arange(len(rows)) - (np.cumsum(counts) - counts)[rows]
    return rows, end[links[first[label[rows]] + nth]]


def _is_expanded(truth: Truth, rows: Array, label: Indices) -> bool:
    """Whether every copy is there already, as in the files that the official script writes."""

    def keys(chosen: Array | slice, labels: Indices) -> list[bytes]:
        columns = np.column_stack([truth.image[chosen], labels, truth.boxes[chosen]])
        as_bytes: list[bytes] = columns.view(f"V{columns.shape[1] * 8}").ravel().tolist()
        return as_bytes

    if not np.isin(label, truth.label).all():
        return False
    return set(keys(slice(None), truth.label)).issuperset(keys(rows, label))


def _take(labels: VerifiedLabels, rows: Array) -> VerifiedLabels:
    return VerifiedLabels._make(column[rows] for column in labels)
