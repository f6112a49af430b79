"""Decides which of the truth's classes each predicted class is."""

from __future__ import annotations

from collections import defaultdict

import numpy as np

from boxscore.support.arrays import Indices
from boxscore.support.errors import InputError, show, show_some
from boxscore.tables import Classes, Predictions, Truth
from boxscore.tables.ids import positions


def find_classes(wanted: Classes, truth: Truth) -> Indices:
    """Each wanted class's position in the truth's, or -1: by name where both have one, else by id."""
    found = positions(wanted.ids, truth.classes.ids)
    if wanted.ids.dtype != object and wanted.names is None and (found >= 0).all():
        return found
    by_name: dict[str, list[int]] = defaultdict(list)
    for position, title in enumerate(truth.classes.titles()):
        by_name[title].append(position)
    by_written_id = {str(own): place for place, own in enumerate(truth.classes.ids.tolist())}
    has_objects = np.bincount(truth.label, minlength=len(truth.classes)) > 0
    both_named = _is_named(wanted) and _is_named(truth.classes)
    for index, title in enumerate(wanted.titles()):
        namesakes = by_name.get(title, [])
        if found[index] >= 0 and (not both_named or found[index] in namesakes):
            continue
        # Roboflow's exports repeat a class's name in a placeholder that has no objects.
        namesakes = [place for place in namesakes if has_objects[place]] or namesakes[:1]
        if len(namesakes) > 1:
            raise InputError(
                f"{truth.origin.name} has several classes named {show(title)}. Use class ids."
            )
        fallback = -1 if both_named else by_written_id.get(title, -1)
        found[index] = namesakes[0] if namesakes else fallback
    return found


def join_classes(truth: Truth, predictions: Predictions) -> tuple[Truth, Predictions]:
    """Both tables on the truth's classes, plus any that only the predictions have."""
    own = predictions.classes
    found, classes = find_classes(own, truth), truth.classes
    if (found < 0).any():
        unknown = (found < 0) & (np.bincount(predictions.label, minlength=len(own)) > 0)
        if unknown.any() and len(truth) and (found < 0).all():
            _check_comparable(truth, predictions)
        found[unknown] = len(classes) + np.arange(unknown.sum())
        classes = classes.extended(own.take(unknown))
    return truth.replace(classes=classes), predictions.reindex("label", classes, found)


def _is_named(classes: Classes) -> bool:
    """Whether the classes have names, as opposed to only numbers (even written as strings)."""
    return not all(title.isdecimal() for title in classes.titles())


def _check_comparable(truth: Truth, predictions: Predictions) -> None:
    """Numbers on one side and only names on the other can never meet."""
    for numbered, named in (predictions, truth), (truth, predictions):
        only_names = _is_named(Classes(named.classes.ids))
        if only_names and not _is_named(numbered.classes):
            raise InputError(
                f"{numbered.origin.name} numbers its classes "
                f"({show_some(numbered.classes.ids.tolist())}), while {named.origin.name} names "
                f"them ({show_some(named.classes.titles())}). "
                "Give the names in order of class number with --names FILE."
            )
