"""The figures of parts of the data. Each equals scoring that part alone."""

import re
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from boxscore.analysis.common.answer import Answer
from boxscore.analysis.common.arguments import analysis, dataset_of
from boxscore.analysis.common.image_table import ImageValues, image_values
from boxscore.engine import MatchTable, RangeTotals, accumulate, match, rank
from boxscore.protocols import Protocol
from boxscore.protocols.registry import COCO
from boxscore.results import Result
from boxscore.results.records import Record
from boxscore.results.summary import class_aps, summarise
from boxscore.support.arrays import Array, Indices
from boxscore.support.errors import InputError
from boxscore.support.frozen import FrozenDict
from boxscore.support.kernels.sorting import group_rows

BY_SIZE = "size"
NO_VALUE = "(no value)"
MOST_SLICES = 10_000


@dataclass(frozen=True)
class Slice(Record):
    """One part: how many of its images and objects count, its summary, and its classes' AP."""

    images: int
    objects: int
    metrics: Mapping[str, float]
    classes: Mapping[str, float]


@dataclass(frozen=True)
class Slices(Answer):
    """What `slices` returns. Each mAP is over the classes that have objects in that part."""

    by: str
    parts: Mapping[str, Slice]


@analysis
def slices(result: Result, by: ImageValues = BY_SIZE, *, image_table: Any = None) -> Slices:
    """Score each part of the data.

    Args:
        by: "size" for the protocol's ranges of object area, or COCO's if it has none. Otherwise a
            column of `image_table`, or a mapping from image to value.
        image_table: A CSV, TSV or Parquet file, or a data frame, with one row per image.
    """
    if isinstance(by, str) and by == BY_SIZE:
        return Slices(by, FrozenDict(_by_size(result)))
    values = image_values(result.image_catalog, by, image_table)
    parts = _by_image(result, [value or NO_VALUE for value in values])
    return Slices(by if isinstance(by, str) else "value", FrozenDict(parts))


def _by_size(result: Result) -> Iterator[tuple[str, Slice]]:
    if result.dataset is not None and result.dataset.truth.normalised:
        raise InputError("Slicing by size needs the images' sizes. Give them with --images.")
    rules, totals = result.rules, result.totals
    if len(rules.size_ranges) == 1:
        dataset = dataset_of(result, f"Slicing by size under {result.protocol}")
        rules = replace(rules, size_ranges=COCO.size_ranges)
        scored = dataset.scored_classes
        table = match(dataset.truth, dataset.predictions, rules, scored_classes=scored)
        totals = accumulate(table, rank(table))
    for size, total in zip(rules.size_ranges[1:], totals[1:], strict=True):
        alone = replace(rules, size_ranges=(size,))
        yield size.name, _slice(result, alone, [total], len(result.image_catalog))


def _by_image(result: Result, values: list[str]) -> Iterator[tuple[str, Slice]]:
    names = sorted(set(values), key=_natural_order)
    if len(names) > MOST_SLICES:
        raise InputError(
            f"That makes {len(names):,} slices, and the most is {MOST_SLICES:,}. "
            "Put the values into ranges first."
        )
    position = {name: index for index, name in enumerate(names)}
    part = np.array([position[value] for value in values], np.int32)
    table = result.matches
    grouped = [
        np.split(rows, starts[1:-1])
        for parts in (part, part[table.image], part[table.object_image])
        for rows, starts in [group_rows(parts, len(names))]
    ]
    for name, images, detections, objects in zip(names, *grouped, strict=False):
        own, labels = _renumbered(table.take(detections, objects), images)
        totals = [t._replace(classes=labels[t.classes]) for t in accumulate(own, rank(own))]
        yield name, _slice(result, result.rules, totals, len(images))


def _renumbered(table: MatchTable, images: Array) -> tuple[MatchTable, Array]:
    """Without the images and classes of other slices, so that many small slices cost no more than
    one large. Also gives the class that each new label stands for."""
    table = replace(
        table,
        images=len(images),
        image=_positions(table.image, images),
        object_image=_positions(table.object_image, images),
    )
    if table.classes <= len(table.label):
        return table, np.arange(table.classes)
    labels = np.union1d(table.label, table.object_label)
    own = _positions(table.label, labels), _positions(table.object_label, labels)
    return replace(table, classes=len(labels), label=own[0], object_label=own[1]), labels


def _positions(values: Array, among: Array) -> Indices:
    return among.searchsorted(values).astype(np.int32)


def _slice(result: Result, rules: Protocol, totals: list[RangeTotals], images: int) -> Slice:
    names = (result.class_names[label] for label in totals[0].classes.tolist())
    return Slice(
        images,
        int(totals[0].objects.sum()),
        FrozenDict(summarise(rules, totals, result.class_catalog)),
        FrozenDict(zip(names, class_aps(rules.integral, totals[0].samples).tolist(), strict=True)),
    )


def _natural_order(name: str) -> tuple[bool, str, str]:
    """Puts "2" before "10", and images without a value last."""
    return name == NO_VALUE, re.sub(r"\d+", lambda digits: digits[0].zfill(20), name), name
