"""Matches detections to objects, image by image, into a match table."""

from collections.abc import Callable

import numpy as np

from boxscore.engine.eligibility import (
    counted_objects,
    detection_roles,
    object_roles,
    regions_of,
    without_empty_objects,
)
from boxscore.engine.kernels.cells import CellBuilder
from boxscore.engine.kernels.claiming import Claimer, start_outcomes
from boxscore.engine.lanes import Lanes
from boxscore.engine.table import IGNORED, UNSCORED, MatchTable
from boxscore.geometry import Cells, Geometry, OverlapRules, Pairs, geometry_named
from boxscore.protocols import Protocol
from boxscore.support.arrays import Flags, Words
from boxscore.support.kernels.sorting import group_rows, sort_groups
from boxscore.support.progress import begin_stage
from boxscore.support.threads import group_tasks, parallel_map, row_tasks, stop_if_abandoned
from boxscore.tables import Predictions, Truth

type GeometryFactory = Callable[[Truth, Predictions, OverlapRules], Geometry]
type PairObserver = Callable[[Pairs, Words], None]


def match(
    truth: Truth,
    predictions: Predictions,
    protocol: Protocol,
    *,
    scored_classes: Flags | None = None,
    geometry: GeometryFactory | None = None,
    observe: PairObserver | None = None,
) -> MatchTable:
    """Match tables that share their images and classes, as `alignment.align` leaves them.

    Args:
        scored_classes: Per class, whether its detections are scored. The others still use up a
            per-image cap.
        geometry: Measures similarity in place of the protocol's geometry.
        observe: Called, from any thread, with each batch of candidate pairs and the [word, pair]
            lanes in which each was matched. It must copy what it keeps.
    """
    job = _Matching(truth, predictions, protocol, scored_classes, geometry, observe)
    parallel_map(job.start_outcomes, row_tasks(len(predictions)))
    parallel_map(job.match_images, group_tasks(job.detection_starts, job.geometry.ROWS_PER_TASK))
    return job.table


def geometry_of(
    truth: Truth, predictions: Predictions, protocol: Protocol, kind: GeometryFactory | None = None
) -> Geometry:
    """What measures the two tables under a protocol's rules. `kind` replaces the protocol's own."""
    rules = OverlapRules(
        regions_of(truth, protocol), protocol.box_form, protocol.inclusive_pixels, protocol.sigmas
    )
    return (kind or geometry_named(protocol.geometry))(truth, predictions, rules)


class _Matching:
    """The state that the tasks share. Each task writes only the rows of its own images."""

    def __init__(
        self,
        truth: Truth,
        predictions: Predictions,
        protocol: Protocol,
        scored_classes: Flags | None,
        make_geometry: GeometryFactory | None,
        observe: PairObserver | None,
    ) -> None:
        self.protocol, self.observe, self.lanes = protocol, observe, Lanes.of(protocol)
        self.advance = begin_stage("Matching", len(predictions))
        self.roles = roles = object_roles(truth, protocol)
        self.geometry = geometry_of(truth, predictions, protocol, make_geometry)
        if protocol.drops_empty_objects:
            self.roles = roles = without_empty_objects(roles, self.geometry)
        counted = counted_objects(self.geometry, roles, protocol)
        self.counted_lanes = self.lanes.spread(counted)
        self.bars = np.array(protocol.bars)
        self.size_limits = np.array([ends for _, *ends in protocol.size_ranges], np.float64)

        images = len(truth.images)
        kept = np.flatnonzero(~roles.dropped).astype(np.int32) if roles.dropped.any() else None
        self.objects, self.object_starts = group_rows(truth.image, images, kept)
        self.detections, self.detection_starts = by_image = group_rows(predictions.image, images)
        self.scored, self.excused = detection_roles(
            self.geometry, roles, protocol, scored_classes, by_image
        )
        self.table = MatchTable(
            protocol=protocol,
            images=images,
            classes=len(truth.classes),
            image=predictions.image,
            label=predictions.label,
            score=predictions.scores,
            rank=np.empty(len(predictions), np.int32),
            outcomes=np.empty((self.lanes.words, len(predictions), 2), np.uint64),
            object_image=truth.image,
            object_label=truth.label,
            object_counted=counted,
            object_found=np.zeros((self.lanes.words, len(truth)), np.uint64),
        )

    def start_outcomes(self, rows: slice) -> None:
        """Give each detection the outcome that it keeps if it matches nothing."""
        areas = np.ascontiguousarray(self.geometry.detection_areas(rows), np.float64)
        if self.scored is not None and self.protocol.drops_empty_detections:
            self.scored[rows] &= areas > 0
        for outcomes, by_range in zip(self.table.outcomes, self.lanes.by_range, strict=True):
            start_outcomes(areas, self.size_limits, by_range, outcomes[rows])
            if self.excused is not None:
                outcomes[rows][self.excused[rows], IGNORED] = np.bitwise_or.reduce(by_range)

    def match_images(self, images: range) -> None:
        """Rank and match the detections of a run of images."""
        bounds = slice(images.start, images.stop + 1)
        detection_starts = self.detection_starts[bounds]
        sort_groups(self.detections, detection_starts, self.table.score)
        builder = CellBuilder(
            (self.objects, self.object_starts[bounds], self.table.object_label),
            (self.detections, detection_starts, self.table.label),
            None if self.scored is None else self.scored.view(np.uint8),
            self.table.classes,
            self.protocol.caps[-1],
            self.protocol.cap_scope == "image",
            UNSCORED,
            self.table.rank,
        )
        cells = Cells(*builder.build())
        claimers = [self._claimer(word) for word in range(self.lanes.words)]
        for pairs in self.geometry.pairs(cells, self.bars.min()):
            stop_if_abandoned()
            claimed = np.zeros((self.lanes.words, len(pairs.object)), np.uint64)
            for claimer, lanes in zip(claimers, claimed, strict=True):
                claimer.claim(*pairs, lanes)
            if self.observe:
                self.observe(pairs, claimed)
        self.advance(int(detection_starts[-1] - detection_starts[0]))

    def _claimer(self, word: int) -> Claimer:
        return Claimer(
            bars=self.bars,
            threshold_lanes=self.lanes.by_threshold[word],
            second_choice=self.protocol.second_choice,
            last_object_wins=self.protocol.last_object_wins,
            counted=self.counted_lanes[word],
            reusable=self.roles.reusable.view(np.uint8),
            group=self.roles.group.view(np.uint8),
            scores=self.table.score,
            taken=self.table.object_found[word],
            outcomes=self.table.outcomes[word],
        )
