"""Checks that two results were scored on one truth by one set of rules, and pairs their images."""

from dataclasses import fields
from typing import NamedTuple

import numpy as np

from boxscore.results import Result
from boxscore.support.arrays import Array, Indices
from boxscore.support.errors import InputError, show_some
from boxscore.tables import Images
from boxscore.tables.ids import positions, sorting_order

ADVICE = "Score both models against one truth, with the same options."


class Pairing(NamedTuple):
    """The images of both results, and where each result's own images are among them."""

    images: Images
    of_a: Indices
    of_b: Indices


def pair(a: Result, b: Result) -> Pairing:
    """Refuse results that cannot be compared."""
    _check_rules(a, b)
    pairing = pair_images(a.image_catalog, b.image_catalog)
    class_ids = [r.class_catalog.ids[r.totals[0].classes].tolist() for r in (a, b)]
    with_boxes = (
        a.dataset is not None
        and b.dataset is not None
        and a.dataset.truth.layout == b.dataset.truth.layout
    )
    if class_ids[0] != class_ids[1] or not np.array_equal(
        _objects(a, pairing.of_a, with_boxes), _objects(b, pairing.of_b, with_boxes)
    ):
        raise InputError(
            f"The two results were scored against different objects ({a.tally.objects.sum():,} "
            f"and {b.tally.objects.sum():,} of them), so they cannot be compared. {ADVICE}"
        )
    return pairing


def _check_rules(a: Result, b: Result) -> None:
    names = [field.name for field in fields(a.rules) if field.name != "name"]
    if differing := [name for name in names if getattr(a.rules, name) != getattr(b.rules, name)]:
        raise InputError(
            f"The two results were scored by different rules ({show_some(differing)}), "
            f"so they cannot be compared. {ADVICE}"
        )


def pair_images(a: Images, b: Images) -> Pairing:
    """Where the truth lists only images with objects, each model may add empty ones of its own."""
    only_b = positions(b.ids, a.ids) < 0
    images = a.extended(b.take(only_b)) if only_b.any() else a
    if (a.complete and len(images) > len(a)) or (b.complete and len(images) > len(b)):
        raise InputError(
            f"The two results are on different images ({len(a):,} and {len(b):,}, with "
            f"{len(b) - only_b.sum():,} in common), so they cannot be compared. {ADVICE}"
        )
    images = images.take(sorting_order(images.ids))
    return Pairing(images, positions(a.ids, images.ids), positions(b.ids, images.ids))


def _objects(result: Result, image_position: Indices, with_boxes: bool) -> Array:
    """[field, object] of those that count, in an order that does not depend on the input's."""
    table = result.matches
    counted = table.object_counted[0]
    columns = [
        image_position[table.object_image[counted]],
        result.totals[0].classes.searchsorted(table.object_label[counted]),
    ]
    if with_boxes and result.dataset is not None:
        columns += list(result.dataset.truth.boxes[counted].T)
    return np.array(columns)[:, np.lexsort(columns)]
