"""What an evaluator remembers of the images it was given, to catch those that do not belong."""

from dataclasses import dataclass, field, replace

from boxscore.support.errors import InputError, show
from boxscore.support.options import Id

# What all the images do or none does. A mixture would be scored differently in different batches.
HABITS = {
    "ids": ("an image_id", "Give every image an id, or none."),
    "names": (
        "strings for labels",
        "Use numbers throughout or strings throughout, or say which is which with names=.",
    ),
    "sizes": ("a width and a height", "Give every image its size, or none."),
    "verified": ("verified labels", "Give every image neg_category_ids, even if it is empty."),
    "boxes": ("boxes around its keypoints", "Give every target boxes, or none."),
}


@dataclass
class Ledger:
    """A record of some images.

    Attributes:
        given: How many there were, counting repeats.
        digests: Per image id, a checksum of where its objects are.
        habits: Which of `HABITS` they keep. One that none has shown yet is absent.
        examined: The rows of the largest part that was searched for a misreading.
        misreading: How that part is clearly being misread, if it is.
    """

    given: int = 0
    digests: dict[Id, int] = field(default_factory=dict)
    habits: dict[str, bool] = field(default_factory=dict)
    examined: int = 0
    misreading: str | None = None

    def copy(self) -> Ledger:
        """A record that can be added to on its own."""
        return replace(self, digests=self.digests.copy(), habits=self.habits.copy())

    def note_habit(self, habit: str, kept: bool, side: str, index: int | None = None) -> None:
        """Refuse an image that breaks with the others."""
        if self.habits.setdefault(habit, kept) != kept:
            trait, fix = HABITS[habit]
            name = side if index is None else f"{side}[{index}]"
            contrast = f"has {trait}" if kept else f"does not have {trait}"
            raise InputError(f"{name} {contrast}, unlike the rest of the input. {fix}")

    def note_image(self, image_id: Id, digest: int) -> None:
        """Refuse an id that stands for two different images."""
        if self.digests.setdefault(image_id, digest) != digest:
            raise _clash(image_id)

    def check_fits(self, later: Ledger) -> None:
        """Refuse another record that contradicts this one."""
        for habit, kept in later.habits.items():
            if self.habits.get(habit, kept) != kept:
                self.note_habit(habit, kept, "The other evaluator's input")
        for image_id, digest in later.digests.items():
            if self.digests.get(image_id, digest) != digest:
                raise _clash(image_id)

    def add(self, later: Ledger) -> None:
        """Take in a record that fits."""
        self.given += later.given
        self.digests.update(later.digests)
        self.habits.update(later.habits)
        if later.examined > self.examined:
            self.examined, self.misreading = later.examined, later.misreading


def _clash(image_id: Id) -> InputError:
    return InputError(
        f"Image {show(image_id)} was given twice, with different objects. An image_id must be "
        "unique over all batches and ranks; without one, every image counts as new. "
        "Between datasets, call reset()."
    )
