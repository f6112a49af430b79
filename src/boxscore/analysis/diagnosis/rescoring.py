"""What the headline would be under other conditions, for as little matching as possible."""

from dataclasses import replace

from boxscore.alignment import Dataset
from boxscore.analysis.diagnosis.kernels.screening import count_hits
from boxscore.analysis.diagnosis.sampling import rows_on
from boxscore.engine import MatchTable, Ranking, accumulate, match, rank
from boxscore.protocols import Protocol
from boxscore.results.summary import mean_ap
from boxscore.support.arrays import Array, Indices
from boxscore.support.kernels.codes import occurring


def headline(table: MatchTable, ranking: Ranking | None = None) -> float:
    """The mAP of a match table."""
    (totals,) = accumulate(table, ranking or rank(table), size_ranges=[0])
    return mean_ap(table.protocol.integral, totals.samples)


def thresholds_hit(table: MatchTable) -> Indices:
    """Per detection, at how many thresholds it is a hit."""
    counts: Indices = count_hits(table.outcomes, table.lanes.by_range[:, 0].copy())
    return counts


def matched(dataset: Dataset, rows: Array, protocol: Protocol) -> MatchTable:
    """Some detections, matched to the objects of their images."""
    predictions = dataset.predictions.take(rows)
    truth = rows_on(dataset.truth, occurring(predictions.image, len(predictions.images)))
    return match(truth, predictions, protocol, scored_classes=dataset.scored_classes)


def spliced(table: MatchTable, rows: Array, part: MatchTable) -> MatchTable:
    """A table under the protocol of `part`, whose detections take the place of `rows`."""
    table = replace(
        table, protocol=part.protocol, rank=table.rank.copy(), outcomes=table.outcomes.copy()
    )
    table.rank[rows], table.outcomes[:, rows] = part.rank, part.outcomes
    return table
