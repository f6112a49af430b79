"""Builds the task graphs, and a result from what they return."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from dataclasses import replace
from functools import partial
from typing import TYPE_CHECKING, Any

import numpy as np

from boxscore.alignment.dataset import align_rows
from boxscore.distributed import plan, tasks
from boxscore.distributed.cluster import computing_on
from boxscore.distributed.shards import Shards, Slice
from boxscore.engine import RangeTotals
from boxscore.formats import load_truth
from boxscore.protocols import resolve_protocol, with_implied_geometry
from boxscore.results import Result
from boxscore.results.scoring import score_cutoff_of
from boxscore.results.summary import summarise
from boxscore.support.arrays import Counts
from boxscore.support.errors import InputError, show
from boxscore.support.frozen import FrozenDict
from boxscore.support.options import Options, settle_options
from boxscore.support.progress import begin_stage
from boxscore.support.threads import using_threads

if TYPE_CHECKING:
    from typing_extensions import Unpack

# About 300 MB in a task for boxes.
ROWS_PER_TASK = 1 << 20
SURVEYS_PER_MERGE = 8
SAMPLED_IMAGES = 1000


def evaluate(
    truth: Any,
    predictions: Any,
    *,
    scheduler: Any = None,
    rows_per_task: int = ROWS_PER_TASK,
    **options: Unpack[Options],
) -> Result:
    """Score Parquet shards on Dask. The figures equal `boxscore.evaluate`'s exactly.

    Args:
        truth: Anything that `boxscore.evaluate` takes. It is read by this process.
        predictions: A folder of Parquet files, one file, a pattern or a list of paths, which every
            worker can read under the same names. Rows may be in any order.
        scheduler: A scheduler's address, a `distributed.Client` or a cluster. Default: the current
            client, or else threads in this process.
        rows_per_task: About how many detections a task holds. It changes no figure.
        **options: See `Options`.

    Raises:
        InputError: The input cannot be scored, or the cluster cannot be reached.
    """
    options = with_implied_geometry(settle_options(options))
    protocol = resolve_protocol(options)
    score_cutoff_of(options)
    if not isinstance(rows_per_task, int) or rows_per_task < 1:
        raise InputError(f"rows_per_task must be 1 or more, not {show(rows_per_task)}.")
    with computing_on(scheduler) as compute, using_threads(options.get("threads")):
        truth = load_truth(truth, options)
        shards, pieces = Shards.find(predictions, options, rows_per_task)
        begin_stage("Surveying the shards")
        images, classes = compute(_survey(shards, pieces))
        joined = plan.join_images(truth, images, classes, shards)
        image_weights = plan.weights(
            joined.images, images, joined.truth.image, len(joined.truth.images)
        )

        begin_stage("Checking a sample")
        sampled = min(SAMPLED_IMAGES, int(plan.cuts(image_weights, ROWS_PER_TASK)[1]))
        findings = compute(_sample(shards, pieces, joined, sampled))
        if sampled < len(image_weights):
            prefix = f"In the first {sampled:,} images: "
            findings = tuple(replace(f, message=prefix + f.message) for f in findings)

        truth.check_sizes()
        joined = plan.join_classes(joined, shards)
        outline = align_rows(joined.truth, joined.stand_in, protocol, options)
        truth = plan.without_sizes(joined.truth) if outline.truth.normalised else joined.truth
        class_weights = plan.weights(joined.classes, classes, truth.label, len(truth.classes))
        class_bounds = plan.cuts(class_weights, rows_per_task)
        if options.get("class_agnostic"):
            class_bounds = np.array([0, 1])

        begin_stage("Matching and accumulating")
        bounds = plan.cuts(image_weights, rows_per_task)
        matched = [
            _task(tasks.match_images, shards, protocol, part, class_bounds)(*rows)
            for part, rows in zip(
                plan.truth_parts(truth, bounds),
                _by_image(shards, pieces, joined, bounds),
                strict=True,
            )
        ]
        accumulate = _task(tasks.accumulate_classes, options.get("threads", 1))
        by_class = [accumulate(*(run[k] for run in matched)) for k in range(len(class_bounds) - 1)]
        by_class, tally = compute(
            (by_class, _task(tasks.add_tallies)(*(run[-1] for run in matched)))
        )

    totals = list(map(_joined_totals, zip(*by_class, strict=True)))
    return Result(
        metrics=FrozenDict(summarise(protocol, totals, outline.truth.classes)),
        rules=protocol,
        options=options,
        totals=totals,
        tally=tally,
        class_catalog=outline.truth.classes,
        image_catalog=outline.truth.images,
        scored_classes=outline.scored_classes,
        diagnose=partial(_given, findings),
    )


def _task(function: Callable[..., Any], *settings: Any) -> Any:
    """Bound like this, `settings` are passed whole, where Dask would take them apart."""
    from dask.delayed import delayed

    return delayed(partial(function, *settings), pure=False)


def _given(value: Any, *_: Any) -> Any:
    return value


def _survey(shards: Shards, pieces: list[list[Slice]]) -> Any:
    """Merged in a tree, since every piece may name every image."""
    surveys = [_task(shards.survey, piece)() for piece in pieces]
    while len(surveys) > 1:
        starts = range(0, len(surveys), SURVEYS_PER_MERGE)
        surveys = [_task(shards.merge)(*surveys[k : k + SURVEYS_PER_MERGE]) for k in starts]
    return surveys[0]


def _by_image(
    shards: Shards, pieces: list[list[Slice]], joined: plan.Joined, bounds: Counts
) -> list[list[Any]]:
    """For each run of images, its rows in each piece."""
    routes = _task(_given, tasks.Routes(shards, joined.images, joined.classes, bounds))()
    splits = [_task(tasks.split_by_image, piece)(routes) for piece in pieces]
    return [[split[run] for split in splits] for run in range(len(bounds) - 1)]


def _sample(shards: Shards, pieces: list[list[Slice]], joined: plan.Joined, images: int) -> Any:
    bounds = np.array([0, images])
    (truth,), (rows,) = (
        plan.truth_parts(joined.truth, bounds),
        _by_image(shards, pieces, joined, bounds),
    )
    return _task(tasks.diagnose_sample, shards, truth, joined.stand_in.classes)(*rows)


def _joined_totals(runs: Sequence[RangeTotals]) -> RangeTotals:
    """Runs of classes rise, so their rows stay in order."""
    classes, objects, samples, hits, _ = zip(*runs, strict=True)
    return RangeTotals(*map(np.concatenate, (classes, objects, samples, hits)), scores=None)
