"""Builds the tables from YOLO's label files, and from what `--save-txt --save-conf` writes."""

import os
from typing import Any

import numpy as np

from boxscore.formats.common.folder import subfolder
from boxscore.formats.common.guessing import (
    LARGEST_FRACTION,
    are_fractions,
    likeliest_layout,
)
from boxscore.formats.common.lines import Grammar, Lines, is_number, read_lines, sample_fields
from boxscore.formats.common.names import has_only_numbers, with_names
from boxscore.formats.common.per_image import class_number, label_files, shared_columns
from boxscore.formats.common.sizes import header_sizes, with_listed
from boxscore.formats.common.source import Source, open_source
from boxscore.formats.yolo import shapes
from boxscore.formats.yolo.dataset import find_split, is_dataset
from boxscore.formats.yolo.description import Description, description_in
from boxscore.formats.yolo.score_order import LAYOUT, AssumedOrder, score_comes_second
from boxscore.formats.yolo.shapes import ADD_SCORES, BOX, Rows
from boxscore.support.arrays import Floats
from boxscore.support.errors import InputError, show
from boxscore.support.options import Options
from boxscore.tables import Predictions, Truth

LINE = Grammar("a class number and coordinates", None)
# Boxes that were not clipped overshoot the image, but not by several times its size.
LARGEST_COORDINATE = 4


def recognises(source: Source) -> bool:
    """A dataset, or text files of whole numbers and fractions, or only blank text files."""
    if is_dataset(source):
        return True
    lines = sample_fields(source, source.files(".txt"))
    if not lines:
        return source.is_folder and bool(label_files(source))
    return 2 * sum(map(_is_yolo_line, lines)) >= len(lines)


def _is_yolo_line(fields: list[str]) -> bool:
    """Whichever of the second and the last field is a score, those between are coordinates."""
    fractions = (is_number(field) and not float(field) > LARGEST_FRACTION for field in fields[2:5])
    return is_number(fields[0]) and all(fractions)


def read_truth(source: Source, options: Options) -> Truth:
    """A folder of labels, a dataset root or a `data.yaml`."""
    split = find_split(source, options.get("split"))
    if not split.labels:
        raise InputError(f"{source.name} has no label files, so nothing was loaded.")
    lines = read_lines(source, split.labels, LINE)
    shape = split.description.keypoint_shape if split.description else None
    places = _places(_rows(lines, scored=False), "truth", shape, options)
    truth = Truth(**places, **_columns(lines, split.labels, options.get("truth_format")))
    if split.images and "images" not in options:
        images = np.array(split.images, object)
        root = os.path.commonpath(split.images) if len(images) > 1 else ""
        names = [path.removeprefix(root + os.sep) for path in split.images]
        truth = with_listed(truth, names, lambda rows: header_sizes(images[rows].tolist()))
    return _named(truth, split.description)


def read_predictions(source: Source, options: Options) -> Predictions:
    """A folder of text files, or a run's folder that has them in `labels`."""
    if not source.is_folder and is_dataset(source):
        raise InputError(f"{source.name} describes a dataset. Truth comes first, then predictions.")
    if labels := subfolder(source.path, "labels"):
        with open_source(labels) as inner:
            return read_predictions(inner, options)
    paths = label_files(source) if source.is_folder else [source.name]
    if not paths and (is_dataset(source) or "pred_format" not in options):
        raise InputError(f"{source.name} has no .txt files, so nothing was loaded.")
    lines = read_lines(source, paths, LINE)
    rows = _rows(lines, scored=True)
    columns = _columns(lines, paths, options.get("pred_format"))
    if rows.width == BOX and "pred_format" not in options:
        numbers = rows.table(BOX + 1)
        if score_comes_second(numbers, lines.origin, options):
            layout = options["pred_boxes"]
            return Predictions(scores=numbers[:, 0], boxes=numbers[:, 1:], layout=layout, **columns)
        _check_not_tracks(numbers[:, BOX], rows)
        columns["origin"] = AssumedOrder(lines.origin.name, lines.origin.locate)
    places = _places(rows, "pred", None, options)
    predictions = Predictions(scores=lines.numbers[rows.starts + rows.counts], **places, **columns)
    return _named(predictions, description_in(source.path) if source.is_folder else None)


def _rows(lines: Lines, scored: bool) -> Rows:
    """Each line's coordinates, which leave out the score at its end."""
    starts = np.cumsum(lines.counts) - lines.counts
    return Rows(lines.numbers, starts, lines.counts - scored, lines.origin)


def _places(
    rows: Rows, side: str, shape: tuple[int, int] | None, options: Options
) -> dict[str, Any]:
    """The table's arguments that say where each row is."""
    given: dict[str, Any] = dict(options)
    geometry, variant = options.get("geometry", "box"), given.get(f"{side}_format")
    if side == "pred" and shapes.are_unscored_poses(rows):
        raise rows.origin.error(0, f"the pose has no score. {ADD_SCORES}")
    per_point = None
    if variant != "yolo-seg":
        must_be_poses = geometry == "keypoints" or variant == "yolo-pose"
        per_point = shapes.keypoint_numbers(rows, shape, must_be_poses)
    if per_point:
        places = shapes.poses(rows, per_point, geometry)
    else:
        _check_counts(rows, side)
        if geometry == "box" and variant != "yolo-seg" and shapes.may_be_poses(rows):
            fix = [f"--{side}-format", "yolo-pose"]
            raise InputError(
                f"{rows.origin.name} may hold poses or polygons. If poses, add {' '.join(fix)}. "
                f"If polygons, add {fix[0]} yolo-seg.",
                fix,
            )
        places = shapes.outlines(rows, geometry)
    layout = given.get(f"{side}_boxes", LAYOUT)
    if layout == LAYOUT:
        _check_fractions(places["boxes"], rows, side)
    elif not per_point and not layout.startswith("cxcywh"):
        problem = f"found a polygon, which has no layout such as {layout}."
        rows.refuse(rows.counts != BOX, problem)
    return {**places, "layout": layout}


def _check_counts(rows: Rows, side: str) -> None:
    odd = rows.counts % 2 == 1
    if side == "truth":
        problem = "found {count} numbers after the class, but a box has 4 and a polygon 6, 8, 10..."
        rows.refuse(rows.counts < BOX, problem)
        rows.refuse(odd, f"{problem} Predictions end in a score, but truth comes first.")
    else:
        rows.refuse(odd, f"expected a score after the coordinates. {ADD_SCORES}")
        # A segmentation model writes a mask that came out empty with one point or none.
        cut_short = (rows.counts < BOX) & (rows.counts.max(initial=0) <= BOX)
        rows.refuse(cut_short, "expected a box and a score, but the line is too short.")


def _check_not_tracks(last: Floats, rows: Rows) -> None:
    """Without --save-conf, tracking ends each line with the track's id."""
    if last.max() > 1 and np.array_equal(last, np.floor(last)):
        fix = ["--pred-format", "yolo"]
        raise InputError(
            f"{rows.origin.name}: every line ends in a whole number, which looks like a track's "
            f"id. {ADD_SCORES} If those numbers are scores, add {' '.join(fix)}.",
            fix,
        )


def _check_fractions(boxes: Floats, rows: Rows, side: str) -> None:
    if boxes.max(initial=0) > LARGEST_COORDINATE:
        row = int(np.argmax((boxes > LARGEST_COORDINATE).any(axis=1)))
        problem = (
            f"{rows.origin.where(row)}: YOLO's coordinates are fractions of the image, "
            f"but the box is {boxes[row].tolist()}."
        )
        if are_fractions(boxes) or (boxes.max(axis=1) <= 1).any():
            raise InputError(f"{problem} Divide it by the image's width and height.")
        fix = [f"--{side}-boxes", likeliest_layout(boxes) if rows.width == BOX else "cxcywh"]
        raise InputError(f"{problem} For pixels, name their layout, as in {' '.join(fix)}.", fix)


def _columns(lines: Lines, paths: list[str], named_format: str | None) -> dict[str, Any]:
    """Classes are numbers. They may be words where the user has named the format."""
    for code, word in enumerate(lines.words.values):
        if class_number(word) is None and (named_format is None or is_number(word)):
            raise lines.origin.error(
                int(np.argmax(lines.words.codes == code)),
                f"a line starts with a class number, 0 or more, but found {show(word)}.",
            )
    return shared_columns(lines, paths)


def _named[T: (Truth, Predictions)](table: T, description: Description | None) -> T:
    if description and has_only_numbers(table) and (names := description.names):
        return with_names(table, names, str(description.path))
    return table
