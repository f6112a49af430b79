"""Each pair of a size range and an IoU threshold is a lane: one bit of a 64-bit word.

The matcher decides all the lanes of a word at once. COCO's 4 by 10 take one word.
"""

from functools import cached_property, lru_cache
from itertools import product

import numpy as np

from boxscore.protocols import Protocol
from boxscore.support.arrays import Flags, Words

WORD_BITS = 64


class Lanes:
    """Lane `size_range * thresholds + threshold` is bit `lane % 64` of word `lane // 64`."""

    def __init__(self, size_ranges: int, thresholds: int) -> None:
        self.size_ranges, self.thresholds = size_ranges, thresholds
        self.words = -(-size_ranges * thresholds // WORD_BITS)

    @staticmethod
    def of(protocol: Protocol) -> Lanes:
        """The lanes of a protocol."""
        return _shared_lanes(len(protocol.size_ranges), len(protocol.thresholds))

    def locate(self, size_range: int, threshold: int) -> tuple[int, int]:
        """A lane's word and bit."""
        return divmod(size_range * self.thresholds + threshold, WORD_BITS)

    @cached_property
    def by_range(self) -> Words:
        """[word, size range]: the lanes of each size range."""
        return self._masks(axis=0, groups=self.size_ranges)

    @cached_property
    def by_threshold(self) -> Words:
        """[word, threshold]: the lanes of each threshold."""
        return self._masks(axis=1, groups=self.thresholds)

    def spread(self, flags: Flags) -> Words:
        """[size range, N] flags as [word, N], each flag repeated for every threshold."""
        words = np.zeros((self.words, flags.shape[1]), np.uint64)
        for word, by_range in zip(words, self.by_range, strict=True):
            for in_range, lanes in zip(flags, by_range, strict=True):
                if lanes:
                    word |= in_range * lanes
        return words

    def read(self, words: Words, size_range: int, threshold: int) -> Flags:
        """One lane of [word, N] words."""
        word, bit = self.locate(size_range, threshold)
        flags: Flags = (words[word] & np.uint64(1 << bit)) != 0
        return flags

    def _masks(self, axis: int, groups: int) -> Words:
        masks = [[0] * groups for _ in range(self.words)]
        for lane in product(range(self.size_ranges), range(self.thresholds)):
            word, bit = self.locate(*lane)
            masks[word][lane[axis]] |= 1 << bit
        return np.array(masks, np.uint64)


_shared_lanes = lru_cache(maxsize=16)(Lanes)
