"""What the engine asks of a geometry, and the arrays that pass between them."""

from abc import ABC, abstractmethod
from collections.abc import Iterator
from typing import ClassVar, NamedTuple

from boxscore.support.arrays import Flags, Floats, Indices
from boxscore.support.threads import ROWS_PER_TASK
from boxscore.tables import Predictions, Shapes, Truth


class Cells(NamedTuple):
    """Groups of objects and detections that share an image and a class.

    Cell `c` has the truth rows `objects[object_starts[c]:object_starts[c + 1]]`, in input order,
    and likewise prediction rows, best score first. Every cell has an object.
    """

    objects: Indices
    object_starts: Indices
    detections: Indices
    detection_starts: Indices


class Pairs(NamedTuple):
    """Prediction rows, truth rows and their similarity, in the order of their `Cells`:
    by detection, then by object. A detection's pairs are never split between two batches."""

    detection: Indices
    object: Indices
    similarity: Floats


class OverlapRules(NamedTuple):
    """The parts of a protocol that change how similarity is measured.

    Attributes:
        regions: Per object, whether overlap is divided by the detection's area, not the union.
        box_form: The layout that the reference computes in. It decides the last bit of an IoU.
        inclusive_pixels: Whether both ends lie inside a box, which adds 1 to each side.
        sigmas: OKS constants, or None for COCO's.
    """

    regions: Flags
    box_form: str = "xywh"
    inclusive_pixels: bool = False
    sigmas: tuple[float, ...] | None = None


class Geometry(ABC):
    """Measures one truth against one set of predictions. Methods run on several threads at once."""

    # The kind of shape that it measures, which readers must then supply. None: only boxes.
    SHAPES: ClassVar[type[Shapes] | None] = None
    # How many detections make one task. Lower it where a pair is costly.
    ROWS_PER_TASK: ClassVar[int] = ROWS_PER_TASK

    def __init__(self, truth: Truth, predictions: Predictions, rules: OverlapRules) -> None:
        self.truth, self.predictions, self.rules = truth, predictions, rules

    @abstractmethod
    def object_areas(self) -> Floats:
        """Each object's own area. It is asked for only where the truth stores none."""

    @abstractmethod
    def detection_areas(self, rows: slice) -> Floats:
        """The areas of a run of detections."""

    @abstractmethod
    def pairs(self, cells: Cells, floor: float) -> Iterator[Pairs]:
        """Batches of the pairs within each cell whose similarity is `floor` or more.

        A batch's arrays may be reused for the next batch.
        """

    def unscorable_objects(self) -> Flags | None:
        """Objects to ignore because this geometry cannot judge them, such as an unlabelled pose."""
        return None
