"""The two charts that follow the class table's selection.

Each is drawn once. Choosing a class swaps in the paths of its lines, which keeps the page small and
quick to make with thousands of classes, and free of a charting library.
"""

from typing import NamedTuple

import numpy as np

from boxscore.presentation.charts.chart import Chart
from boxscore.presentation.charts.lines import Axes, Line, draw
from boxscore.presentation.charts.tracing import MOST_POINTS, RECALL_AXES, Tracer
from boxscore.presentation.common.study import Study

# The classes share these points, so the more there are, the coarser their curves.
POINTS_IN_ALL, FEWEST_POINTS = 50_000, 24
# Past this, the page is too large to send and too slow to sort, so the rarest classes are left out.
MOST_LISTED = 3000


class ClassPanel(NamedTuple):
    """The charts, and for each class that the table lists, the paths of each chart's lines."""

    charts: list[Chart]
    paths: dict[str, list[list[str]]]
    unlisted: int


def class_panel(study: Study) -> ClassPanel:
    """It lists the classes with objects, and for one model also those with only detections."""
    result = study.results[0]
    objects, detections = result.tally.objects, result.tally.detections
    labels = np.flatnonzero(objects + detections if len(study.results) == 1 else objects)
    commonest = labels[np.lexsort((-detections[labels], -objects[labels]))[:MOST_LISTED]]
    listed = [result.class_names[label] for label in np.sort(commonest).tolist()]
    if not listed:
        return ClassPanel([], {}, 0)
    points = min(max(POINTS_IN_ALL // len(listed), FEWEST_POINTS), MOST_POINTS)
    tracer = Tracer(study.results, points=points)
    kinds = {
        "Precision and recall": (RECALL_AXES, tracer.precision_recall),
        "F1 against score": (tracer.score_axes, tracer.f1),
    }
    return ClassPanel(
        [_blank(title, axes, trace(listed[0])) for title, (axes, trace) in kinds.items()],
        {
            name: [list(map(axes.path, trace(name))) for axes, trace in kinds.values()]
            for name in listed
        },
        len(labels) - len(listed),
    )


def _blank(title: str, axes: Axes, lines: list[Line]) -> Chart:
    """Every line needs a path to replace, even one that this class lacks."""
    stubs = [line._replace(x=np.full(2, axes.low), y=np.zeros(2)) for line in lines]
    return Chart(title, "", draw(axes, stubs))
