"""The columns of each table."""

from collections.abc import Callable
from typing import Any

import numpy as np

from boxscore.analysis.errors import image_outcomes, matched_objects
from boxscore.analysis.errors.kinds import Kind, sort_errors
from boxscore.engine import UNSCORED
from boxscore.results import Result
from boxscore.support.arrays import Array
from boxscore.tables.layouts import convert

CLASS_FIGURES = ("AP", "AP50", "AP75", "AR", "precision", "recall", "F1")
CLASS_COUNTS = ("objects", "detections", "hits", "false_alarms", "misses")
OUTCOMES = ("hit", "false alarm", "not scored", "over the cap", "ignored")


def _class_columns(result: Result) -> dict[str, Array]:
    scores = result.classes.values()
    return {
        "class": _texts(result.classes),
        "class_id": _ids(result.class_catalog.ids)[
            list(map(result.class_position, result.classes))
        ],
        **{key: np.array([getattr(own, key) for own in scores], float) for key in CLASS_FIGURES},
        **{key: np.array([getattr(own, key) for own in scores], np.int64) for key in CLASS_COUNTS},
    }


def _image_columns(result: Result) -> dict[str, Array]:
    outcomes = image_outcomes(result)
    return {
        "image_id": _ids(outcomes.ids),
        "image": _texts(outcomes.names),
        "objects": outcomes.hits + outcomes.misses,
        "hits": outcomes.hits,
        "false_alarms": outcomes.false_alarms,
        "misses": outcomes.misses,
        "score_cutoff": np.full(len(outcomes.ids), outcomes.score_cutoff),
    }


def _detection_columns(result: Result) -> dict[str, Array]:
    table, threshold = result.matches, result.rules.main_threshold
    is_hit = table.hits(threshold)
    cut = table.rank == UNSCORED, table.rank >= result.rules.caps[-1]
    outcome = np.select([is_hit, table.false_alarms(threshold), *cut], range(4), 4)
    columns = {
        "image_id": _ids(result.image_catalog.ids)[table.image],
        "image": _texts(result.image_catalog.titles())[table.image],
        "class": _texts(result.class_names)[table.label],
        "class_id": _ids(result.class_catalog.ids)[table.label],
        "score": table.score.copy(),
        "outcome": _texts(OUTCOMES)[outcome],
    }
    if result.dataset is None:
        return columns
    errors, found = sort_errors(result, threshold), matched_objects(result, threshold)
    kinds = np.array([None if kind is Kind.NO_ERROR else kind.name.lower() for kind in Kind])
    target = np.where(is_hit, found.object, errors.aimed_at.object)
    overlap = np.where(is_hit, found.overlap, errors.aimed_at.overlap)
    # The last entry serves the detections that have no object.
    object_class = np.append(_texts(result.class_names)[table.object_label], np.array([None]))
    boxes = convert(result.dataset.predictions.boxes, result.dataset.predictions.layout, "xywh")
    return columns | {
        "error": kinds[errors.kind],
        "object_class": object_class[target],
        "overlap": np.where(target < 0, np.nan, overlap),
        **dict(zip(("left", "top", "width", "height"), boxes.T.copy(), strict=True)),
    }


TABLES: dict[str, Callable[[Result], dict[str, Array]]] = {
    "classes": _class_columns,
    "images": _image_columns,
    "detections": _detection_columns,
}


def _texts(values: Any) -> Array:
    """Half a surrogate pair, which JSON and file names can hold, is written as an escape."""
    return np.array([str(v).encode(errors="backslashreplace").decode() for v in values], object)


def _ids(ids: Array) -> Array:
    return _texts(ids) if ids.dtype == object else ids
