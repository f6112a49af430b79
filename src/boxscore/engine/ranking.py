"""Puts each class's detections in the order in which a falling score cut-off admits them."""

from typing import NamedTuple

import numpy as np

from boxscore.engine.table import MatchTable
from boxscore.support.arrays import Indices
from boxscore.support.kernels.sorting import group_rows, sort_groups
from boxscore.support.threads import group_tasks, parallel_map


class Ranking(NamedTuple):
    """Class `k` has the table rows `rows[starts[k]:starts[k + 1]]`, best score first."""

    rows: Indices
    starts: Indices

    def of_class(self, label: int) -> Indices:
        """One class's rows."""
        return self.rows[self.starts[label] : self.starts[label + 1]]


def rank(table: MatchTable, cap: int | None = None) -> Ranking:
    """Rank the detections under `cap`, which may be lower than the protocol's last."""
    cap = min(table.protocol.caps[-1], cap or table.protocol.caps[-1])
    tie_order = None
    if table.protocol.tie_order == "image":
        tie_order, _ = group_rows(table.image, table.images)
    label = table.label
    if table.rank.max(initial=0) >= cap:
        label = np.where(table.rank < cap, label, np.int32(table.classes))
    rows, starts = group_rows(label, table.classes + 1, tie_order)
    starts = starts[:-1]  # The extra group holds the detections that were cut.

    def sort_classes(classes: range) -> None:
        sort_groups(rows, starts[classes.start : classes.stop + 1], table.score)

    parallel_map(sort_classes, group_tasks(starts))
    return Ranking(rows[: starts[-1]], starts)
