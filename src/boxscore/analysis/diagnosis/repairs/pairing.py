"""Pairs two sets one to one for the greatest total worth, by Bertsekas's auction."""

from collections import defaultdict
from collections.abc import Mapping
from heapq import nlargest

# Each pair is within this of the best that it could be. A smaller bid makes the auction longer.
LEAST_BID = 0.01


def best_pairing(worth: Mapping[tuple[int, int], float]) -> dict[int, int]:
    """The bidder that gets each lot, given what lots are worth to bidders. Some may get none."""
    wants: dict[int, list[tuple[int, float]]] = defaultdict(list)
    for (bidder, lot), value in worth.items():
        wants[bidder].append((lot, value))
    prices: dict[int, float] = defaultdict(float)
    holders: dict[int, int] = {}
    waiting = list(wants)
    while waiting:
        bidder = waiting.pop()
        gains = [(value - prices[lot], lot) for lot, value in wants[bidder]]
        (best, lot), (second, _) = nlargest(2, [*gains, (0.0, -1)])
        if best > 0:
            prices[lot] += best - second + LEAST_BID
            if lot in holders:
                waiting.append(holders[lot])
            holders[lot] = bidder
    return holders
