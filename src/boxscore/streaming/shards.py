"""Match tables of separate runs of images, and how they become one."""

from collections.abc import Iterable, Sequence
from dataclasses import replace
from itertools import chain
from typing import NamedTuple

import numpy as np

from boxscore.engine import MatchTable
from boxscore.support.arrays import Array
from boxscore.support.kernels.sorting import group_rows
from boxscore.support.options import Id
from boxscore.tables.ids import id_array, positions, recode, sorting_order


class Shard(NamedTuple):
    """A match table, with the ids that its positions stand for. It is never changed.

    Attributes:
        image_ids: Empty where the images have none. An id may be repeated.
    """

    table: MatchTable
    image_ids: Sequence[Id]
    class_ids: Array


def join_shards(shards: Sequence[Shard], further_classes: Sequence[Id]) -> Shard:
    """One shard whose images and classes rise by id, so that the order of arrival leaves no trace.

    Of the images that share an id, the last is kept. Images without ids keep their order.
    """
    every_class = chain(further_classes, *(shard.class_ids.tolist() for shard in shards))
    class_ids = _rising(dict.fromkeys(every_class))
    image_ids, image_position = _image_order(shards)
    images = len(image_ids) or len(image_position)

    tables, start = [], 0
    for table, _, own_classes in shards:
        image = image_position[start : start + table.images]
        label = positions(own_classes, class_ids)
        start += table.images
        if (image < 0).any():
            kept = image >= 0
            table = table.take(*(np.flatnonzero(kept[rows]) for rows in _images_of_rows(table)))
        renumbered = replace(
            table,
            images=images,
            classes=len(class_ids),
            image=recode(table.image, image),
            label=recode(table.label, label),
            object_image=recode(table.object_image, image),
            object_label=recode(table.object_label, label),
        )
        tables.append(renumbered)
    table = MatchTable.concatenate(tables) if len(tables) > 1 else tables[0]
    if table.protocol.tie_order == "input":
        table = table.take(*(group_rows(rows, images)[0] for rows in _images_of_rows(table)))
    return Shard(table, image_ids, class_ids)


def _image_order(shards: Sequence[Shard]) -> tuple[list[Id], Array]:
    """The distinct ids, rising, and each arriving image's place among them, or -1 if replaced."""
    count = sum(shard.table.images for shard in shards)
    arrivals = chain.from_iterable(shard.image_ids for shard in shards)
    last_arrival = {image_id: arrival for arrival, image_id in enumerate(arrivals)}
    if not last_arrival:
        return [], np.arange(count, dtype=np.int32)
    image_ids = _rising(last_arrival).tolist()
    position = np.full(count, -1, np.int32)
    position[[last_arrival[image_id] for image_id in image_ids]] = np.arange(len(image_ids))
    return image_ids, position


def _rising(ids: Iterable[Id]) -> Array:
    column = id_array(ids)
    rising: Array = column[sorting_order(column)]
    return rising


def _images_of_rows(table: MatchTable) -> tuple[Array, Array]:
    return table.image, table.object_image
