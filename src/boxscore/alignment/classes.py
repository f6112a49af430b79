"""Decides which of the truth's classes each predicted class is."""

import unicodedata
from collections import defaultdict

import numpy as np

from boxscore.support.arrays import Array, Flags, Indices
from boxscore.support.errors import InputError, show, show_some
from boxscore.support.kernels.codes import occurring
from boxscore.tables import Classes, Predictions, Truth
from boxscore.tables.ids import id_array, positions

MOST_DIGITS = 18


def find_classes(wanted: Classes, truth: Truth) -> Indices:
    """Each wanted class's position in the truth's, or -1.

    One way of joining serves for all: by name where both sides have names, else by id. Mixing
    them would pair the number 0 with the class named "0", and 1 with the class whose id is 1.
    """
    known = truth.classes
    if wanted.names is not None and (known.names is not None or known.ids.dtype == object):
        by_name = _by_name(wanted, truth)
        if wanted.ids.dtype != object or (by_name >= 0).all():
            return by_name
        return _most_found(by_name, positions(wanted.ids, known.ids))  # Codes, like "/m/01g317".
    if wanted.ids.dtype != object:
        return positions(wanted.ids, as_numbers(known.ids))
    by_id = positions(as_numbers(wanted.ids), as_numbers(known.ids))
    is_text = np.array([isinstance(own, str) for own in wanted.ids.tolist()], np.bool_)
    by_name = by_id.copy()
    by_name[is_text] = _by_name(wanted.take(is_text), truth)
    return _most_found(by_name, by_id)


def as_numbers(ids: Array) -> Array:
    """Ids, with "7" as 7, unless that would make two of them equal."""
    if ids.dtype != object:
        return ids
    numbers = [int(own) if _is_digits(own) else own for own in ids.tolist()]
    return id_array(numbers) if len(set(numbers)) == len(numbers) else ids


def join_classes(
    truth: Truth, predictions: Predictions, found: Indices
) -> tuple[Truth, Predictions, Flags | None]:
    """Both tables on the truth's classes, then any that only the predictions use.

    `found` is each predicted class's position in the truth's. Also returns which were added.
    """
    own, classes, added = predictions.classes, truth.classes, None
    if (found < 0).any() and (
        unknown := (found < 0) & occurring(predictions.label, len(own))
    ).any():
        found = np.where(unknown, len(classes) + np.cumsum(unknown) - 1, found)
        classes = classes.extended(own.take(unknown))
        added = np.arange(len(classes)) >= len(truth.classes)
    return truth.replace(classes=classes), predictions.reindex("label", classes, found), added


def check_comparable(truth: Truth, predictions: Predictions) -> None:
    """Numbers on one side and only names on the other can never meet."""
    for numbered, named in (predictions, truth), (truth, predictions):
        only_names = _is_named(Classes(named.classes.ids))
        if len(truth) and len(predictions) and only_names and not _is_named(numbered.classes):
            raise InputError(
                f"{numbered.origin.name} numbers its classes "
                f"({show_some(numbered.classes.ids.tolist())}), while {named.origin.name} names "
                f"them ({show_some(named.classes.titles())}). "
                "Give the names in order of class number with --names FILE."
            )


def _by_name(wanted: Classes, truth: Truth) -> Indices:
    titles, wanted_titles = truth.classes.titles(), wanted.titles()
    if wanted_titles == titles and len(set(titles)) == len(titles):
        return np.arange(len(titles), dtype=np.int32)
    places: dict[str, list[int]] = defaultdict(list)
    for place, title in enumerate(titles):
        places[_tidy(title)].append(place)
    namesakes = [places.get(_tidy(title), [-1]) for title in wanted_titles]
    found = np.array([each[0] for each in namesakes], np.int32)
    if len(places) == len(truth.classes):
        return found
    by_id = positions(wanted.ids, truth.classes.ids)
    has_objects = occurring(truth.label, len(truth.classes))
    for index, each in enumerate(namesakes):
        if len(each) > 1:
            each = [place for place in each if titles[place] == wanted_titles[index]] or each
            # Roboflow's exports repeat a class's name in a placeholder that has no objects.
            each = [place for place in each if has_objects[place]] or each[:1]
            if len(each) > 1 and by_id[index] not in each:
                raise InputError(
                    f"{truth.origin.name} has several classes named "
                    f"{show(wanted_titles[index])}. Use class ids, or --class-map."
                )
            found[index] = each[0] if len(each) == 1 else by_id[index]
    return found


def _tidy(name: str) -> str:
    """A name without the differences that nobody can see."""
    return " ".join(unicodedata.normalize("NFC", name).split())


def _most_found(preferred: Indices, other: Indices) -> Indices:
    return other if (other >= 0).sum() > (preferred >= 0).sum() else preferred


def _is_digits(own: object) -> bool:
    return isinstance(own, str) and own.isdecimal() and len(own) <= MOST_DIGITS


def _is_named(classes: Classes) -> bool:
    """Whether the classes have names, as opposed to only numbers (even written as strings)."""
    if classes.names is not None:
        return True
    return any(isinstance(own, str) for own in as_numbers(classes.ids).tolist())
