"""What several findings share: the headline under other conditions, and wording."""

from __future__ import annotations

from boxscore.alignment import Dataset
from boxscore.engine import MatchTable, Ranking, accumulate, match, rank
from boxscore.protocols import Protocol
from boxscore.results.summary import mean_ap

# Up to this many detections, a figure in a finding is exact. Past it, it comes from a sample.
EXACT_ROWS = 300_000


def matched(dataset: Dataset, protocol: Protocol) -> MatchTable:
    """A dataset's match table."""
    scored = dataset.scored_classes
    return match(dataset.truth, dataset.predictions, protocol, scored_classes=scored)


def headline(table: MatchTable, ranking: Ranking | None = None) -> float:
    """The mAP of a match table."""
    (totals,) = accumulate(table, ranking or rank(table), size_ranges=[0])
    return mean_ap(table.protocol.integral, totals.samples)


def counted(count: object, noun: str) -> str:
    """A count and its noun, as in "1 class" or "1,200 classes"."""
    return f"{count:,} {noun}" + ("" if count == 1 else "es" if noun.endswith(("s", "x")) else "s")
