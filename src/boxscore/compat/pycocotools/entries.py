"""`evalImgs`: writing its entries from the engine's matches, and accumulating a list of them.

An entry is the dict of one image, category and size range. It is None where they have nothing.
"""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from dataclasses import replace
from itertools import chain
from typing import Any, TypeAlias

import numpy as np

from boxscore.compat.coco_arrays import UNDEFINED, CocoArrays
from boxscore.compat.pycocotools.matching import Matching
from boxscore.compat.pycocotools.params import Params, categories_of, protocol_of, recall_grid
from boxscore.engine import Lanes, MatchTable
from boxscore.engine.table import IGNORED
from boxscore.protocols import NO_CAP, Protocol
from boxscore.support.arrays import Array, Flags, Floats, Words
from boxscore.support.errors import InputError

Entry: TypeAlias = dict[str, Any]

# A match is stored as the partner's id, and 0 means none. This stands for the id 0: it tests as
# true and as positive, and `int` gives the id.
ID_ZERO = np.finfo(np.float64).tiny


def write_entries(
    matching: Matching, images: Sequence[Any], categories: Sequence[Any], ranges: Any, cap: Any
) -> Iterator[tuple[int, int, int, Entry]]:
    """Every entry that is not None, after the positions of its category, size range and image.

    The arguments are the caller's own values for the table's images, classes, ranges and cap.
    """
    table, pairs = matching.match_with_pairs()
    kept = np.flatnonzero(table.rank < table.protocol.caps[-1])
    detection_cell = table.label[kept].astype(np.int64) * table.images + table.image[kept]
    object_cell = table.object_label.astype(np.int64) * table.images + table.object_image
    detections = kept[np.lexsort((table.rank[kept], detection_cell))]
    cells = _spans(detection_cell, object_cell, table.images)

    detection_ids = matching.detections.ids()[detections]
    object_ids = matching.objects.ids()
    pair_column = _places(detections, len(table.rank))[pairs.detection]
    detection_marks, object_marks = _marks(detection_ids)[pair_column], _marks(object_ids)
    ids, scores = detection_ids.tolist(), table.score[detections].tolist()
    ignored_words = table.outcomes[:, detections, IGNORED]
    for size, area_range in enumerate(ranges):
        objects = np.lexsort((~table.object_counted[size], object_cell))
        truth_ids = object_ids[objects].tolist()
        truth_ignored = (~table.object_counted[size, objects]).astype(int)
        ignored = _unpack(ignored_words, table.lanes, size)
        found, finders = np.zeros(ignored.shape), np.zeros((len(ignored), len(objects)))
        threshold, pair = np.nonzero(_unpack(pairs.lanes, table.lanes, size))
        target = pairs.object[pair]
        found[threshold, pair_column[pair]] = object_marks[target]
        # A crowd keeps the last of its detections, which is the last one written.
        finders[threshold, _places(objects, len(objects))[target]] = detection_marks[pair]
        for category, image, own, truth in cells:
            entry = {
                "image_id": images[image],
                "category_id": categories[category],
                "aRng": area_range,
                "maxDet": cap,
                "dtIds": ids[own],
                "gtIds": truth_ids[truth],
                "dtMatches": found[:, own],
                "gtMatches": finders[:, truth],
                "dtScores": scores[own],
                "gtIgnore": truth_ignored[truth],
                "dtIgnore": ignored[:, own],
            }
            yield category, size, image, entry


def _spans(
    detection_cell: Array, object_cell: Array, images: int
) -> list[tuple[int, int, slice, slice]]:
    """Per occupied cell: its class, its image, and its run of each kind of row, sorted by cell."""
    cells = np.union1d(detection_cell, object_cell)
    runs = []
    for column in np.sort(detection_cell), np.sort(object_cell):
        ends = np.searchsorted(column, cells, "right").tolist()
        runs.append(map(slice, [0, *ends], ends))
    label, image = np.divmod(cells, max(images, 1))
    return list(zip(label.tolist(), image.tolist(), runs[0], runs[1], strict=True))


def _places(order: Array, rows: int) -> Array:
    """Where each row is in `order`."""
    places = np.zeros(rows, np.intp)
    places[order] = np.arange(len(order))
    return places


def _marks(ids: Array) -> Floats:
    """Ids as the match arrays hold them. One that is absent or is not a number becomes 1."""
    try:
        marks = np.nan_to_num(ids.astype(np.float64), nan=1)
    except (TypeError, ValueError):
        return np.ones(len(ids))
    return np.where(marks == 0, ID_ZERO, marks)


def _unpack(words: Words, lanes: Lanes, size: int) -> Flags:
    """[word, N] words as the [threshold, N] flags of one size range."""
    return np.array([lanes.read(words, size, threshold) for threshold in range(lanes.thresholds)])


def _pack(flags: Flags, lanes: Lanes) -> Words:
    """The reverse, where there is only one size range."""
    words = np.zeros((lanes.words, flags.shape[1]), np.uint64)
    for threshold, row in enumerate(flags):
        word, bit = lanes.locate(0, threshold)
        words[word] |= row * np.uint64(1 << bit)
    return words


def accumulate_entries(entries: Any, evaluated: Params, wanted: Params) -> dict[str, Floats]:
    """`precision`, `recall` and `scores` for the `wanted` settings, from a list of entries that is
    laid out by the `evaluated` ones. What was not evaluated is -1."""
    cells = _by_cell(entries, evaluated, wanted)
    protocol, grid, categories = protocol_of(wanted), recall_grid(wanted), categories_of(wanted)
    thresholds, ranges = len(protocol.thresholds), protocol.size_ranges
    shape = thresholds, len(grid), len(categories), len(ranges), len(wanted.maxDets)
    precision, scores = np.full(shape, UNDEFINED), np.full(shape, UNDEFINED)
    recall = precision[:, 0].copy()
    samples = np.searchsorted(protocol.integral.grid, grid)
    for size, ends in enumerate(wanted.areaRng):
        by_class = [cells.get((category, tuple(ends)), []) for category in categories]
        arrays = CocoArrays(_table(by_class, replace(protocol, size_ranges=(ranges[size],))))
        for m, cap in enumerate(wanted.maxDets):
            if cap <= max(evaluated.maxDets):
                own = protocol.caps.index(min(cap, NO_CAP))
                precision[..., size, m] = arrays.precision[..., 0, own][:, samples]
                scores[..., size, m] = arrays.scores[..., 0, own][:, samples]
                recall[..., size, m] = arrays.recall[..., 0, own]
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
            by_cell[cell] = [entry for i in chosen if (entry := run[i]) is not None]
    return by_cell


def _table(by_class: list[list[Entry]], protocol: Protocol) -> MatchTable:
    """One size range's entries as a match table, whose rows are already in the order of ties."""
    entries, lanes = list(chain.from_iterable(by_class)), Lanes.of(protocol)
    label = np.repeat(np.arange(len(by_class), dtype=np.int32), list(map(len, by_class)))
    detections = np.array([len(entry["dtScores"]) for entry in entries], np.intp)
    objects = np.array([len(entry["gtIgnore"]) for entry in entries], np.intp)
    rows = int(detections.sum())
    matched, ignored = (
        _joined_flags(entries, key, (lanes.thresholds, rows)) for key in ("dtMatches", "dtIgnore")
    )
    scores = chain.from_iterable(entry["dtScores"] for entry in entries)
    counted = np.concatenate([[], *(entry["gtIgnore"] for entry in entries)]) == 0
    first_row = np.repeat(detections.cumsum() - detections, detections)
    return MatchTable(
        protocol=replace(protocol, tie_order="input"),
        images=1,
        classes=len(by_class),
        image=np.zeros(rows, np.int32),
        label=np.repeat(label, detections),
        score=np.fromiter(scores, np.float64, rows),
        rank=(np.arange(rows) - first_row).astype(np.int32),
        outcomes=np.stack([_pack(matched & ~ignored, lanes), _pack(ignored, lanes)], axis=-1),
        object_image=np.zeros(len(counted), np.int32),
        object_label=np.repeat(label, objects),
        object_counted=counted[None],
        object_found=np.zeros((lanes.words, len(counted)), np.uint64),
    )


def _joined_flags(entries: list[Entry], key: str, shape: tuple[int, int]) -> Flags:
    flags = np.empty(shape, np.bool_)
    parts = [entry[key] for entry in entries]
    try:
        return np.concatenate(parts, axis=1, out=flags, casting="unsafe") if parts else flags
    except ValueError as error:
        raise InputError(
            f'In evalImgs, "{key}" must have a row for each of the {shape[0]} params.iouThrs and a '
            'column for each of "dtScores". After changing iouThrs, run evaluate() again.'
        ) from error
