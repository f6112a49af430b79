"""The classes of a stream, whose labels wait in a column of numbers whatever their type."""

from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from typing import Any

import numpy as np

from boxscore.support.arrays import Array, Floats
from boxscore.support.errors import InputError, show, show_some
from boxscore.support.options import Id
from boxscore.tables import Classes, Encoded, Origin
from boxscore.tables.ids import encode, positions

# Up to here, a float64 holds every whole number and every half.
EXACT_LIMIT = 2**52


def declared_classes(categories: Classes | Sequence[Mapping[str, Any]]) -> Classes:
    """The classes of a COCO or LVIS "categories" list."""
    if isinstance(categories, Classes):
        return categories
    try:
        entries = list(categories)
        ids = [entry["id"] for entry in entries]
        names = [entry.get("name", entry["id"]) for entry in entries]
        frequency = np.array([entry.get("frequency") or "" for entry in entries], "U1")
    except TypeError, LookupError, ValueError, AttributeError:
        raise InputError(
            'categories must be dicts with an "id", as in a COCO file, or the `classes` of a '
            f"`Truth`, but found {show(categories)}. For a list of names, use names=."
        ) from None
    return Classes.of(ids, names, origin=Origin("categories", unit="entry"), frequency=frequency)


class Vocabulary:
    """Gives each class id a number: itself if a float holds it, else one that ends in .5.

    Attributes:
        declared: Every class that a target may have. None: any.
    """

    def __init__(self, declared: Classes | None) -> None:
        self.declared = declared
        self._others: list[Id] = []
        self._other_numbers: dict[Id, float] = {}
        ids, titles = ([], []) if declared is None else (declared.ids.tolist(), declared.titles())
        uses = Counter(titles)
        named = {title: own for title, own in zip(titles, ids, strict=True) if uses[title] == 1}
        self._id_of: dict[Id, Id] = named | {own: own for own in ids}
        self._declared_numbers = set(map(self._number, ids))
        self.has_numbers = any(isinstance(own, int) for own in ids)

    def resolve(self, labels: Any, key: str, origin: Origin) -> tuple[Array, list[Id]]:
        """Labels as codes into their distinct ids. A declared class may go by its name."""
        codes, distinct = encode(labels, key, origin)
        return codes, [self._id_of.get(label, label) for label in distinct.tolist()]

    def numbers(self, ids: Iterable[Id]) -> Floats:
        """The numbers that stand for some ids."""
        return np.array([self._number(own) for own in ids], np.float64)

    def decode(self, numbers: Floats) -> Encoded:
        """A column of numbers as ids."""
        codes, doubled = encode((2 * numbers).astype(np.int64), "labels", Origin("labels"))
        return Encoded(codes, list(map(self._id, (doubled / 2).tolist())))

    def check_declared(self, numbers: Floats, side: str, index: int) -> None:
        """Refuse an image's labels unless all of them were declared."""
        if self.declared is None or self._declared_numbers.issuperset(numbers.tolist()):
            return
        row = next(i for i, number in enumerate(numbers) if number not in self._declared_numbers)
        raise Origin(f"{side}[{index}]", unit="row").error(
            row,
            f"class {show(self._id(numbers[row]))} is not among the declared classes, whose "
            f"ids are {show_some(self.declared.ids.tolist())}. Correct the label, or list every "
            "class in names= or categories=.",
        )

    def catalog(self, ids: Array) -> Classes:
        """The classes with these ids, and whatever was declared of them."""
        if self.declared is None:
            return Classes(ids)
        known = self.declared
        if (found := positions(ids, known.ids)).min(initial=0) < 0:
            known = known.extended(Classes(ids[found < 0]))
            found = positions(ids, known.ids)
        return known.take(found)

    def _number(self, own: Id) -> float:
        if isinstance(own, int) and abs(own) < EXACT_LIMIT:
            return own
        if own not in self._other_numbers:
            self._other_numbers[own] = len(self._others) + 0.5
            self._others.append(own)
        return self._other_numbers[own]

    def _id(self, number: float) -> Id:
        return self._others[int(number)] if number % 1 else int(number)
