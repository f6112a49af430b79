"""The formats, and how one is chosen for a path."""

import os
import re
from importlib import import_module
from pathlib import Path
from typing import Any, Literal

from boxscore.formats.common.folder import subfolders
from boxscore.formats.common.memo import remembering
from boxscore.formats.common.source import Source, open_source
from boxscore.formats.common.splits import SPLIT, choose_split, split_named
from boxscore.formats.unrecognised import WHOLE_FILE_SUFFIXES, unrecognised
from boxscore.support.errors import InputError, choose
from boxscore.support.options import Options, PathLike

Side = Literal["truth", "predictions"]

# Each format's module, in the order in which they are tried. A module has `recognises(source)`,
# and `read_truth(source, options)`, `read_predictions(source, options)` or both. It sets
# `HAS_SPLITS` if its truth heeds the `split` option.
FORMATS = {
    "labelme": "boxscore.formats.labelling.labelme",
    "label-studio": "boxscore.formats.labelling.label_studio",
    "coco": "boxscore.formats.coco",
    "cvat": "boxscore.formats.labelling.cvat",
    "voc": "boxscore.formats.voc",
    "table": "boxscore.formats.tabular",
    "dota": "boxscore.formats.dota",
    "yolo": "boxscore.formats.yolo",
    "yolo-seg": "boxscore.formats.yolo",
    "yolo-pose": "boxscore.formats.yolo",
    "text": "boxscore.formats.text",
}
# A folder that has one of these files stands for it: Roboflow's, CVAT's and Ultralytics'.
MAIN_FILES = {
    "truth": ("_annotations.coco.json", "_annotations.csv", "annotations.xml"),
    "predictions": ("predictions.json",),
}
PLAINLY_COCO = re.compile(rb'\s*[\[{].*?"(category_id|file_name)"', re.DOTALL)
# The formats that keep a dataset in one file, and None for a format that is not named.
WHOLE_FILE_FORMATS = (None, "coco", "cvat", "label-studio", "table")


def read_path(path: PathLike, side: Side, options: Options, split_is_used: bool = False) -> Any:
    """One side's table, in the format that the options name or else the one that it is in.

    `split_is_used` says that `split` has a use even where this side has no splits.
    """
    named = options.get("truth_format") if side == "truth" else options.get("pred_format")
    if named is not None:
        choose("format", named, FORMATS)
    with remembering(), open_source(path) as source:
        if main := _main_file(source, side, named):
            return read_path(main, side, options, split_is_used)
        name = _recognise(source, named)
        if name is None and (splits := _splits(source)):
            within = options.copy()
            return read_path(
                choose_split(splits, within.pop("split", None), source.name), side, within
            )
        if name is None and (only := _only_file(source, named)):
            return read_path(only, side, options, split_is_used)
        if (name := name or named) is None:
            raise unrecognised(source, side, FORMATS)
        module = import_module(FORMATS[name])
        if (reader := getattr(module, f"read_{side}", None)) is None:
            raise InputError(
                f"{source.name} is in the {name} format, which holds no {side}. "
                "Truth comes first, then predictions."
            )
        is_idle = side == "truth" and not (split_is_used or hasattr(module, "HAS_SPLITS"))
        if is_idle and "split" in options:
            raise no_splits(f"{source.name} is in the {name} format")
        return reader(source, options)


def no_splits(what: str) -> InputError:
    """The refusal of a `split` that would have no effect."""
    return InputError(
        f"{what}, which has no splits, so all of it would be scored. "
        "Leave out --split, and give that split's own labels or an --image-set."
    )


def has_split(predictions: Any, split: str) -> bool:
    """Whether predictions are a folder in which `split` chooses a subfolder or VOC's results."""
    from boxscore.formats.voc import results_for

    if not isinstance(predictions, str | os.PathLike) or not os.path.isdir(predictions):  # noqa: PTH112
        return False
    with open_source(predictions) as source:
        return bool(split_named(_splits(source), split) or results_for(source, split))


def _main_file(source: Source, side: Side, named: str | None) -> Path | None:
    if not source.is_folder or named not in WHOLE_FILE_FORMATS:
        return None
    return next(filter(Path.is_file, (source.path / name for name in MAIN_FILES[side])), None)


def _only_file(source: Source, named: str | None) -> str | None:
    """Some tools export a folder with one file in it."""
    if not source.is_folder or named not in WHOLE_FILE_FORMATS or subfolders(source.path):
        return None
    found = source.files(*WHOLE_FILE_SUFFIXES)
    return found[0] if len(found) == 1 else None


def _splits(source: Source) -> dict[str, Path]:
    """Roboflow exports every format as the folders train, valid and test."""
    return {path.name: path for path in subfolders(source.path) if SPLIT.fullmatch(path.name)}


def _recognise(source: Source, named: str | None) -> str | None:
    """The first format that takes the source. Only the named one is asked, if there is one."""
    if named is None and PLAINLY_COCO.match(source.head) and b'"shapes"' not in source.head:
        return "coco"  # The usual case pays for no other format's imports.
    candidates = FORMATS if named is None else [named]
    return next((n for n in candidates if import_module(FORMATS[n]).recognises(source)), None)
