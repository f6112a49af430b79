"""What a box's four numbers can mean, and the conversions between those meanings."""

from typing import NamedTuple

import numpy as np

from boxscore.support.arrays import Floats
from boxscore.support.errors import choose
from boxscore.tables.origin import Origin

NORMALISED_SUFFIX = "-norm"


class Layout(NamedTuple):
    """`form` is "xyxy", "xywh" or "cxcywh". Normalised numbers are fractions of the image."""

    form: str
    y_first: bool = False
    normalised: bool = False


_IN_PIXELS = {
    "xyxy": Layout("xyxy"),
    "xywh": Layout("xywh"),
    "cxcywh": Layout("cxcywh"),
    "yxyx": Layout("xyxy", y_first=True),
    "yxhw": Layout("xywh", y_first=True),
    "cycxhw": Layout("cxcywh", y_first=True),
}
LAYOUTS = _IN_PIXELS | {
    name + NORMALISED_SUFFIX: layout._replace(normalised=True)
    for name, layout in _IN_PIXELS.items()
}


def layout_named(name: object) -> Layout:
    """Look a layout up, refusing an unknown name."""
    return choose("box layout", name, LAYOUTS)


def convert(boxes: Floats, layout: str, form: str) -> Floats:
    """[N, 4] boxes as "xyxy" or "xywh", in the same units. The same array if nothing changes."""
    source = layout_named(layout)
    if source.form == form and not source.y_first:
        return boxes
    result = np.take(boxes, [1, 0, 3, 2], axis=1) if source.y_first else boxes.copy()
    if source.form == form:
        return result
    for start, extent in (result[:, 0], result[:, 2]), (result[:, 1], result[:, 3]):
        if source.form == "cxcywh":
            start -= extent / 2
        if source.form == "xyxy":
            extent -= start
        elif form == "xyxy":
            extent += start
    return result


def sides(boxes: Floats, layout: str) -> tuple[Floats, Floats]:
    """The widths and the heights."""
    source = layout_named(layout)
    first, second = boxes[:, 2], boxes[:, 3]
    if source.form == "xyxy":
        first, second = first - boxes[:, 0], second - boxes[:, 1]
    return (second, first) if source.y_first else (first, second)


def check_sizes(boxes: Floats, layout: str, origin: Origin) -> None:
    """Refuse negative widths and heights."""
    if not len(boxes) or (layout_named(layout).form != "xyxy" and boxes.min() >= 0):
        return  # One contiguous pass settles the usual case.
    width, height = sides(boxes, layout)
    if min(width.min(), height.min()) < 0:
        negative = np.flatnonzero((width < 0) | (height < 0))
        raise origin.error(
            negative[0],
            f"the box {boxes[negative[0]].tolist()}, read as {layout}, has a negative width or "
            f"height ({len(negative):,} of {len(boxes):,} boxes do). "
            "Check the box layout, and whether corners are swapped.",
        )
