"""AP with each image counted any number of times, as in a bootstrap resample."""

from typing import NamedTuple

import numpy as np

from boxscore.engine.kernels.integrating import Integrator
from boxscore.engine.kernels.weighting import WIDTH, WeightedSweeper
from boxscore.engine.ranking import Ranking
from boxscore.engine.table import HIT, IGNORED, MatchTable
from boxscore.support.arrays import Floats, Indices, Words
from boxscore.support.kernels.sorting import group_rows
from boxscore.support.threads import ROWS_PER_TASK, parallel_map, row_tasks


class _Ranked(NamedTuple):
    """One word's lanes, for the classes with objects. Each pair of `starts` bounds a class.

    Events are the detections that are hits or ignored in some lane. The rest are always false
    alarms, and matter only by their number.
    """

    images: Indices
    starts: Indices
    events: Indices  # Positions in `images`.
    event_starts: Indices
    event_outcomes: Words


class Resampler:
    """Prepares a ranked table once, to score it under many sets of weights.

    Attributes:
        classes: The positions of the classes with objects in the headline size range.
    """

    def __init__(self, table: MatchTable, ranking: Ranking) -> None:
        self._table = table
        counted = np.flatnonzero(table.object_counted[0]).astype(np.int32)
        objects, starts = group_rows(table.object_label, table.classes, counted)
        self.classes = np.flatnonzero(np.diff(starts))
        self._objects = table.object_image[objects], np.append(starts[self.classes], starts[-1:])
        self._words = [
            self._rank(ranking, outcomes, lanes)
            for outcomes, lanes in zip(table.outcomes, table.lanes.by_range[:, 0], strict=True)
            if lanes
        ]
        integral = table.protocol.integral
        # AP is linear in the samples, so this is what each one adds to the mean over thresholds.
        self._shares = integral.average(np.eye(integral.samples)) / table.lanes.thresholds

    def aps(self, weights: Indices) -> Floats:
        """[resample, class] AP from [resample, image] weights. NaN where a class has no object.

        A repeated detection ranks next to itself, which matters only where scores tie.
        """
        if weights.shape[1:] != (self._table.images,) or weights.min(initial=0) < 0:
            raise ValueError("each resample needs one weight, from 0 up, for each image")
        protocol = self._table.protocol
        aps = np.zeros((len(weights), len(self.classes)))

        def sweep(resamples: slice) -> None:
            for ranked in self._words:
                integrator = Integrator(protocol.integral, protocol.precision_epsilon)
                sweeper = WeightedSweeper(integrator, self._shares, self._objects, ranked)
                sweeper.add_aps(weights[resamples], aps[resamples])

        # On a small table, a task takes enough resamples to be worth a thread.
        batches = max(ROWS_PER_TASK // (len(self._words[0].images) + len(self.classes) + 1), 1)
        parallel_map(sweep, row_tasks(len(weights), WIDTH * batches))
        return aps

    def _rank(self, ranking: Ranking, outcomes: Words, lanes: np.uint64) -> _Ranked:
        outcomes = outcomes.take(ranking.rows, axis=0) & lanes
        has_objects = np.isin(np.arange(self._table.classes), self.classes)
        kept = np.flatnonzero(
            has_objects.repeat(np.diff(ranking.starts)) & (outcomes[:, IGNORED] != lanes)
        )
        events = np.flatnonzero(((outcomes[:, HIT] | outcomes[:, IGNORED]) != 0)[kept])
        starts = kept.searchsorted(np.append(ranking.starts[self.classes], ranking.starts[-1]))
        return _Ranked(
            self._table.image[ranking.rows[kept]],
            starts.astype(np.int32),
            events.astype(np.int32),
            events.searchsorted(starts).astype(np.int32),
            outcomes[kept[events]],
        )
