"""Small copies of images, to embed. They are encoded afresh, so no metadata travels with them."""

import base64
import io
import os
import warnings
from pathlib import Path
from typing import NamedTuple

import numpy as np
from PIL import Image, ImageOps

from boxscore.alignment.images import find_images
from boxscore.formats.common.filenames import IMAGE_SUFFIXES
from boxscore.formats.common.folder import files_below
from boxscore.formats.common.sizes import header_sizes
from boxscore.support.arrays import Floats, Indices
from boxscore.support.errors import InputError
from boxscore.support.options import PathLike
from boxscore.tables import Images

LONGEST_SIDE, QUALITY = 640, 78


class Thumbnail(NamedTuple):
    """A JPEG as a data URL. `frame` is the width and height that the coordinates refer to."""

    url: str
    width: int
    height: int
    frame: Floats

    def scale(self, normalised: bool) -> Floats:
        """What turns x and y into this picture's pixels."""
        scale: Floats = np.array([self.width, self.height]) / (1 if normalised else self.frame)
        return scale


def thumbnails(folder: PathLike, images: Images, chosen: Indices) -> list[Thumbnail | None]:
    """For each chosen image, a thumbnail, or None if it has no file that can be read.

    Names are looked up among the folder's files and never opened as paths, so an annotation cannot
    pull a file from elsewhere into the report.
    """
    if not Path(folder).is_dir():
        raise InputError(f"{folder} is not a folder of images.")
    paths = files_below(Path(folder), *IMAGE_SUFFIXES)
    files = Images.of([os.path.relpath(path, folder) for path in paths])
    found = find_images(images, files)[chosen]
    sizes = np.full((len(chosen), 2), np.nan) if images.sizes is None else images.sizes[chosen]
    return [
        None if row < 0 else _thumbnail(paths[row], size)
        for row, size in zip(found, sizes, strict=True)
    ]


def _thumbnail(path: str, stated_size: Floats) -> Thumbnail | None:
    try:
        # Pillow warns of large images and of damaged metadata, and refuses the largest.
        with warnings.catch_warnings():
            warnings.simplefilter("ignore")
            with Image.open(path) as original:
                original.draft("RGB", (LONGEST_SIDE, LONGEST_SIDE))
                picture = _in_colour(ImageOps.exif_transpose(original))
    except OSError, SyntaxError, ValueError, Image.DecompressionBombError:
        return None
    picture.thumbnail((LONGEST_SIDE, LONGEST_SIDE))
    picture.info.clear()
    encoded = io.BytesIO()
    picture.save(encoded, "JPEG", quality=QUALITY)
    url = f"data:image/jpeg;base64,{base64.b64encode(encoded.getvalue()).decode()}"
    frame = header_sizes([path])[0] if np.isnan(stated_size).any() else stated_size
    return Thumbnail(url, *picture.size, frame)


def _in_colour(picture: Image.Image) -> Image.Image:
    """Pillow clips 16-bit and float images, such as X-rays, to white. Those are stretched."""
    if picture.mode[0] in "IF":
        values = np.nan_to_num(np.asarray(picture, np.float32))
        values = (values - values.min()) * (255 / (np.ptp(values) or 1))
        picture = Image.fromarray(values.astype(np.uint8))
    return picture.convert("RGB")
