"""What workers run. Each task depends only on its arguments, so Dask can repeat a lost one.

Rows travel as Arrow tables and as dicts of arrays, whose sizes Dask knows and so can spill.
"""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from itertools import pairwise
from typing import Any

import numpy as np

from boxscore.alignment.dataset import align_rows
from boxscore.distributed.plan import Lookup
from boxscore.distributed.shards import Shards, Slice
from boxscore.engine import MatchTable, RangeTotals, Tally, accumulate, match, rank
from boxscore.evaluation import evaluate
from boxscore.formats.tabular import parquet
from boxscore.formats.tabular.frames import arrow_column
from boxscore.protocols import Protocol
from boxscore.results import Finding
from boxscore.results.scoring import score_cutoff_of
from boxscore.support.arrays import Array, Counts, Flags
from boxscore.support.kernels.sorting import group_rows
from boxscore.support.options import Options
from boxscore.support.threads import using_threads
from boxscore.tables import Classes, Encoded, Predictions, Truth

ADDED_COLUMNS = "boxscore row", "boxscore image", "boxscore label"
# The client has applied these.
APPLIED = {"image_set", "image_join", "images", "names", "image_labels", "hierarchy"}


@dataclass(frozen=True)
class Routes:
    """Where rows go. Run `k` has the joined images from `bounds[k]` up to `bounds[k + 1]`."""

    shards: Shards
    images: Lookup
    classes: Lookup
    bounds: Counts


def split_by_image(piece: list[Slice], routes: Routes) -> list[Any]:
    """A piece's rows for each run of images, in their order in the files."""
    import pyarrow as pa

    shards, runs, tables, run_of_row = routes.shards, len(routes.bounds) - 1, [], []
    for part in piece:
        table = shards.read(part)
        found = shards.identified(part, table)
        image = routes.images.of(found.images.ids)
        run = np.searchsorted(routes.bounds, image, "right") - 1
        run[(image < 0) | (run >= runs)] = runs
        table = shards.without_ids(table)
        if len(found.row) < len(table):
            table = table.take(found.row - part.start)
        within_run = (image - routes.bounds[run]).astype(np.int32)
        added = (
            found.row,
            within_run[found.image],
            routes.classes.of(found.classes.ids)[found.label],
        )
        for name, column in zip(ADDED_COLUMNS, added, strict=True):
            table = table.append_column(name, pa.array(column))
        tables.append(table)
        run_of_row.append(run[found.image])
    table = parquet.joined(tables, shards.origin.name).combine_chunks()
    return [table.take(rows) for rows in _grouped(np.concatenate(run_of_row), runs)]


def diagnose_sample(
    shards: Shards, truth: Truth, classes: Classes, unknown: Flags | None, *tables: Any
) -> tuple[Finding, ...]:
    """Score a few images the usual way, which refuses input that is clearly being misread.

    `unknown` marks the images that only the predictions name.
    """
    options: Any = {name: value for name, value in shards.options.items() if name not in APPLIED}
    predictions = _predictions(shards, truth, classes, tables)[0]
    if unknown is not None and not unknown[predictions.image].all():
        known = ~unknown
        truth = truth.reindex("image", truth.images.take(known), known * known.cumsum() - 1)
    return evaluate(truth, predictions, **{"threads": 1} | options).findings


def match_images(
    shards: Shards, protocol: Protocol, truth: Truth, class_bounds: Counts, *tables: Any
) -> list[Any]:
    """Match a run of images. Gives the match table's rows for each run of classes, then a tally."""
    options: Options = {**shards.options, "as_is": True}  # A few images prove no misreading.
    with using_threads(options.get("threads", 1)):
        predictions, row = _predictions(shards, truth, truth.classes, tables)
        predictions.check_sizes()
        # As one of the table's columns, the row numbers follow any selection of rows.
        predictions = predictions.replace(row=row, ROW_COLUMNS=(*Predictions.ROW_COLUMNS, "row"))
        dataset = align_rows(truth, predictions, protocol, options)
        table = match(
            dataset.truth, dataset.predictions, protocol, scored_classes=dataset.scored_classes
        )
    run_of_class = np.searchsorted(class_bounds, np.arange(table.classes), "right") - 1
    runs = len(class_bounds) - 1
    run = np.where(table.rank < protocol.caps[-1], run_of_class[table.label], runs)
    # Where ties go by input order, that has to be restored after the shuffles.
    row, by_input = vars(dataset.predictions)["row"], protocol.tie_order == "input"
    object_runs = _grouped(run_of_class[table.object_label], runs)
    parts = [
        (vars(table.take(detections, objects)), row[detections] if by_input else None)
        for detections, objects in zip(_grouped(run, runs), object_runs, strict=True)
    ]
    return [*parts, table.tally(protocol.main_threshold, score_cutoff_of(options))]


def accumulate_classes(threads: int, *parts: tuple[dict[str, Any], Any]) -> list[RangeTotals]:
    """The curves of a run of classes, from its rows in each run of images."""
    tables, images = [], 0
    for columns, _ in parts:
        table = MatchTable(**columns)
        moved: Any = {"image": table.image + images, "object_image": table.object_image + images}
        images += table.images
        tables.append(replace(table, images=images, **moved))
    table = MatchTable.concatenate(tables)
    del tables
    if table.protocol.tie_order == "input":
        order = np.argsort(np.concatenate([row for _, row in parts]), kind="stable")
        table = table.take(order, np.arange(len(table.object_label)))
    with using_threads(threads):
        return accumulate(table, rank(table))


def add_tallies(*tallies: Tally) -> Tally:
    """The counts over all images."""
    return Tally(*np.sum(tallies, axis=0))


def _predictions(
    shards: Shards, truth: Truth, classes: Classes, tables: Sequence[Any]
) -> tuple[Predictions, Array]:
    table = parquet.joined(tables, shards.origin.name)
    row, image, label = (np.asarray(arrow_column(table[name])) for name in ADDED_COLUMNS)
    ids = {
        "image_ids": Encoded(image.copy(), truth.images.ids),
        "labels": Encoded(label.copy(), classes.ids),
        "images": truth.images,
        "classes": classes,
    }
    return shards.predictions(table, row, ids), row


def _grouped(group: Array, groups: int) -> list[Array]:
    """Each group's rows. Those of the group numbered `groups` are left out."""
    rows, starts = group_rows(group.astype(np.int32), groups + 1)
    return [rows[start:stop] for start, stop in pairwise(starts[:-1])]
