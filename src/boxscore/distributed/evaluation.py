"""Builds the task graphs, and a result from what they return."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from functools import partial
from typing import Any, Unpack

import numpy as np

from boxscore.alignment.dataset import align_rows
from boxscore.analysis.diagnosis import findings
from boxscore.distributed import plan, tasks
from boxscore.distributed.cluster import computing_on
from boxscore.distributed.shards import Shards, Slice
from boxscore.engine import RangeTotals, Tally
from boxscore.formats import load_truth
from boxscore.protocols import Protocol, resolve_protocol, with_implied_geometry
from boxscore.results import Finding, Result
from boxscore.results.caveats import protocol_caveats
from boxscore.results.scoring import score_cutoff_of
from boxscore.results.summary import summarise
from boxscore.support.arrays import MAX_ROWS, Counts
from boxscore.support.errors import InputError, show
from boxscore.support.frozen import FrozenDict
from boxscore.support.options import Options, settle_options
from boxscore.support.progress import begin_stage
from boxscore.support.threads import row_tasks, using_threads
from boxscore.tables import Truth

ROWS_PER_TASK = 1 << 20
SURVEYS_PER_MERGE = 8
SAMPLED_IMAGES = 1000
# A sample can have these findings merely by being small.
UNTRUE_OF_THE_WHOLE = {"no-objects", "no-detections", "classes-without-objects", "score-ties"}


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
    if not isinstance(rows_per_task, int | np.integer) or rows_per_task < 1:
        raise InputError(f"rows_per_task must be 1 or more, not {show(rows_per_task)}.")
    rows_per_task = min(int(rows_per_task), MAX_ROWS)
    with computing_on(scheduler) as compute, using_threads(options.get("threads")):
        truth = load_truth(truth, options)
        shards, pieces = Shards.find(predictions, options, rows_per_task)
        job = _Job(compute, shards, pieces, rows_per_task)
        images, classes = job.survey()
        joined = plan.join_images(truth, images, classes, shards)
        image_weights = plan.weights(joined.images, images, joined.truth, "image")
        sampled = min(SAMPLED_IMAGES, int(plan.cuts(image_weights, ROWS_PER_TASK)[1]))
        in_sample = job.diagnose(joined, sampled)
        truth.check_sizes()
        joined = plan.join_classes(joined, shards)
        outline = align_rows(joined.truth, joined.stand_in, protocol, options)
        if outline.truth.normalised:
            joined = replace(joined, truth=plan.without_sizes(joined.truth))
        class_weights = plan.weights(joined.classes, classes, joined.truth, "label")
        if options.get("class_agnostic"):
            class_weights = class_weights.sum(keepdims=True)
        totals, tally = job.score(joined, protocol, image_weights, class_weights)
    return Result(
        metrics=FrozenDict(summarise(protocol, totals, outline.truth.classes)),
        rules=protocol,
        options=options,
        totals=totals,
        tally=tally,
        class_catalog=outline.truth.classes,
        image_catalog=outline.truth.images,
        scored_classes=outline.scored_classes,
        diagnose=partial(_findings, in_sample, sampled, truth.verified is not None),
    )


@dataclass(frozen=True)
class _Job:
    """The three passes over the shards."""

    compute: Callable[[Any], Any]
    shards: Shards
    pieces: list[list[Slice]]
    rows_per_task: int

    def survey(self) -> Any:
        """The images and classes. They are merged in a tree, as every piece may name them all."""
        begin_stage("Surveying the shards")
        surveys = [_task(self.shards.survey, piece)() for piece in self.pieces]
        while len(surveys) > 1:
            runs = row_tasks(len(surveys), SURVEYS_PER_MERGE)
            surveys = [_task(self.shards.merge)(*surveys[run]) for run in runs]
        return self.compute(surveys[0])

    def diagnose(self, joined: plan.Joined, images: int) -> Any:
        """The findings on the first few images."""
        begin_stage("Checking a sample")
        ((truth, rows),) = self._by_image(joined, np.array([0, images]))
        unknown = None if joined.unknown_images is None else joined.unknown_images[:images]
        check = _task(tasks.diagnose_sample, self.shards, truth, joined.stand_in.classes, unknown)
        return self.compute(check(*rows))

    def score(
        self, joined: plan.Joined, protocol: Protocol, image_weights: Counts, class_weights: Counts
    ) -> tuple[list[RangeTotals], Tally]:
        """Match by image, and accumulate by class."""
        begin_stage("Matching and accumulating")
        class_bounds = plan.cuts(class_weights, self.rows_per_task)
        matched = [
            _task(tasks.match_images, self.shards, protocol, truth, class_bounds)(*rows)
            for truth, rows in self._by_image(joined, plan.cuts(image_weights, self.rows_per_task))
        ]
        accumulate = _task(tasks.accumulate_classes, self.shards.options.get("threads", 1))
        by_class = [accumulate(*(run[k] for run in matched)) for k in range(len(class_bounds) - 1)]
        tally = _task(tasks.add_tallies)(*(run[-1] for run in matched))
        by_class, tally = self.compute((by_class, tally))
        return list(map(_joined_totals, zip(*by_class, strict=True))), tally

    def _by_image(self, joined: plan.Joined, bounds: Counts) -> list[tuple[Truth, list[Any]]]:
        """For each run of images, its truth and its rows in each piece."""
        routes = _task(tasks.Routes, self.shards, joined.images, joined.classes, bounds)()
        splits = [_task(tasks.split_by_image, piece)(routes) for piece in self.pieces]
        parts = enumerate(plan.truth_parts(joined.truth, bounds))
        return [(truth, [split[run] for split in splits]) for run, truth in parts]


def _task(function: Callable[..., Any], *settings: Any) -> Any:
    """Bound like this, `settings` are passed whole, where Dask would take them apart."""
    from dask.delayed import delayed

    return delayed(partial(function, *settings), pure=False)


def _findings(
    in_sample: Sequence[Finding], sampled: int, verified: bool, result: Result
) -> list[Finding]:
    """What the totals show, then what only the sample's boxes and matches can."""
    whole = sampled == len(result.image_catalog)
    caveats = list(protocol_caveats(result, verified=verified))
    found = caveats if whole else findings(result, caveats)
    skipped = {finding.code for finding in found} | (set() if whole else UNTRUE_OF_THE_WHOLE)
    prefix = "" if whole else f"In the first {sampled:,} images: "
    return found + [Finding(f.code, prefix + f.message) for f in in_sample if f.code not in skipped]


def _joined_totals(runs: Sequence[RangeTotals]) -> RangeTotals:
    """Runs of classes rise, so their rows stay in order."""
    classes, objects, samples, hits = map(np.concatenate, list(zip(*runs, strict=True))[:4])
    return RangeTotals(classes, objects, samples, hits, scores=None)
