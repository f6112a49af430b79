"""Decides which of the truth's images each prediction is on."""

from collections.abc import Iterator
from dataclasses import replace

import numpy as np

from boxscore.formats.common.filenames import ABSENT, AMBIGUOUS, best_join, joins_by_spelling
from boxscore.support.arrays import Indices
from boxscore.support.errors import InputError, choose, show, show_some
from boxscore.support.kernels.codes import occurring
from boxscore.support.options import Options
from boxscore.tables import Images, Predictions, Truth
from boxscore.tables.ids import positions


def find_images(wanted: Images, among: Images, by: str | None = None) -> Indices:
    """Each wanted image's position, or a negative number where it has no one partner.

    One way of joining serves for all the images: the first that finds them all, else the one
    that finds most. Mixing ways could pair one image by its id and the next by a name.
    """
    joins = _usual_joins if by is None else choose("image join", by, JOINS)
    return best_join(joins(wanted, among))


def _usual_joins(wanted: Images, among: Images) -> Iterator[Indices]:
    by_id = positions(wanted.ids, among.ids)
    if wanted.names is None or among.names is None:
        yield by_id
        if among.names is not None or wanted.names is not None:
            yield from _joins_by_name(wanted, among)
        yield from joins_by_spelling(wanted.titles(), among.ids.tolist())
        return
    # Each side numbered its own images, so an id counts only where the names agree too.
    if len(among) and np.array_equal(among.names[by_id], wanted.names):
        yield by_id
    any_named = False
    for found in _joins_by_name(wanted, among):
        any_named |= bool((found != ABSENT).any())
        yield found
    if not any_named:
        if object in (wanted.ids.dtype, among.ids.dtype):
            yield by_id  # Ids that are strings are no mere numbering.
        yield from joins_by_spelling(wanted.titles(), among.ids.tolist())


def _joins_by_id(wanted: Images, among: Images) -> Iterator[Indices]:
    yield positions(wanted.ids, among.ids)
    yield from joins_by_spelling(wanted.ids.tolist(), among.ids.tolist())


def _joins_by_name(wanted: Images, among: Images) -> Iterator[Indices]:
    return joins_by_spelling(wanted.titles(), among.titles())


JOINS = {"id": _joins_by_id, "name": _joins_by_name}


def join_images(
    truth: Truth, predictions: Predictions, options: Options
) -> tuple[Truth, Predictions]:
    """Both tables on the truth's images.

    A detection on an unknown image is refused, unless the truth leaves out images without
    objects, or `image_set` leaves out that image anyway.
    """
    own, images = predictions.images, truth.images
    if own is images:
        return truth, predictions
    used = occurring(predictions.image, len(own))
    if used.all():
        found = find_images(own, images, options.get("image_join"))
    else:
        found = np.full(len(own), -1, np.int32)
        found[used] = find_images(own.take(used), images, options.get("image_join"))
    if (unknown := used & (found < 0)).any():
        expected = not images.complete or "image_set" in options
        if not expected or (found == AMBIGUOUS).any() or not (found >= 0).any():
            raise _unknown_image(truth, predictions, found)
        if not images.complete:
            found[unknown] = len(images) + np.arange(unknown.sum())
            images = images.extended(own.take(unknown))
    images = _with_sizes_from(images, own, found)
    return truth.replace(images=images), predictions.reindex("image", images, found)


def _with_sizes_from(images: Images, other: Images, found: Indices) -> Images:
    """Fill in the sizes that only the predictions know."""
    if other.sizes is None:
        return images
    sizes = np.full((len(images), 2), np.nan)
    sizes[found[found >= 0]] = other.sizes[found >= 0]
    if images.sizes is not None:
        sizes = np.where(images.sizes > 0, images.sizes, sizes)
    return replace(images, sizes=sizes)


def _unknown_image(truth: Truth, predictions: Predictions, found: Indices) -> InputError:
    lost = found[predictions.image] < 0
    row = int(np.argmax(lost))
    code, own = predictions.image[row], predictions.images
    image = show((own.ids if own.names is None else own.names).tolist()[code])
    if found[code] == AMBIGUOUS:
        return predictions.origin.error(
            row,
            f"image {image} has no one partner in {truth.origin.name}, because several images "
            "share its name. Use ids or full paths.",
        )
    if (
        own.names is not None
        and (positions(own.ids, truth.images.ids)[predictions.image] >= 0).all()
    ):
        return InputError(
            f"{predictions.origin.where(row)}: image {image} is not in {truth.origin.name}, "
            f"which gives its id {show(own.ids.tolist()[code])} to another name. Check that both "
            "sides are for the same split. If the files were only renamed, add --image-join id.",
            ["--image-join", "id"],
        )
    known = f"ids like {show_some(truth.images.ids[:3].tolist())}"
    if truth.images.names is not None:
        known += f" and names like {show_some(truth.images.names[:2].tolist())}"
    return predictions.origin.error(
        row,
        f"image {image} is not in {truth.origin.name}, whose images have {known}. "
        f"{lost.sum():,} of {len(lost):,} detections are on unknown images. "
        "Check that both sides are for the same split.",
    )
