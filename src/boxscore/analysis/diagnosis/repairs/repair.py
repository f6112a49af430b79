"""One way in which input may have been misread."""

from collections.abc import Mapping
from typing import NamedTuple

from boxscore.tables import Classes


class Repair(NamedTuple):
    """Options that read the input another way.

    Attributes:
        cause: What is wrong, as a clause.
        options: By their Python names.
        certain: Whether the evidence for it is more than a weak model could give by chance.
        caveat: A sentence to append, where the options may be wrong in part.
        classes: The true classes to which a class map gives other detections.
        confusable: Whether a model that mistakes one class for another would look the same.
    """

    cause: str
    options: Mapping[str, str]
    certain: bool
    caveat: str = ""
    classes: Classes | None = None
    confusable: bool = False
