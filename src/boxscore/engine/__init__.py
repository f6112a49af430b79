"""One matcher that knows no geometry, one accumulator, and the match table between them."""

from boxscore.engine.accumulation import RangeTotals, accumulate, average_precision
from boxscore.engine.lanes import Lanes
from boxscore.engine.matching import geometry_of, match
from boxscore.engine.ranking import Ranking, rank
from boxscore.engine.table import UNSCORED, MatchTable, Tally

__all__ = [
    "UNSCORED",
    "Lanes",
    "MatchTable",
    "RangeTotals",
    "Ranking",
    "Tally",
    "accumulate",
    "average_precision",
    "geometry_of",
    "match",
    "rank",
]
