"""Decides which of the truth's images each prediction is on."""

from __future__ import annotations

import re
from collections.abc import Callable, Hashable, Iterator, Sequence
from dataclasses import replace

import numpy as np

from boxscore.support.arrays import Indices
from boxscore.support.errors import InputError, show, show_some
from boxscore.tables import Images, Predictions, Truth
from boxscore.tables.ids import positions

AMBIGUOUS = -2
# Only these count as extensions, since stems such as "a_jpg.rf.0f3" have dots of their own.
EXTENSION = re.compile(r"\.(jpe?g|png|bmp|tiff?|webp|gif|avif|heic|jp2|dng|mpo|p[fpg]m|dcm)$", re.I)
WHOLE_NUMBER = re.compile(r"(\d{1,30})(\.0*)?", re.ASCII)


def stem(name: object) -> str:
    """A file name without its folders and its image extension."""
    return EXTENSION.sub("", str(name).replace("\\", "/").rpartition("/")[2])


def _path(name: object) -> str:
    return EXTENSION.sub("", str(name).replace("\\", "/"))


def _number(name: object) -> int | None:
    match = WHOLE_NUMBER.fullmatch(stem(name))
    return int(match[1]) if match else None


def find_images(wanted: Images, among: Images) -> Indices:
    """Each wanted image's position, or a negative number where it has no one partner.

    One way of joining serves for all the images: the first that finds them all, else the one
    that finds most. Mixing ways could pair one image by its id and the next by a name.
    """
    best = np.full(len(wanted), -1, np.int32)
    for found in _joins(wanted, among):
        if (found >= 0).all():
            return found
        if ((found >= 0).sum(), (found != -1).sum()) > ((best >= 0).sum(), (best != -1).sum()):
            best = found
    return best


def _joins(wanted: Images, among: Images) -> Iterator[Indices]:
    by_id = positions(wanted.ids, among.ids)
    if wanted.names is not None and among.names is not None:
        # Each side numbered its own images, so an id counts only where the names agree too.
        if len(among) and np.array_equal(among.names[by_id], wanted.names):
            yield by_id
        by_name = [_join_by(key, wanted.titles(), among.titles()) for key in (str, _path, stem)]
        yield from by_name
        if any((found != -1).any() for found in by_name):
            return
    yield by_id
    for key in _path, stem, _number:
        yield _join_by(key, wanted.titles(), among.titles())
    for key in stem, _number:
        yield _join_by(key, wanted.titles(), among.ids.tolist())


def _join_by(
    key: Callable[[object], Hashable], wanted: Sequence[object], among: Sequence[object]
) -> Indices:
    place: dict[Hashable, int] = {}
    for index, value in enumerate(map(key, among)):
        place[value] = AMBIGUOUS if value in place else index
    place.pop(None, None)
    return np.array([place.get(key(value), -1) for value in wanted], np.int32)


def join_images(truth: Truth, predictions: Predictions) -> tuple[Truth, Predictions]:
    """Both tables on the truth's images. A detection on an unknown image is refused."""
    used = np.zeros(len(predictions.images), np.bool_)
    used[predictions.image] = True
    found = np.full(len(used), -1, np.int32)
    found[used] = find_images(predictions.images.take(used), truth.images)
    unknown = used & (found < 0)
    images = truth.images
    if unknown.any():
        if images.complete or (found == AMBIGUOUS).any() or not (found >= 0).any():
            raise _unknown_image(truth, predictions, found)
        found[unknown] = len(images) + np.arange(unknown.sum())
        images = images.extended(predictions.images.take(unknown))
    images = _with_sizes_from(images, predictions.images, found)
    return truth.replace(images=images), predictions.reindex("image", images, found)


def _with_sizes_from(images: Images, other: Images, found: Indices) -> Images:
    """Fill in the sizes that only the predictions know."""
    if other.sizes is None:
        return images
    sizes = np.full((len(images), 2), np.nan)
    sizes[found[found >= 0]] = other.sizes[found >= 0]
    if images.sizes is not None:
        sizes = np.where(np.isnan(images.sizes), sizes, images.sizes)
    return replace(images, sizes=sizes)


def _unknown_image(truth: Truth, predictions: Predictions, found: Indices) -> InputError:
    lost = found[predictions.image] < 0
    row = int(np.argmax(lost))
    code, own = predictions.image[row], predictions.images
    image = show((own.ids if own.names is None else own.names).tolist()[code])
    if found[code] == AMBIGUOUS:
        problem = (
            f"image {image} fits several images of {truth.origin.name}. Use ids or full paths."
        )
        return predictions.origin.error(row, problem)
    known = f"ids like {show_some(truth.images.ids[:3].tolist())}"
    if truth.images.names is not None:
        known += f" and names like {show_some(truth.images.names[:2].tolist())}"
    return predictions.origin.error(
        row,
        f"image {image} is not in {truth.origin.name}, whose images have {known}. "
        f"{lost.sum():,} of {len(lost):,} detections are on unknown images. "
        "Check that both sides are for the same split.",
    )
