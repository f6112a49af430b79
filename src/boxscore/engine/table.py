"""The match table: everything that accumulating needs, and no geometry.

Images are matched independently, so the tables of different images can be joined. Streaming,
slices and the bootstrap all join, filter or weight a table, and then accumulate it.
"""

import math
from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any, NamedTuple

import numpy as np

from boxscore.engine.kernels.tallying import tally_objects, tally_outcomes
from boxscore.engine.lanes import Lanes
from boxscore.protocols import NO_CAP, Protocol
from boxscore.support.arrays import Array, Counts, Flags, Floats, Indices, Words

# The rank of a detection that the protocol leaves out. No cap admits it.
UNSCORED = NO_CAP
HIT, IGNORED = 0, 1

# Each column, with the axis that runs over its rows.
DETECTION_COLUMNS = {"image": 0, "label": 0, "score": 0, "rank": 0, "outcomes": 1}
OBJECT_COLUMNS = {"object_image": 0, "object_label": 0, "object_counted": 1, "object_found": 1}


class Tally(NamedTuple):
    """Per class: objects that count, detections scored or capped, and how those fared."""

    objects: Counts
    detections: Counts
    hits: Counts
    false_alarms: Counts


@dataclass(frozen=True, eq=False)
class MatchTable:
    """One row per detection and one per object, in the order of the tables that were matched.

    Attributes:
        images, classes: How many there are. Image positions rise with image id.
        rank: A detection's place by score among those that share its cap, from 0, or UNSCORED.
            Outcomes mean nothing at or past the protocol's last cap.
        outcomes: [word, detection, 2] lanes in which a detection is a HIT, and in which it is
            IGNORED. In the other lanes it is a false alarm.
        object_counted: [size range, object] whether an object has to be found.
        object_found: [word, object] lanes in which a detection claimed an object.
    """

    protocol: Protocol
    images: int
    classes: int
    image: Indices
    label: Indices
    score: Floats
    rank: Indices
    outcomes: Words
    object_image: Indices
    object_label: Indices
    object_counted: Flags
    object_found: Words

    @property
    def lanes(self) -> Lanes:
        """What each bit of an outcome stands for."""
        return Lanes.of(self.protocol)

    def hits(self, threshold: int, size_range: int = 0) -> Flags:
        """Per detection, whether it is a hit. `threshold` is a position among the thresholds."""
        return self.lanes.read(self.outcomes[..., HIT], size_range, threshold)

    def false_alarms(self, threshold: int, size_range: int = 0) -> Flags:
        """Per detection, whether it is a false alarm."""
        either = self.outcomes[..., HIT] | self.outcomes[..., IGNORED]
        excused = self.lanes.read(either, size_range, threshold)
        return ~excused & (self.rank < self.protocol.caps[-1])

    def misses(self, threshold: int, size_range: int = 0) -> Flags:
        """Per object, whether it had to be found and was not."""
        found = self.lanes.read(self.object_found, size_range, threshold)
        missed: Flags = self.object_counted[size_range] & ~found
        return missed

    def objects(self, size_range: int = 0) -> Counts:
        """Per class, the objects that have to be found."""
        counts = np.zeros(self.classes, np.int64)
        counted = np.ascontiguousarray(self.object_counted[size_range]).view(np.uint8)
        tally_objects(self.object_label, counted, counts)
        return counts

    def tally(self, threshold: int, score_cutoff: float = -math.inf) -> Tally:
        """Per class, the outcomes of the detections scored at `score_cutoff` or above."""
        word, bit = self.lanes.locate(0, threshold)
        counts = np.zeros((3, self.classes), np.int64)
        columns = self.label, self.score, self.rank, self.outcomes[word]
        tally_outcomes(*columns, bit, self.protocol.caps[-1], UNSCORED, score_cutoff, counts)
        return Tally(self.objects(), *counts)

    def take(self, detections: Array, objects: Array) -> MatchTable:
        """Some rows of each kind, by position. Take whole images or classes, or ranks mislead."""
        taken: dict[str, Any] = {
            name: np.take(getattr(self, name), rows, axis)
            for columns, rows in ((DETECTION_COLUMNS, detections), (OBJECT_COLUMNS, objects))
            for name, axis in columns.items()
        }
        return replace(self, **taken)

    @staticmethod
    def concatenate(tables: Sequence[MatchTable]) -> MatchTable:
        """Join tables of different images that number images and classes the same way."""
        joined: dict[str, Any] = {
            name: np.concatenate([getattr(table, name) for table in tables], axis)
            for name, axis in (DETECTION_COLUMNS | OBJECT_COLUMNS).items()
        }
        images, classes = max(t.images for t in tables), max(t.classes for t in tables)
        return replace(tables[0], images=images, classes=classes, **joined)
