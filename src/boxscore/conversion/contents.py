"""Reads everything that a source holds: which side it is, and each kind of shape that it has."""

from collections.abc import Callable
from dataclasses import dataclass, field
from string import digits
from typing import Any

import numpy as np

from boxscore.formats import load_predictions, load_truth
from boxscore.geometry import GEOMETRIES
from boxscore.support.errors import InputError, choose
from boxscore.support.options import Options
from boxscore.tables import Instances, Masks, Poses, Quads, Shapes

LOADERS: dict[str, Callable[..., Instances]] = {
    "truth": load_truth,
    "predictions": load_predictions,
}
# How many rows are Python objects at one time. Few enough that their memory stays in cache.
ROWS_PER_BLOCK = 1 << 11


@dataclass
class Contents:
    """A table, the same rows with each kind of shape, and what writing them leaves out."""

    side: str
    table: Instances
    shaped: list[Instances] = field(default_factory=list)
    notes: list[str] = field(default_factory=list)
    has_truth_ids: bool = False

    @property
    def shapes(self) -> list[Shapes]:
        """Each kind of shape that was kept."""
        return [table.shapes for table in self.shaped if table.shapes is not None]

    @property
    def boxes_are_implied(self) -> bool:
        """Whether the source has masks and no boxes, so that their areas decide size ranges."""
        has_masks = any(isinstance(shapes, Masks) for shapes in self.shapes)
        return has_masks and getattr(self.table, "mask_area", None) is not None


def read_contents(source: Any, side: str | None, options: Options) -> Contents:
    """Readers give one kind of shape at a time, so each is asked for, unless one was named."""
    contents = _read_side(source, side, options)
    side, table = contents.side, contents.table
    table.check_sizes()
    contents.shaped += [table] * (table.shapes is not None)
    if "geometry" in options or table.shapes is not None or not len(table):
        return contents
    for geometry in GEOMETRIES:
        if geometry == "box":
            continue
        other = _attempt(LOADERS[side], source, {**options, "geometry": geometry})
        if isinstance(other, InputError) and _is_about_a_later_row(other, table):
            contents.notes.append(f"The {geometry} shapes were left out. {other}")
        if isinstance(other, InputError) or _are_plain_boxes(other.shapes):
            continue
        if other.shapes is None:  # The format has only boxes.
            break
        if _same_rows(table, other):
            contents.shaped.append(other)
        else:
            contents.notes.append(
                f"Only some rows have {geometry} shapes, so those were left out. "
                f"Convert them by themselves with --geometry {geometry}."
            )
    return contents


def shape_values(shapes: Shapes) -> tuple[str, Any]:
    """COCO's key for some shapes, and a list of masks or else a row of numbers for each."""
    if isinstance(shapes, Masks):
        return "segmentation", shapes.segmentations()
    if isinstance(shapes, Poses):
        return "keypoints", shapes.points.reshape(-1, 3 * shapes.points.shape[1] or 1)
    assert isinstance(shapes, Quads)
    return "obb", shapes.corners.reshape(-1, 8)


def _read_side(source: Any, side: str | None, options: Options) -> Contents:
    if side is None and ("truth_boxes" in options or "truth_format" in options):
        side = "truth"
    if side is None and ("pred_boxes" in options or "pred_format" in options):
        side = "predictions"
    if side is not None:
        return Contents(side, choose("side", side, LOADERS)(source, options))
    truth, found = (_attempt(load, source, options) for load in (load_truth, load_predictions))
    if isinstance(truth, InputError):
        if not isinstance(found, InputError):
            return Contents("predictions", found)
        if str(truth) == str(found):
            raise truth
        fixes = [error.fix for error in (truth, found) if error.fix]
        message = f"As truth: {truth} As predictions: {found}"
        raise InputError(message, fixes[0] if len(fixes) == 1 else [])
    if isinstance(found, InputError):
        if _is_about_a_later_row(found, truth):
            raise InputError(f"{found} To drop the scores, add --side truth.")
        return Contents("truth", truth)
    if not len(found):  # With no rows, no score was missed.
        return Contents("truth", truth)
    if not np.array_equal(truth.boxes, found.boxes):
        raise InputError(
            f"{truth.origin.name} can be read as truth or as predictions, with different boxes. "
            "Choose with --side truth or --side predictions."
        )
    return Contents("predictions", found)


def _attempt(
    load: Callable[..., Instances], source: Any, options: Options
) -> Instances | InputError:
    try:
        return load(source, options)
    except InputError as error:
        return error


def _is_about_a_later_row(error: InputError, table: Instances) -> bool:
    """If so, the first row had what was asked for, and the source has it with a flaw."""
    place, first = str(error).partition(": ")[0], table.origin.where(0) if len(table) else ""
    return place != first and place.rstrip(digits) == first.rstrip(digits)


def _are_plain_boxes(shapes: Any) -> bool:
    if not isinstance(shapes, Quads):
        return False
    return bool((np.diff(shapes.corners, axis=1) == 0).any(axis=2).all())


def _same_rows(first: Instances, second: Instances) -> bool:
    return all(
        np.array_equal(*pair)
        for pair in (
            (first.images.ids[first.image], second.images.ids[second.image]),
            (first.classes.ids[first.label], second.classes.ids[second.label]),
        )
    )
