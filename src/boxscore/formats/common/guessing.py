"""What bare numbers probably mean. A guess is offered in a refusal, and never applied unasked."""

from typing import Literal

import numpy as np

from boxscore.support.arrays import Array, Floats
from boxscore.support.errors import InputError
from boxscore.support.options import Options, flag_of
from boxscore.tables import Origin
from boxscore.tables.layouts import NORMALISED_SUFFIX, convert

type LayoutOption = Literal["truth_boxes", "pred_boxes"]

# Normalised boxes overshoot the image a little. Boxes in pixels are never all this small.
LARGEST_FRACTION = 1.5
FRACTIONS_PER_OUTLIER = 100
SAMPLE_ROWS = 4096
# How far past the image's edge, as a fraction of it, rounding and sloppy labels reach.
SLACK = 0.02
# The share of boxes that may contradict a layout that is nevertheless the right one.
FEW = 0.02


def sample(rows: Array) -> Array:
    """A few thousand rows, evenly spread."""
    return rows[:: len(rows) // SAMPLE_ROWS + 1]


def are_fractions(numbers: Floats) -> bool:
    """Whether a sample looks like fractions of an image. Zeros and ones could be pixels too."""
    numbers = sample(numbers)
    large = np.abs(numbers) > LARGEST_FRACTION
    fractions = np.count_nonzero(~large & (numbers != np.floor(numbers)))
    return bool(fractions > FRACTIONS_PER_OUTLIER * np.count_nonzero(large))


def misfit(boxes: Floats, layout: str) -> float:
    """The share of boxes that, read so, have a negative size or reach outside the image."""
    with np.errstate(all="ignore"):
        corners = convert(boxes, layout, "xyxy")
    if layout.endswith(NORMALISED_SUFFIX):
        outside = (corners < -SLACK) | (corners > 1 + SLACK)
    else:
        outside = corners < -SLACK * corners.max(initial=0)
    return float(np.mean(outside.any(axis=1) | (corners[:, 2:] < corners[:, :2]).any(axis=1)))


def likeliest_layout(boxes: Floats) -> str:
    """The layout with the strictest conditions that the boxes meet."""
    boxes = sample(boxes)
    if not are_fractions(boxes):
        # Nearly any boxes pass as xywh in pixels. A few can pass as centres by chance.
        layouts = ["xyxy", *["cxcywh"] * (len(boxes) >= 20), "xywh"]
    else:
        layouts = [form + NORMALISED_SUFFIX for form in ("xyxy", "cxcywh", "xywh")]
    return min(layouts, key=lambda layout: max(misfit(boxes, layout), FEW))


def require_layout(boxes: Floats, option: LayoutOption, origin: Origin, options: Options) -> str:
    """The layout that `option` names, for a format that leaves it open."""
    if option in options or not len(boxes):
        return options.get(option, "xyxy")
    fix = [flag_of(option), likeliest_layout(boxes)]
    raise InputError(
        f"{origin.name} does not say what the four numbers of a box are, as in "
        f"{boxes[0].tolist()} ({origin.where(0)}). They look like {fix[1]}; if so, add "
        f"{' '.join(fix)}. The usual layouts are xyxy, xywh and cxcywh, with -norm after them "
        "for fractions of the image.",
        fix,
    )
