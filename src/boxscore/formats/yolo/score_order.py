"""YOLO writes `class cx cy w h score`, and other tools `class score cx cy w h`.

Both are six numbers, five of them fractions. Read in the wrong order, boxes leave the image.
"""

from dataclasses import dataclass

import numpy as np

from boxscore.formats.common.guessing import FEW, likeliest_layout, misfit, sample
from boxscore.support.arrays import Floats
from boxscore.support.errors import InputError
from boxscore.support.options import Options
from boxscore.tables import Origin, Predictions

LAYOUT = "cxcywh-norm"
# Boxes that were not clipped leave the image too, so it takes this many to rule YOLO's order out.
MANY_SHARE, MANY_ROWS = 0.25, 10


@dataclass(frozen=True)
class AssumedOrder(Origin):
    """The origin of lines that were taken to be in YOLO's order, without the user saying so."""


def score_comes_second(numbers: Floats, origin: Origin, options: Options) -> bool:
    """Whether [N, 5] numbers start with the score. Refuses unless the options settle the rest."""
    numbers = sample(numbers)
    layout = options.get("pred_boxes") or likeliest_layout(numbers[:, 1:])
    as_yolo = misfit(numbers[:, :4], options.get("pred_boxes", LAYOUT))
    as_text = misfit(numbers[:, 1:], layout)
    if "pred_boxes" in options:
        if as_yolo < as_text or (as_text <= FEW and as_yolo >= MANY_SHARE):
            return as_text < as_yolo
        fix = ["--pred-format", "text"]
    elif as_text <= FEW and as_yolo >= MANY_SHARE and as_yolo * len(numbers) >= MANY_ROWS:
        fix = ["--pred-format", "text", "--pred-boxes", layout]
    else:
        return False
    raise InputError(
        f"{origin.where(0)}: the score may come second or last in {numbers[0].tolist()}. "
        f"With the score last, as YOLO writes it, {as_yolo:.0%} of the boxes leave the image; with "
        f"it second, {as_text:.0%} do. If it is second, add {' '.join(fix)}. "
        "If it is last, add --pred-format yolo.",
        fix,
    )


def with_score_second(predictions: Predictions) -> list[tuple[str, list[str], Predictions]]:
    """The readings that the numbers alone do not rule out, each with its cause and its fix."""
    if not isinstance(predictions.origin, AssumedOrder) or predictions.layout != LAYOUT:
        return []
    boxes = np.column_stack([predictions.boxes[:, 1:], predictions.scores])
    other = predictions.replace(boxes=boxes, scores=predictions.boxes[:, 0].copy())
    return [
        (
            f"each line has its score second, followed by a {layout} box",
            ["--pred-format", "text", "--pred-boxes", layout],
            other.replace(layout=layout),
        )
        for layout in (LAYOUT, "xyxy-norm", "xywh-norm")
        if misfit(sample(boxes), layout) < MANY_SHARE
    ]
