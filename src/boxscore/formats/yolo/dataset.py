"""Finds the label files and images of one split, from a `data.yaml`, a root or a labels folder."""

import os
from collections.abc import Iterator
from functools import cache
from pathlib import Path, PurePosixPath
from typing import NamedTuple

from boxscore.formats.common.filenames import IMAGE_SUFFIXES, plain_path, without_extension
from boxscore.formats.common.folder import file_stem, files_below, subfolder, subfolders
from boxscore.formats.common.lines import sample_fields
from boxscore.formats.common.lists import read_image_set
from boxscore.formats.common.per_image import label_files
from boxscore.formats.common.settings import YAML_SUFFIXES
from boxscore.formats.common.source import Source, list_files
from boxscore.formats.common.splits import DEFAULT_SPLIT, SPLIT, choose_split, split_named
from boxscore.formats.yolo.description import (
    USUAL_YAML,
    Description,
    description_in,
    read_description,
)
from boxscore.support.errors import InputError, show, show_some


class Split(NamedTuple):
    """Paths of files. Where `images` are known, those without labels are background images."""

    labels: list[str]
    images: list[str]
    description: Description | None


def is_dataset(source: Source) -> bool:
    """Whether it is a YAML file, or a folder that has labels in the usual places below it."""
    if not source.is_folder:
        return bool(source.files(*YAML_SUFFIXES))
    if subfolder(source.path, "labels"):
        return True
    if sample_fields(source, source.files(".txt")):
        return False
    found = [path for path in source.files(*YAML_SUFFIXES) if Path(path).name in USUAL_YAML]
    return bool(found or _splits_in(source.path))


def find_split(source: Source, split: str | None) -> Split:
    """The files to read for the truth."""
    if not is_dataset(source):
        return _labels_folder(source, split)
    root = source.path if source.is_folder else source.path.parent
    description = description_in(root) if source.is_folder else read_description(source)
    declared = _declared_splits(description) if description else {}
    places = {name: _places(description, name) for name in declared if description}
    places = {name: found for name, found in places.items() if found}
    if not split_named(places, split or DEFAULT_SPLIT):
        places = _splits_in(root) | places
    if places:
        wanted = split or (DEFAULT_SPLIT if DEFAULT_SPLIT in declared else None)
        chosen = choose_split(places, wanted, source.name)
    elif (labels := subfolder(root, "labels")) and (split is None or split in declared):
        chosen = [labels]
    else:
        lacks = f"no split named {show(split)}" if split else "no labels"
        hint = f" It points at {show_some(declared.values())}." if declared else ""
        raise InputError(f"{source.name} has {lacks}.{hint} Give the folder of label files.")
    parts = [_folder(source, path) if path.is_dir() else _listed(path) for path in chosen]
    return Split(
        sorted({path for paths, _ in parts for path in paths}),
        sorted({path for _, paths in parts for path in paths}),
        description or _description_near(chosen[0]),
    )


def _labels_folder(source: Source, split: str | None) -> Split:
    """Labels that the user pointed at are all read, whether or not their images are found."""
    if not source.is_folder:
        return Split([source.name], [], None)
    folder = Path(os.path.abspath(source.path))  # noqa: PTH100  # A link keeps its neighbours.
    if split is not None and not split_named(dict.fromkeys(folder.parts[-2:], True), split):
        raise InputError(
            f"{source.name} is one folder of labels, with no split named {show(split)}. "
            "Give the dataset's data.yaml, or list the images with --image-set FILE."
        )
    images = _swapped(folder, "labels", "images")
    listed = list_files(images if images.is_dir() else folder)
    found = [path for path in listed if path.lower().endswith(IMAGE_SUFFIXES)]
    return Split(label_files(source), found, _description_near(folder))


def _description_near(labels: Path) -> Description | None:
    """Look in the folder, and above it as far as the usual layouts put a dataset's root."""
    labels = Path(os.path.abspath(labels if labels.is_dir() else labels.parent))  # noqa: PTH100
    in_split = labels.name.lower() == "labels" and SPLIT.fullmatch(labels.parent.name)
    levels = 2 if in_split or labels.parent.name.lower() == "labels" else 1
    folders = [labels, *labels.parents[:levels]]
    return next(filter(None, (description_in(f) for f in folders if os.access(f, os.R_OK))), None)


def _declared_splits(description: Description) -> dict[str, list[str]]:
    entries = {k: [v] if isinstance(v, str) else v for k, v in description.settings.items() if v}
    return {
        key: paths
        for key, paths in entries.items()
        if SPLIT.search(key) and isinstance(paths, list) and all(isinstance(p, str) for p in paths)
    }


def _places(description: Description, split: str) -> list[Path]:
    """The label folders and image lists of a declared split. Empty unless all of them exist."""
    here, root = description.path.parent, description.settings.get("path", "")
    root = str(root).replace("\\", "/") if isinstance(root, str) else ""
    bases = [here / root, *[Path(root)] * bool(root), here, here / "datasets" / root]
    found = []
    for entry in _declared_splits(description)[split]:
        candidates = _moved(entry, bases, keep=1 if entry.lower().endswith(".txt") else 2)
        found.append(next(filter(None, map(_labels_or_list, candidates)), None))
    return list(filter(None, found)) if all(found) else []


def _moved(written: str, bases: list[Path], keep: int) -> Iterator[Path]:
    """Where a path may be. Datasets move, so its first parts go, until `keep` parts are left."""
    parts = PurePosixPath(written.replace("\\", "/")).parts
    for start in range(max(len(parts) - keep, 0) + 1):
        yield from (base.joinpath(*parts[start:]) for base in bases)


def _labels_or_list(path: Path) -> Path | None:
    # Unlike `Path`, `os.path` takes a name that cannot exist for one that does not.
    if os.path.isfile(path):  # noqa: PTH113
        return path
    for folder in path / "labels", _swapped(path, "images", "labels"), path:
        if os.path.isdir(folder) and (folder != path or files_below(folder, ".txt")):  # noqa: PTH112
            return folder
    return None


def _splits_in(root: Path) -> dict[str, list[Path]]:
    """`labels/val`, `val/labels` or a list of images in `val.txt`."""
    labels = root if root.name.lower() == "labels" else subfolder(root, "labels")
    folders = {path.name: [path] for path in subfolders(labels)} if labels else {}
    for path in subfolders(root):
        if SPLIT.fullmatch(path.name) and (inner := subfolder(path, "labels")):
            folders[path.name] = [inner]
    texts = (Path(path) for path in list_files(root) if path.lower().endswith(".txt"))
    return folders or {
        path.stem: [path]
        for path in texts
        if SPLIT.fullmatch(path.stem)
        and "".join(read_image_set(path)[:1]).lower().endswith(IMAGE_SUFFIXES)
    }


def _folder(source: Source, labels: Path) -> tuple[list[str], list[str]]:
    """As in training, a split is its images. Without any, it is its label files."""
    folder = _swapped(labels, "labels", "images")
    folder = folder if folder.is_dir() else labels
    images = files_below(folder, *IMAGE_SUFFIXES)
    paths = label_files(source, files_below(labels, ".txt"))
    shown = {without_extension(path[len(str(folder)) :]) for path in images}
    kept = [path for path in paths if plain_path(path[len(str(labels)) : -len(".txt")]) in shown]
    return (kept, images) if kept or not paths else (paths, [])


def _listed(image_list: Path) -> tuple[list[str], list[str]]:
    """The images in a list, and those of their label files that exist."""

    @cache
    def folders(written: str) -> tuple[Path, dict[str, str]]:
        for folder in _moved(written, [image_list.parent, Path()], keep=1):
            if (labels := _labels_or_list(folder)) and labels.is_dir():
                texts = (path for path in list_files(labels) if path.lower().endswith(".txt"))
                return folder, {plain_path(file_stem(path)): path for path in texts}
        raise InputError(f"{image_list} lists images in {show(written)}, which has no labels.")

    labels, images = [], []
    for line in read_image_set(image_list):
        written, _, name = line.replace("\\", "/").rpartition("/")
        folder, label_of = folders(written)
        images.append(str(folder / name))
        labels.append(label_of.get(without_extension(name), ""))
    return list(filter(None, labels)), images


def _swapped(path: Path, old: str, new: str) -> Path:
    """The path with its last part named `old` renamed, which is how YOLO pairs the two trees."""
    parts = list(path.parts)
    for index in reversed(range(len(parts))):
        if parts[index].lower().removeprefix("jpeg") == old:  # Darknet also has JPEGImages.
            parent = Path(*parts[:index])
            return (subfolder(parent, new) or parent / new).joinpath(*parts[index + 1 :])
    return path
