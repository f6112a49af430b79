"""The formats, and how one is chosen for a path."""

from __future__ import annotations

import re
from collections import Counter
from importlib import import_module
from pathlib import Path
from typing import Any, Literal

from boxscore.formats.filenames import IMAGE_SUFFIXES
from boxscore.formats.folder import subfolders
from boxscore.formats.source import Source, head_text, open_source
from boxscore.formats.splits import SPLIT, choose_split
from boxscore.support.errors import InputError, choose, show, show_some
from boxscore.support.options import Options, PathLike

Side = Literal["truth", "predictions"]

# Each format's module, in the order in which they are tried. A module has `recognises(source)`,
# and `read_truth(source, options)`, `read_predictions(source, options)` or both.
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
FORMATS_WITH_SPLITS = ("voc", "yolo")
WHOLE_FILE_SUFFIXES = (".json", ".csv", ".tsv", ".xml", ".gz")
ARCHIVES = (".zip", ".tar", ".tgz", ".7z", ".rar", ".bz2", ".xz")
PICKLES = (".pt", ".pth", ".pkl", ".pickle", ".npy", ".npz", ".cache")


def read_path(path: PathLike, side: Side, options: Options) -> Any:
    """One side's table, in the format that the options name or else the one that it is in."""
    named = options.get("truth_format") if side == "truth" else options.get("pred_format")
    if named is not None:
        choose("format", named, FORMATS)
    with open_source(path) as source:
        if main := _main_file(source, side, named):
            return read_path(main, side, options)
        name = _recognise(source, named)
        if name is None and (splits := _splits(source)):
            within = options.copy()
            return read_path(
                choose_split(splits, within.pop("split", None), source.name), side, within
            )
        if name is None and (only := _only_file(source, named)):
            return read_path(only, side, options)
        if (name := name or named) is None:
            raise _unknown(source, side)
        reader = getattr(import_module(FORMATS[name]), f"read_{side}", None)
        if reader is None:
            raise InputError(
                f"{source.name} is in the {name} format, which holds no {side}. "
                "Truth comes first, then predictions."
            )
        if side == "truth" and "split" in options and not name.startswith(FORMATS_WITH_SPLITS):
            raise InputError(
                f"{source.name} is in the {name} format, which has no splits, so all of it would "
                "be scored. Leave out --split, and give that split's own labels or an --image-set."
            )
        return reader(source, options)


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


def _unknown(source: Source, side: Side) -> InputError:
    is_empty = source.is_folder and not source.by_suffix and not subfolders(source.path)
    if is_empty and side == "predictions":
        fix = ["--pred-format", "yolo"]
        return InputError(
            f"{source.name} is empty, so nothing was loaded. "
            f"If the model found nothing, add {' '.join(fix)}.",
            fix,
        )
    found = _describe_folder(source) if source.is_folder else _describe_file(source)
    return InputError(f"{source.name} {found}")


def _describe_folder(source: Source) -> str:
    files = source.by_suffix
    folders = [path.name for path in subfolders(source.path)]
    if not files and not folders:
        return "is empty, so nothing was loaded."
    kinds = Counter({suffix or "other": len(paths) for suffix, paths in files.items()}).most_common(
        4
    )
    held = [f"{count:,} {kind} file{'s' * (count > 1)}" for kind, count in kinds]
    held += [f"the folders {show_some(folders, most=5)}"] * bool(folders)
    readable = source.files(*WHOLE_FILE_SUFFIXES)
    if readable:
        advice = f"Give one {'folder, or one ' * bool(folders)}file, such as {readable[0]}."
    elif kinds and kinds[0][0] in IMAGE_SUFFIXES:
        advice = "Give the labels here, and the images with --images."
    else:
        advice = "Give the folder that has the annotation files themselves."
    return f"has no annotations in a known format. It holds {', '.join(held)}. {advice}"


def _describe_file(source: Source) -> str:
    name = source.path.name.lower().removesuffix(".gz")
    text = head_text(source.head).strip()
    if not source.head.strip():
        return "is empty, so nothing was loaded."
    if name.endswith(ARCHIVES):
        return "is an archive. Unpack it, and give the folder."
    if name.endswith(PICKLES):
        return "may run code when it is loaded, so it is not read. Save its boxes as COCO JSON."
    if name.endswith(IMAGE_SUFFIXES):
        return "is an image. Give the labels here, and the images' folder with --images."
    if name.endswith((".xlsx", ".xls", ".ods")):
        return "is a spreadsheet. Save it as CSV."
    if text.startswith("version https://git-lfs"):
        return "is a Git LFS pointer, not the file itself. Run git lfs pull."
    return (
        f"is not in a known format ({', '.join(FORMATS)}). It starts with {show(text[:60])}. "
        "To see what a format objects to, name it with --truth-format or --pred-format."
    )
