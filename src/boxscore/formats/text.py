"""One text file per image, each line a class, perhaps a score, and four numbers."""

import numpy as np

from boxscore.formats.common.guessing import (
    FEW,
    LARGEST_FRACTION,
    likeliest_layout,
    require_layout,
    sample,
)
from boxscore.formats.common.lines import Grammar, Lines, is_number, read_lines, sample_fields
from boxscore.formats.common.per_image import label_files, shared_columns
from boxscore.formats.common.source import Source
from boxscore.support.arrays import Floats
from boxscore.support.errors import InputError, show
from boxscore.support.options import Options
from boxscore.tables import Predictions, Truth

DIFFICULT = "difficult"


def _flag_last(fields: list[str]) -> list[str]:
    """A word after the box marks a difficult object. It becomes a fifth number."""
    if fields[-1].lower() == DIFFICULT:
        return [*fields[:-1], "1"]
    return [*fields, "0"] if is_number(fields[-1]) else fields


OBJECT = Grammar("a class and four numbers", 5, _flag_last, usual=(0, 4))
DETECTION = Grammar("a class, a score and four numbers", 5)


def recognises(source: Source) -> bool:
    """Text files with lines of at least four numbers. Stricter formats are tried first."""
    return bool(sample_fields(source, source.files(".txt")))


def read_truth(source: Source, options: Options) -> Truth:
    """Lines of `class a b c d`, perhaps followed by `difficult`."""
    paths, lines, numbers = _read(source, OBJECT)
    boxes = numbers[:, :4]
    layout = require_layout(boxes, "truth_boxes", lines.origin, options)
    return Truth(
        boxes=boxes, layout=layout, difficult=numbers[:, 4], **shared_columns(lines, paths)
    )


def read_predictions(source: Source, options: Options) -> Predictions:
    """Lines of `class score a b c d`."""
    paths, lines, numbers = _read(source, DETECTION)
    if "pred_format" not in options and _score_comes_last(sample(numbers)):
        fix = ["--pred-format", "yolo"]
        if "pred_boxes" not in options:
            fix += ["--pred-boxes", likeliest_layout(numbers[:, :4])]
        raise InputError(
            f"{lines.origin.where(0)}: the score seems to come last, as in {numbers[0].tolist()}, "
            f"which is YOLO's order. If so, add {' '.join(fix)}. "
            "If it comes second, add --pred-format text.",
            fix,
        )
    boxes = numbers[:, 1:]
    layout = require_layout(boxes, "pred_boxes", lines.origin, options)
    return Predictions(
        scores=numbers[:, 0], boxes=boxes, layout=layout, **shared_columns(lines, paths)
    )


def _read(source: Source, grammar: Grammar) -> tuple[list[str], Lines, Floats]:
    paths = label_files(source)
    if not paths:
        raise InputError(f"{source.name} has no .txt files, so nothing was loaded.")
    lines = read_lines(source, paths, grammar)
    for code, word in enumerate(lines.words.values):
        # A name may end in a number, as in "class 2", but not in a score or a coordinate.
        first, *rest = word.split()
        if rest and is_number(rest[-1]) and (is_number(first) or not rest[-1].isdecimal()):
            hint = " Truth comes first, and has no scores." * (grammar is OBJECT)
            raise lines.origin.error(
                int(np.argmax(lines.words.codes == code)),
                f"expected {grammar.expected}, but the line has more numbers, "
                f"which would make {show(word)} its class.{hint}",
            )
    return paths, lines, lines.numbers.reshape(-1, 5)


def _score_comes_last(numbers: Floats) -> bool:
    """A box in pixels, then a fraction."""
    first, last = (np.abs(numbers[:, [0, 4]]) > LARGEST_FRACTION).sum(axis=0)
    return bool(last <= FEW * len(numbers) < first)
