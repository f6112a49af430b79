"""Charts of what goes wrong."""

import math

import numpy as np

from boxscore.analysis.common.arguments import whole_number
from boxscore.analysis.errors import ConfusionMatrix, ErrorBreakdown
from boxscore.presentation.charts.chart import (
    BLUE,
    INK,
    Chart,
    alt,
    data,
    keys,
    label,
    name_axis,
    rows_size,
)
from boxscore.presentation.charts.lines import model_styles
from boxscore.presentation.common.wording import figure
from boxscore.support.arrays import Counts

MOST_CLASSES = 30
OTHERS, BACKGROUND = "(other classes)", "(background)"
MATRIX_SIDE, SMALLEST_CELL = 240, 26


def errors(breakdown: ErrorBreakdown, *others: ErrorBreakdown) -> Chart:
    """The mAP that each type of error costs, from what `boxscore.error_breakdown` returns."""
    both = breakdown, *others
    letters, colours, _ = zip(*model_styles(len(both)), strict=True)
    kinds = [kind for kind, _ in both[-1].costliest()]
    values = [
        {
            "kind": key,
            "model": letter,
            "cost": own.cost,
            "text": figure(own.cost),
            "says": f"{own.description}: {own.count:,}",
        }
        for each, letter in zip(both, letters, strict=True)
        for key, own in zip(keys(kinds), map(each.types.__getitem__, kinds), strict=True)
    ]
    # The longest bar leaves room for its figure.
    reach = 1.2 * np.fmax.reduce(
        [0.001, *(own.cost for each in both for own in each.types.values())]
    )
    base = data(values).encode(
        x=alt.X(
            "cost:Q",
            title="mAP gained by correcting it",
            scale=alt.Scale(domain=[0, float(reach)]),
            axis=alt.Axis(tickCount=4),
        ),
        y=alt.Y("kind:N", axis=name_axis(), scale=alt.Scale(paddingInner=0.35)),
        yOffset="model:N",
        description="says:N",
    )
    scale = alt.Scale(domain=list(letters), range=list(colours))
    colour = alt.Color("model:N", scale=scale, legend=alt.Legend() if others else None)
    bars = base.mark_bar(cornerRadiusEnd=2).encode(color=colour)
    figures = base.mark_text(align="left", dx=4, color=INK, aria=False).encode(text="text:N")
    caption = f"At IoU {breakdown.iou:g}, correcting one type at a time. The gains do not add up."
    return Chart(
        "What each error costs", caption, alt.layer(bars, figures, **rows_size(len(kinds)))
    )


def confusion(matrix: ConfusionMatrix, *, most: int = MOST_CLASSES) -> Chart:
    """What `boxscore.confusion_matrix` returns. Of more than `most` classes, the most confused."""
    names, counts = _condensed(matrix, whole_number("most", most, 1))
    named, shares = keys(names), counts / np.maximum(counts.sum(axis=1, keepdims=True), 1)
    values = [
        {
            "true": named[row],
            "predicted": named[column],
            "share": shares[row, column],
            "text": _short(int(count)),
            "says": f"{label(names[row])} predicted as {label(names[column])}: {count:,}",
        }
        for (row, column), count in np.ndenumerate(counts)
    ]
    base = data(values).encode(
        x=alt.X(
            "predicted:N",
            axis=name_axis(title="predicted", labelAngle=-45, labelLimit=90, labelOverlap=False),
        ),
        y=alt.Y("true:N", axis=name_axis(title="true", labelLimit=90)),
        description="says:N",
    )
    shades = alt.Scale(domain=[0, 1], range=["#f4f7fa", BLUE], interpolate="rgb")
    cells = base.mark_rect(stroke="white", strokeWidth=1.5).encode(
        fill=alt.Fill("share:Q", scale=shades, legend=None)
    )
    ink = alt.condition("datum.share > 0.7", alt.value("white"), alt.value(INK))
    figures = base.mark_text(fontSize=11, aria=False).encode(text="text:N", color=ink)
    scores = (
        "any score" if math.isinf(matrix.score_cutoff) else f"scores from {matrix.score_cutoff:.3g}"
    )
    caption = f"At IoU {matrix.iou:g} and {scores}. Shading is the share of the row."
    if OTHERS in names:
        caption += f" The {most} most confused classes, and the rest as one."
    side = max(MATRIX_SIDE, SMALLEST_CELL * len(names))
    return Chart("Confusion", caption, alt.layer(cells, figures, width=side, height=side))


def _condensed(matrix: ConfusionMatrix, most: int) -> tuple[list[str], Counts]:
    """The classes that occur, with the least confused merged into one, and then the background."""
    background = len(matrix.classes)
    true, predicted, times = matrix.cells.T
    mixed = (true != predicted) & (np.maximum(true, predicted) < background)
    uses, confusions = (
        np.bincount(np.append(true, predicted), np.tile(weights, 2), background + 1)[:background]
        for weights in (times, times * mixed)
    )
    occurring = int(np.count_nonzero(uses))
    shown = np.sort(np.lexsort((-uses, -confusions))[: min(most, occurring)])
    names = [matrix.classes[k] for k in shown] + [OTHERS] * (occurring > most) + [BACKGROUND]
    place = np.full(background + 1, len(shown))
    place[shown], place[background] = np.arange(len(shown)), len(names) - 1
    counts = np.zeros((len(names), len(names)), np.int64)
    np.add.at(counts, (place[true], place[predicted]), times)
    return names, counts


def _short(count: int) -> str:
    """At most four characters, to fit a cell."""
    for unit, mark in (10**6, "M"), (10**3, "k"):
        if count >= unit:
            return f"{count / unit:.{int(count < 10 * unit)}f}{mark}"
    return str(count or "")
