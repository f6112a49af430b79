"""Finds the files of a VOC dataset or of its results, and builds the tables."""

import re
from collections.abc import Collection
from pathlib import Path

from boxscore.formats.common.filenames import stem
from boxscore.formats.common.folder import file_stem, files_below, heads, subfolder
from boxscore.formats.common.lines import Grammar
from boxscore.formats.common.lists import read_image_set
from boxscore.formats.common.per_class import class_files, read_class_files
from boxscore.formats.common.source import Source, list_files
from boxscore.formats.common.xml import root_tag
from boxscore.formats.voc.annotations import ROOT, read_detections, read_objects
from boxscore.support.errors import InputError, choose, show_some
from boxscore.support.options import Options
from boxscore.tables import Predictions, Truth

# comp4_det_test_cat, perhaps with a run's id after "comp4". Set and class may have underscores.
RESULT_FILE = re.compile(
    r"(comp\d.*?_|(?=det_(test|val)_))det_(?P<set>(.+?_)??(train|val|trainval|test)\d*|[^_]+)"
    r"_(?P<name>.+)",
    re.IGNORECASE,
)
RESULT_LINE = Grammar("an image, a score and xmin ymin xmax ymax", 5)
LIKELIEST_SPLITS = ("test", "val")


def recognises(source: Source) -> bool:
    """`<annotation>` files, a dataset root that has a folder of them, or `comp4_det_*` files."""
    if class_files(source, RESULT_FILE):
        return True
    paths = _annotation_files(source)
    tags = list(map(root_tag, heads(source, paths)))
    return ROOT in tags or (source.is_folder and bool(paths) and not any(tags))


def read_truth(source: Source, options: Options) -> Truth:
    """An XML file, a folder of them, or a dataset root such as `VOC2007`."""
    paths = _annotation_files(source)
    if not paths:
        hint = " It has results: truth comes first." * bool(class_files(source, RESULT_FILE))
        raise InputError(f"{source.name} has no .xml files, so nothing was loaded.{hint}")
    if (image_set := _image_set(source, options)) is not None:
        paths = _listed(paths, image_set)
    return read_objects(source, paths)


def read_predictions(source: Source, options: Options) -> Predictions:
    """`comp4_det_*` files, files named `<class>.txt`, or XML files whose objects have scores."""
    paths = class_files(source, RESULT_FILE)
    if not paths and (annotations := _annotation_files(source)):
        return read_detections(source, annotations)
    if "split" in options:
        paths = results_for(source, options["split"]) or paths
    paths = paths or source.files(".txt")
    boxes, columns = read_class_files(source, paths, RESULT_FILE, RESULT_LINE)
    return Predictions(boxes=boxes, layout="xyxy", **columns)


def results_for(source: Source, split: str) -> list[str]:
    """The `comp4_det_*` files of one image set."""
    matches = {p: RESULT_FILE.fullmatch(file_stem(p)) for p in class_files(source, RESULT_FILE)}
    return [path for path, match in matches.items() if match and match["set"] == split]


def _annotation_files(source: Source) -> list[str]:
    if not source.is_folder:
        return [source.name] if root_tag(source.head) else source.files(".xml")
    folder = _annotation_folder(source)
    return files_below(folder, ".xml") if folder else source.files(".xml")


def _annotation_folder(source: Source) -> Path | None:
    return None if source.files(".xml") else subfolder(source.path, "Annotations")


def _image_set(source: Source, options: Options) -> str | None:
    """The file that lists the split's images. A dataset root with several needs to be told."""
    is_root = source.is_folder and _annotation_folder(source) is not None
    if "split" not in options and (not is_root or "image_set" in options):
        return None
    root = source.path if is_root else source.path.resolve().parent
    sets = subfolder(root, "ImageSets")
    folder = sets and (subfolder(sets, "Main") or sets)
    listed = list_files(folder) if folder else []
    files = {file_stem(path): path for path in listed if path.lower().endswith(".txt")}
    whole = {name: path for name, path in files.items() if not _is_for_one_class(name, files)}
    if "split" in options:
        if not files:
            raise InputError(
                f"{root} has no ImageSets folder that lists the images of a split. "
                "Leave out --split, or list the images with --image-set FILE."
            )
        return files.get(options["split"]) or choose("split", options["split"], whole)
    if len(whole) > 1:
        likeliest = next((name for name in LIKELIEST_SPLITS if name in whole), min(whole))
        raise InputError(
            f"{source.name} has several splits ({show_some(whole, most=8)}). "
            f"Choose one, as in --split {likeliest}.",
            ["--split", likeliest],
        )
    return next(iter(whole.values()), None)


def _is_for_one_class(name: str, sets: Collection[str]) -> bool:
    """As `cat_test` is, beside `test`."""
    return "_" in name and name.rpartition("_")[2] in sets


def _listed(paths: list[str], image_set: str) -> list[str]:
    wanted = dict.fromkeys(map(stem, read_image_set(image_set)))
    if not wanted:
        raise InputError(f"{image_set} lists no images.")
    stems = [stem(file_stem(path)) for path in paths]
    if missing := wanted.keys() - set(stems):
        raise InputError(
            f"{image_set} lists {len(missing):,} images that have no XML file: "
            f"{show_some(sorted(missing))}. Add the files, or remove those lines."
        )
    return [path for path, own in zip(paths, stems, strict=True) if own in wanted]
