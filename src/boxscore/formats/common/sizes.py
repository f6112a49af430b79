"""Image sizes, from image headers or from a mapping of name to [width, height]."""

import os
import struct
import warnings
from collections.abc import Callable, Mapping, Sequence
from dataclasses import replace
from typing import Any

import numpy as np

from boxscore.formats.common.filenames import (
    ABSENT,
    AMBIGUOUS,
    IMAGE_SUFFIXES,
    best_join,
    joins_by_spelling,
    stem,
    without_extension,
)
from boxscore.formats.common.folder import files_below
from boxscore.formats.common.settings import parse_json
from boxscore.formats.common.source import open_source
from boxscore.support.arrays import Array, Floats
from boxscore.support.errors import InputError, show, show_some
from boxscore.support.progress import begin_stage
from boxscore.tables import Images, Instances, Truth
from boxscore.tables.ids import factorised

UNKNOWN = (np.nan, np.nan)
EXIF_ORIENTATION = 0x0112
QUARTER_TURNS = (5, 6, 7, 8)
MAGIC_BYTES = 16


def with_sizes[T: Instances](table: T, given: Any) -> T:
    """Apply the `images` option. It must have every size that normalised coordinates need."""
    where = str(given) if isinstance(given, str | os.PathLike) else "images"
    names, sizes_at = _listing(given, where)
    table = with_listed(table, names, sizes_at)
    sizes = table.images.sizes
    if (
        table.normalised
        and sizes is not None
        and (unsized := np.isnan(sizes[table.image, 0])).any()
    ):
        raise _unsized(table, int(np.argmax(unsized)), names, where)
    return table


def with_listed[T: Instances](table: T, names: list[str], sizes_at: Callable[[Array], Floats]) -> T:
    """The table with the sizes of listed images. `sizes_at` takes positions in `names`.

    Truth that has only the images with a label file gains the others, as background images.
    """
    images = table.images
    found = _find(images, names)
    sizes = np.full((len(images), 2), np.nan)
    sizes[found >= 0] = sizes_at(found[found >= 0])
    if images.sizes is not None:
        # A shape was drawn on a canvas of the size that its own file states.
        keeps = ~np.isnan(images.sizes) if table.shapes is not None else np.isnan(sizes)
        sizes = np.where(keeps, images.sizes, sizes)
    images = replace(images, sizes=sizes)
    if isinstance(table, Truth) and not images.complete and (found >= 0).any():
        others = np.setdiff1d(np.arange(len(names)), found)
        paths = [without_extension(names[row]) for row in others]
        stems = list(map(stem, paths))
        is_enough = len({*stems, *images.titles()}) == len(stems) + len(images)
        background = Images.of(stems if is_enough else paths, sizes=sizes_at(others))
        images = replace(images.extended(background), complete=bool((found >= 0).all()))
    return table.replace(images=images)


def header_sizes(paths: Sequence[str]) -> Floats:
    """Each image's width and height as it is shown, after EXIF rotation. NaN if unreadable."""
    advance = begin_stage("Reading image sizes", len(paths))
    sizes = []
    with warnings.catch_warnings():
        warnings.simplefilter("ignore")  # Pillow warns of damage to metadata that is not needed.
        for path in paths:
            try:
                sizes.append(_header_size(path))
            except OSError, SyntaxError, ValueError, LookupError, TypeError, struct.error:
                sizes.append(UNKNOWN)
            advance(1)
    return np.array(sizes, np.float64).reshape(-1, 2)


def _header_size(path: str) -> tuple[float, float]:
    with open(path, "rb") as file:  # noqa: PTH123  # A `Path` would cost a tenth of the time.
        image = _plugin(file.peek(MAGIC_BYTES)[:MAGIC_BYTES])(file, path)
        width, height = image.size
        turned = "exif" in image.info and image.getexif().get(EXIF_ORIENTATION) in QUARTER_TURNS
    return (height, width) if turned else (width, height)


def _plugin(magic: bytes) -> Any:
    """Pillow's reader for a file. `Image.open` refuses large aerial images, to guard decoding."""
    from PIL import Image

    for register in Image.preinit, Image.init:
        register()
        for factory, accepts in Image.OPEN.values():
            if accepts and accepts(magic) is True:
                return factory
    raise LookupError(magic)


def _listing(given: Any, where: str) -> tuple[list[str], Callable[[Array], Floats]]:
    """The images' names, and a function from positions to sizes, which reads only those."""
    if isinstance(given, str | os.PathLike):
        with open_source(given) as source:
            paths = files_below(source.path, *IMAGE_SUFFIXES) if source.is_folder else None
            if paths == []:
                raise InputError(f"{where} holds no images.")
            if paths:
                names = [path.removeprefix(f"{source.path}{os.sep}") for path in paths]
                return names, lambda rows: header_sizes([paths[row] for row in rows])
            given = parse_json(source.read(), source.name)
    sizes = _checked_sizes(given, where)
    return list(map(str, given)), lambda rows: sizes[rows]


def _checked_sizes(given: Any, where: str) -> Floats:
    expected = 'expected image sizes, as in {"a.jpg": [640, 480]}, but found'
    if not isinstance(given, Mapping) or not given:
        raise InputError(f"{where}: {expected} {show(given)}.")
    sizes = np.empty((len(given), 2))
    for row, (name, size) in enumerate(given.items()):
        try:
            if isinstance(size, str):
                raise TypeError
            sides = (size["width"], size["height"]) if isinstance(size, Mapping) else size
            width, height = map(float, sides)
        except TypeError, ValueError, LookupError, OverflowError:
            width, height = UNKNOWN
        if not (0 < width < np.inf and 0 < height < np.inf):
            raise InputError(f"{where}: {expected} {show(name)}: {show(size)}.")
        sizes[row] = width, height
    return sizes


def _find(images: Images, names: list[str]) -> Array:
    """Each image's position in `names`, by the spelling that finds most, or a negative number."""
    codes, titles = factorised(images.titles())  # A dataset may list one file under two ids.
    return best_join(joins_by_spelling(list(titles), names))[codes]


def _unsized(table: Instances, row: int, names: list[str], where: str) -> InputError:
    image = table.image[row]
    problem = {
        ABSENT: f"is not in {where}, which has {show_some(names)}",
        AMBIGUOUS: f"fits several images in {where}. Give the folder of this split alone",
    }.get(_find(table.images, names)[image], f"in {where} has no header that can be read")
    title = show(table.images.titles()[image])
    return table.origin.error(row, f"the size of the image is needed, but {title} {problem}.")
