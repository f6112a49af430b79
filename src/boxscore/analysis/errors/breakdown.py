"""What each kind of error costs: the mAP that correcting it, and nothing else, would gain."""

from collections.abc import Mapping
from dataclasses import dataclass, replace

import numpy as np

from boxscore.analysis.common.answer import Answer
from boxscore.analysis.common.arguments import analysis
from boxscore.analysis.errors.kinds import Errors, Kind, sort_errors
from boxscore.engine import Lanes, MatchTable, accumulate, rank
from boxscore.engine.table import HIT, IGNORED
from boxscore.protocols.protocol import EVERY_SIZE
from boxscore.results import Result
from boxscore.results.records import Record
from boxscore.results.summary import mean_ap
from boxscore.support.frozen import FrozenDict

DESCRIPTIONS = {
    Kind.CLASSIFICATION: "the right place, but the wrong class",
    Kind.LOCALISATION: "the right class, but too little overlap",
    Kind.BOTH: "the wrong class and too little overlap",
    Kind.DUPLICATE: "another detection of an object already found",
    Kind.BACKGROUND: "a detection where there is no object",
    Kind.MISSED: "an object that no detection came close to finding",
}
# Each correction is scored as a size range of one table. The first six are the kinds.
NO_FALSE_ALARMS, NO_MISSES, UNCHANGED = range(len(DESCRIPTIONS), len(DESCRIPTIONS) + 3)
CORRECTIONS = UNCHANGED + 1


@dataclass(frozen=True)
class ErrorCost(Record):
    """How many errors of one kind there are, and the mAP that correcting them would gain."""

    count: int
    cost: float
    description: str


@dataclass(frozen=True)
class ErrorBreakdown(Answer):
    """What `error_breakdown` returns. Costs interact, so they do not add up to 1 - mAP.

    Attributes:
        mAP: At `iou` alone.
        types: By name: classification, localisation, both, duplicate, background and missed.
        false_alarms, misses: The cost of all the errors on each side.
        classes: Per class, the count of each type. A false alarm counts under its predicted class.
    """

    mAP: float
    types: Mapping[str, ErrorCost]
    false_alarms: ErrorCost
    misses: ErrorCost
    classes: Mapping[str, Mapping[str, int]]
    iou: float
    background_iou: float

    def costliest(self) -> list[tuple[str, ErrorCost]]:
        """The types, the costliest first."""
        return sorted(self.types.items(), key=lambda item: (-item[1].cost, -item[1].count))


@analysis
def error_breakdown(
    result: Result, *, iou: float | None = None, background_iou: float | None = None
) -> ErrorBreakdown:
    """TIDE's six types of error, and the mAP that each costs.

    Args:
        iou: Which of the scored IoU thresholds makes a hit. Default: 0.5, else the first.
        background_iou: A detection that overlaps no object this much is on the background.
            Default: 0.1.
    """
    table, threshold = result.matches, result.threshold_index(iou)
    errors = sort_errors(result, threshold, background_iou)
    corrected = _corrected_table(table, threshold, errors)
    totals = accumulate(corrected, rank(corrected))
    maps = np.array([mean_ap(result.rules.integral, total.samples) for total in totals])
    # With every object gone, nothing is left to miss.
    maps[np.isnan(maps) & np.isfinite(maps[UNCHANGED])] = 1
    costs = np.maximum(maps - maps[UNCHANGED], 0).tolist()

    cells = table.label.astype(np.intp) * len(Kind) + errors.kind
    counts = np.bincount(cells, minlength=table.classes * len(Kind)).reshape(-1, len(Kind))
    counts[:, Kind.MISSED] = np.bincount(table.object_label[errors.missed], minlength=table.classes)
    counts = counts[:, : Kind.NO_ERROR]
    names, overall = [kind.name.lower() for kind in DESCRIPTIONS], counts.sum(axis=0).tolist()
    return ErrorBreakdown(
        mAP=float(maps[UNCHANGED]),
        types=FrozenDict(
            (names[kind], ErrorCost(overall[kind], costs[kind], description))
            for kind, description in DESCRIPTIONS.items()
        ),
        false_alarms=ErrorCost(
            sum(overall[: Kind.MISSED]), costs[NO_FALSE_ALARMS], "every false alarm"
        ),
        misses=ErrorCost(
            int(table.misses(threshold).sum()), costs[NO_MISSES], "every object not found"
        ),
        classes=FrozenDict(
            (name, FrozenDict(zip(names, own, strict=True)))
            for name, own in zip(result.class_names, counts.tolist(), strict=True)
            if any(own)
        ),
        iou=result.rules.thresholds[threshold],
        background_iou=errors.background_iou,
    )


def _corrected_table(table: MatchTable, threshold: int, errors: Errors) -> MatchTable:
    """A table with one lane per correction, so that one ranking and one sweep score them all.

    A correction drops its kind of false alarm, and adds a hit in place of each near miss.
    """
    rules = replace(
        table.protocol,
        thresholds=(table.protocol.thresholds[threshold],),
        size_ranges=(EVERY_SIZE,) * CORRECTIONS,
        caps=table.protocol.caps[-1:],
    )
    lane = Lanes.of(rules).by_range[0]
    every_lane = np.bitwise_or.reduce(lane)
    ignored_in = lane[: len(Kind)] | lane[NO_FALSE_ALARMS]
    ignored_in[Kind.NO_ERROR] = every_lane

    outcomes = np.empty((1, len(table.score), 2), np.uint64)
    outcomes[0, :, HIT] = table.hits(threshold) * every_lane
    outcomes[0, :, IGNORED] = ignored_in[errors.kind] ^ outcomes[0, :, HIT]
    counted = np.tile(table.object_counted[0], (CORRECTIONS, 1))
    counted[Kind.MISSED] &= ~errors.missed
    counted[NO_MISSES] &= ~table.misses(threshold)
    table = replace(
        table,
        protocol=rules,
        outcomes=outcomes,
        object_counted=counted,
        object_found=table.object_found[:1],
    )

    rows = errors.near_misses
    added = table.take(rows, np.empty(0, np.intp))
    added.label[:] = table.object_label[errors.aimed_at.object[rows]]
    added.outcomes[0, :, HIT] = lane[errors.kind[rows]]
    added.outcomes[0, :, IGNORED] = every_lane ^ lane[errors.kind[rows]]
    return MatchTable.concatenate([table, added])
