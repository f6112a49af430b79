"""Labels worth a second look, because a confident detection disagrees with them."""

from dataclasses import dataclass

import numpy as np

from boxscore.analysis.common.answer import Answer
from boxscore.analysis.common.arguments import analysis, dataset_of, whole_number
from boxscore.analysis.cutoffs import operating_cutoff
from boxscore.analysis.errors.kinds import Kind, sort_errors
from boxscore.analysis.errors.overlaps import NONE
from boxscore.results import Result
from boxscore.results.records import Record
from boxscore.support.options import Id
from boxscore.tables import Instances
from boxscore.tables.layouts import convert

type Box = tuple[float, float, float, float]

SUSPICIONS = {
    Kind.BACKGROUND: "missing label",
    Kind.CLASSIFICATION: "wrong class",
    Kind.LOCALISATION: "misplaced label",
}


@dataclass(frozen=True)
class Suspect(Record):
    """A detection, and the label that it casts doubt on. Boxes are xywh.

    Attributes:
        suspicion: "missing label", "wrong class" or "misplaced label".
        labelled, labelled_box: None for a missing label.
    """

    suspicion: str
    image_id: Id
    image: str
    score: float
    predicted: str
    box: Box
    labelled: str | None
    labelled_box: Box | None
    overlap: float


@dataclass(frozen=True)
class Suspects(Answer):
    """What `label_suspects` returns. They are only suspects: often it is the model that is wrong.

    Attributes:
        suspects: The most confident first.
        total: How many there are, listed or not.
    """

    suspects: tuple[Suspect, ...]
    total: int
    iou: float
    score_cutoff: float


@analysis
def label_suspects(
    result: Result, *, top: int = 20, iou: float | None = None, score_cutoff: float | None = None
) -> Suspects:
    """The `top` likeliest label errors. The other arguments are those of `confusion_matrix`.

    A label that some detection agrees with is never a suspect.
    """
    dataset, table = dataset_of(result, "Finding suspect labels"), result.matches
    top, threshold = whole_number("top", top, 0), result.threshold_index(iou)
    cutoff = operating_cutoff(result, threshold, score_cutoff)
    errors = sort_errors(result, threshold, among=table.score >= cutoff)
    doubting = errors.kind == Kind.BACKGROUND
    doubting[errors.near_misses] = True
    rows = np.flatnonzero(doubting)
    listed = rows[np.argsort(-table.score[rows], kind="stable")[:top]]
    images = result.image_catalog.take(table.image[listed])
    suspects = tuple(
        Suspect(
            SUSPICIONS[errors.kind[row]],
            image_id,
            image,
            float(table.score[row]),
            result.class_names[table.label[row]],
            _box(dataset.predictions, row),
            None if target == NONE else result.class_names[table.object_label[target]],
            None if target == NONE else _box(dataset.truth, target),
            float(errors.aimed_at.overlap[row]),
        )
        for row, target, image_id, image in zip(
            listed,
            errors.aimed_at.object[listed],
            images.ids.tolist(),
            images.titles(),
            strict=True,
        )
    )
    return Suspects(suspects, len(rows), result.rules.thresholds[threshold], cutoff)


def _box(table: Instances, row: int) -> Box:
    left, top, width, height = convert(table.boxes[[row]], table.layout, "xywh")[0].tolist()
    return left, top, width, height
