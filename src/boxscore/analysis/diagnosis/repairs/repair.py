"""One way in which input may have been misread."""

from __future__ import annotations

from collections.abc import Mapping
from typing import NamedTuple


class Repair(NamedTuple):
    """Options that read the input another way.

    Attributes:
        cause: What is wrong, as a clause.
        options: By their Python names.
        certain: Whether the evidence for it is more than a weak model could give by chance.
    """

    cause: str
    options: Mapping[str, str]
    certain: bool
