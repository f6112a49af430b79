"""How much higher AP runs on few objects than it would on many.

Each hit counts itself in its own precision, and interpolation keeps the luckiest precision further
on. Resampling shows only about a third of that, so it is measured against an AP that does neither.
"""

from dataclasses import replace

import numpy as np

from boxscore.analysis.common.image_table import Groups
from boxscore.analysis.uncertainty.kernels.holding_out import add_held_out_precisions
from boxscore.engine import accumulate
from boxscore.protocols.integrals import ALL_POINT
from boxscore.results import Result
from boxscore.results.summary import class_aps
from boxscore.support.arrays import Floats


def optimism(result: Result, groups: Groups) -> Floats:
    """For each class with objects. It errs on the high side."""
    table, (rows, starts) = result.matches, result.ranking
    by_area = replace(table, protocol=replace(result.rules, integral=ALL_POINT))
    [totals] = accumulate(by_area, result.ranking, size_ranges=[0])
    ranked = table.take(rows, np.empty(0, np.intp))
    group, precisions = groups.of_image[ranked.image], np.zeros(table.classes)
    for threshold in range(table.lanes.thresholds):
        hit, alarm = ranked.hits(threshold), ranked.false_alarms(threshold)
        outcomes = hit.view(np.uint8), alarm.view(np.uint8)
        add_held_out_precisions(starts, *outcomes, group, groups.total, precisions)
    held_out = precisions[totals.classes] / (totals.objects * table.lanes.thresholds)
    return np.maximum(class_aps(ALL_POINT, totals.samples) - held_out, 0)
