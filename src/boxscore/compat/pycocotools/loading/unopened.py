"""Annotations that no caller has seen as a dataset yet.

Until one has, they can be scored straight from their file, array or list.
"""

from abc import ABC, abstractmethod
from collections.abc import Sequence
from typing import Any

from boxscore.compat.pycocotools.loading.sides import Side
from boxscore.tables import Predictions, Truth


class Unopened(ABC):
    """Annotations in the form in which they arrived."""

    @abstractmethod
    def side[T: (Truth, Predictions)](self, kind: type[T], geometry: str) -> Side[T] | None:
        """Their table, or None if only the opened dataset can say what it is."""

    @abstractmethod
    def open(self, sections: dict[str, Any]) -> tuple[dict[str, Any], Sequence[Any]]:
        """The dataset that they form with its other `sections`, and the annotations to index."""
