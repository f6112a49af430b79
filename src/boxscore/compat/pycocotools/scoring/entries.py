"""`evalImgs`: writing its entries from the engine's matches, and accumulating a list of them.

An entry is the dict of one image, category and size range. It is None where they have nothing.
"""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import replace
from itertools import chain
from operator import itemgetter
from typing import Any, NamedTuple

import numpy as np

from boxscore.compat.coco_arrays import UNDEFINED, CocoArrays, lay_out
from boxscore.compat.pycocotools.kernels.cells import write_entry
from boxscore.compat.pycocotools.params import Params, categories_of, numbers_in, protocol_of
from boxscore.engine import Lanes, MatchTable
from boxscore.engine.table import IGNORED
from boxscore.protocols import NO_CAP, Protocol
from boxscore.support.arrays import Array, Flags, Floats, Indices, Words
from boxscore.support.collector import collector_paused
from boxscore.support.errors import InputError

type Entry = dict[str, Any]


class Matches(NamedTuple):
    """Pairs of rows, best score first within a cell, and the [word, pair] lanes that they won."""

    detection: Indices
    object: Indices
    lanes: Words


@collector_paused()
def write_entries(
    table: MatchTable, matches: Matches, object_ids: Array, detection_ids: Array, params: Params
) -> list[Entry | None]:
    """Each category's entries, by size range and then by image."""
    object_cell = table.object_label.astype(np.int64) * table.images + table.object_image
    detection_cell = table.label.astype(np.int64) * table.images + table.image
    objects = np.argsort(object_cell, kind="stable")
    detections = np.lexsort((table.rank, detection_cell))
    detections = detections[table.rank[detections] < table.protocol.caps[-1]]
    in_cell = np.empty_like(objects)
    rising = object_cell[objects]
    in_cell[objects] = np.arange(len(objects)) - np.searchsorted(rising, rising)

    cells: defaultdict[int, tuple[list[Any], ...]] = defaultdict(lambda: ([], [], []))

    def add(side: int, keys: Array, *columns: Any) -> None:
        for key, row in zip(keys.tolist(), zip(*columns, strict=True), strict=True):
            cells[key][side].append(row)

    add(0, object_cell, object_ids.tolist(), _as_bytes(table.object_counted.T))
    ids, scores = detection_ids[detections].tolist(), table.score[detections].tolist()
    add(
        1,
        detection_cell[detections],
        ids,
        scores,
        flags_by_row(table.outcomes[:, detections, IGNORED]),
    )
    places = table.rank[matches.detection].tolist(), in_cell[matches.object].tolist()
    add(2, object_cell[matches.object], *places, flags_by_row(matches.lanes))

    categories, images, ranges = categories_of(params), params.imgIds, list(params.areaRng)
    cap, thresholds = params.maxDets[-1], table.lanes.thresholds
    entries: list[Entry | None] = [None] * (len(categories) * len(ranges) * len(images))
    for key, cell in cells.items():
        label, image = divmod(key, len(images))
        for size, ends in enumerate(ranges):
            entries[(label * len(ranges) + size) * len(images) + image] = write_entry(
                images[image], categories[label], ends, cap, cell, size, thresholds
            )
    return entries


def flags_by_row(words: Words) -> list[bytes]:
    """[word, N] words as N strings, with a byte for each lane."""
    return _as_bytes(np.unpackbits(words.T.copy().view(np.uint8), axis=1, bitorder="little"))


def _as_bytes(flags: Array) -> list[bytes]:
    rows: list[bytes] = np.ascontiguousarray(flags).view(f"V{flags.shape[1]}").ravel().tolist()
    return rows


def _pack(flags: Flags, lanes: Lanes) -> Words:
    """The [threshold, N] flags of the only size range as [word, N] words."""
    words = np.zeros((lanes.words, flags.shape[1]), np.uint64)
    for threshold, row in enumerate(flags):
        word, bit = lanes.locate(0, threshold)
        words[word] |= row * np.uint64(1 << bit)
    return words


@collector_paused()
def accumulate_entries(entries: Any, evaluated: Params, wanted: Params) -> dict[str, Floats]:
    """`precision`, `recall` and `scores` for the `wanted` settings, from a list of entries that is
    laid out by the `evaluated` ones. What was not evaluated is -1."""
    cells = _by_cell(entries, evaluated, wanted)
    protocol, grid, categories = (
        protocol_of(wanted),
        numbers_in(wanted, "recThrs"),
        categories_of(wanted),
    )
    thresholds, ranges = len(protocol.thresholds), protocol.size_ranges
    shape = thresholds, len(grid), len(categories), len(ranges), len(wanted.maxDets)
    precision, scores = np.full(shape, UNDEFINED), np.full(shape, UNDEFINED)
    recall = precision[:, 0].copy()
    is_rising = grid == protocol.integral.grid
    samples = slice(None) if is_rising else np.searchsorted(protocol.integral.grid, grid)
    for size, ends in enumerate(wanted.areaRng):
        by_class = [cells.get((category, tuple(ends)), []) for category in categories]
        arrays = CocoArrays(_table(by_class, replace(protocol, size_ranges=(ranges[size],))))
        for m, cap in enumerate(wanted.maxDets):
            if cap <= max(evaluated.maxDets):
                own = protocol.caps.index(min(cap, NO_CAP))
                (totals,) = arrays.totals(own, with_scores=True)
                for field, out in ("samples", precision), ("scores", scores):
                    lay_out(getattr(totals, field)[..., samples], totals.classes, out[..., size, m])
                lay_out(totals.recall[..., own], totals.classes, recall[..., size, m])
    return {"precision": precision, "recall": recall, "scores": scores}


def _by_cell(entries: Any, evaluated: Params, wanted: Params) -> dict[Any, list[Entry]]:
    """The entries of the wanted images, for each wanted category and each size range."""
    categories, images = categories_of(evaluated), len(evaluated.imgIds)
    cells = [(category, tuple(ends)) for category in categories for ends in evaluated.areaRng]
    if len(entries) != len(cells) * images:
        raise InputError(
            f"evalImgs has {len(entries):,} entries, but _paramsEval describes {len(categories):,} "
            f"categories by {len(evaluated.areaRng)} size ranges by {images:,} images. After "
            "assigning evalImgs, set params.imgIds and then _paramsEval = copy.deepcopy(params)."
        )
    wanted_images, wanted_categories = set(wanted.imgIds), set(categories_of(wanted))
    chosen = [i for i, image in enumerate(evaluated.imgIds) if image in wanted_images]
    by_cell = {}
    for number, cell in enumerate(cells):
        if cell[0] in wanted_categories:
            run = entries[number * images : (number + 1) * images]
            by_cell[cell] = list(
                filter(None, run if len(chosen) == images else (run[i] for i in chosen))
            )
    return by_cell


def _table(by_class: list[list[Entry]], protocol: Protocol) -> MatchTable:
    """One size range's entries as a match table, whose rows are already in the order of ties."""
    entries, lanes = list(chain.from_iterable(by_class)), Lanes.of(protocol)
    label = np.repeat(np.arange(len(by_class), dtype=np.int32), list(map(len, by_class)))
    read = map(itemgetter("dtScores", "gtIgnore", "dtMatches", "dtIgnore"), entries)
    scores, uncounted, partners, excused = zip(*read, strict=True) if entries else ((),) * 4
    detections, objects = (np.fromiter(map(len, own), np.intp) for own in (scores, uncounted))
    rows = int(detections.sum())
    matched = _joined_flags(partners, "dtMatches", (lanes.thresholds, rows))
    ignored = _joined_flags(excused, "dtIgnore", (lanes.thresholds, rows))
    counted = np.concatenate([[], *filter(len, uncounted)]) == 0
    first_row = np.repeat(detections.cumsum() - detections, detections)
    return MatchTable(
        protocol=replace(protocol, tie_order="input"),
        images=1,
        classes=len(by_class),
        image=np.zeros(rows, np.int32),
        label=np.repeat(label, detections),
        score=np.fromiter(chain.from_iterable(scores), np.float64, rows),
        rank=(np.arange(rows) - first_row).astype(np.int32),
        outcomes=np.stack([_pack(matched & ~ignored, lanes), _pack(ignored, lanes)], axis=-1),
        object_image=np.zeros(len(counted), np.int32),
        object_label=np.repeat(label, objects),
        object_counted=counted[None],
        object_found=np.zeros((lanes.words, len(counted)), np.uint64),
    )


def _joined_flags(parts: Sequence[Any], key: str, shape: tuple[int, int]) -> Flags:
    flags = np.empty(shape, np.bool_)
    try:
        return np.concatenate(parts, axis=1, out=flags, casting="unsafe") if parts else flags
    except ValueError as error:
        raise InputError(
            f'In evalImgs, "{key}" must have a row for each of the {shape[0]} params.iouThrs and a '
            'column for each of "dtScores". After changing iouThrs, run evaluate() again.'
        ) from error
