"""Charts with one row per class: a figure and its interval."""

import math
from collections.abc import Sequence
from typing import Any, NamedTuple

from boxscore.analysis.common.arguments import whole_number
from boxscore.analysis.uncertainty import Comparison, Intervals
from boxscore.presentation.charts.chart import (
    BLUE,
    MUTED,
    ORANGE,
    Chart,
    alt,
    data,
    keys,
    label,
    name_axis,
    rows_size,
)
from boxscore.presentation.common.wording import figure

MOST_CLASSES = 100


class _Row(NamedTuple):
    name: str
    value: float
    interval: tuple[float, float]
    colour: str
    filled: bool


def ap_by_class(intervals: Intervals, *, most: int = MOST_CLASSES) -> Chart:
    """What `boxscore.interval` returns. Of more than `most` classes, the best and the worst."""
    rows = [
        _Row(name, own.value, own.interval, BLUE, math.isfinite(own.interval[0]))
        for name, own in intervals.classes.items()
    ]
    definition, selection = _dots(rows, most, "AP", (0, 1), intervals.mAP.value)
    caption = f"With {100 * intervals.confidence:g}% intervals. The dashed line is mAP.{selection}"
    if not all(row.filled for row in rows):
        caption += " A hollow dot has too few images for an interval."
    return Chart("AP by class", caption, definition)


def difference_by_class(comparison: Comparison, *, most: int = MOST_CLASSES) -> Chart:
    """What `boxscore.compare` returns. Of more than `most` classes, the largest each way."""
    rows = [
        _Row(
            name,
            own.difference,
            own.interval,
            ORANGE if own.difference > 0 else BLUE,
            own.significant,
        )
        for name, own in comparison.classes.items()
    ]
    definition, selection = _dots(rows, most, "AP of B minus AP of A", None, 0)
    caption = (
        f"The {100 * comparison.confidence:g}% intervals hold for all classes at once. "
        f"A filled dot is significant.{selection}"
    )
    return Chart("Change in AP by class", caption, definition)


def _span(ends: tuple[float, float]) -> str:
    return " to ".join(map(figure, ends))


def _dots(
    rows: Sequence[_Row], most: int, title: str, domain: tuple[float, float] | None, mark: float
) -> tuple[Any, str]:
    """The chart, and a sentence about the classes that it leaves out, if any."""
    rows, half = sorted(rows, key=lambda row: -row.value), whole_number("most", most, 2) // 2
    selection = ""
    if len(rows) > most:
        selection = f" The top {half} and bottom {half} of {len(rows):,} classes."
        rows = rows[:half] + rows[-half:]
    values = [
        {
            "name": key,
            "value": row.value,
            "low": row.interval[0],
            "high": row.interval[1],
            "colour": row.colour,
            "fill": row.colour if row.filled else "white",
            "says": f"{label(row.name)}: {figure(row.value)} ({_span(row.interval)})",
        }
        for key, row in zip(keys([row.name for row in rows]), rows, strict=True)
    ]
    scale = alt.Scale(domain=list(domain)) if domain else alt.Scale()
    across = {"title": title, "scale": scale, "axis": alt.Axis(tickCount=4)}
    base = data(values).encode(
        y=alt.Y("name:N", axis=name_axis()),
        stroke=alt.Stroke("colour:N", scale=None),
        description="says:N",
    )
    layers = (
        data([{"value": mark}])
        .mark_rule(color=MUTED, strokeDash=[4, 3], aria=False)
        .encode(x=alt.X("value:Q", **across)),
        base.mark_rule(strokeWidth=3, opacity=0.4, strokeCap="round").encode(
            x=alt.X("low:Q", **across), x2="high:Q"
        ),
        base.mark_point(size=55, opacity=1, strokeWidth=1.6).encode(
            x=alt.X("value:Q", **across), fill=alt.Fill("fill:N", scale=None)
        ),
    )
    return alt.layer(*layers, **rows_size(len(rows))), selection
