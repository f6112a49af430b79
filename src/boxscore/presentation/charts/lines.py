"""Draws lines on a pair of fixed axes, as every curve chart does."""

from collections.abc import Sequence
from itertools import cycle
from string import ascii_uppercase
from typing import Any, NamedTuple

import numpy as np

from boxscore.presentation.charts.chart import HEIGHT, PALETTE, SHOW_NAME, WIDTH, alt, data, keys
from boxscore.support.arrays import Floats

SOLID, DASHED, DOTTED = DASHES = (1.0, 0.0), (6.0, 4.0), (1.0, 3.5)
DOT_WIDTH = 10


class Line(NamedTuple):
    """Points to join. A line without a name stays out of the legend."""

    name: str
    x: Floats
    y: Floats
    colour: str
    dash: tuple[float, float] = SOLID
    width: float = 2.2
    marked: bool = False  # Whether each point gets a dot.

    @staticmethod
    def dot(x: float, y: float, colour: str) -> Line:
        """A line of no length, whose round ends make a dot."""
        return Line("", np.full(2, x), np.full(2, y), colour, width=DOT_WIDTH)

    def points(self) -> Floats:
        """[N, 2] the points that are defined."""
        points = np.column_stack([self.x, self.y])
        defined: Floats = points[np.isfinite(points).all(axis=1)]
        return defined


class Axes(NamedTuple):
    """Titles, and the range of x. y runs from 0 to 1."""

    x_title: str
    y_title: str
    low: float = 0.0
    high: float = 1.0

    def encoding(self) -> dict[str, Any]:
        """For rows with the fields "x" and "y"."""
        across = alt.Scale(domain=[self.low, self.high], nice=False, zero=False)
        return {
            "x": alt.X("x:Q", title=self.x_title, scale=across, axis=alt.Axis(tickCount=6)),
            "y": alt.Y(
                "y:Q",
                title=self.y_title,
                scale=alt.Scale(domain=[0, 1]),
                axis=alt.Axis(tickCount=6),
            ),
        }

    def path(self, line: Line) -> str:
        """The SVG path that `draw` gives a line, to the pixel, for a page to swap in."""
        x, y = line.points().T
        pixels = np.column_stack(
            [(x - self.low) / (self.high - self.low) * WIDTH, (1 - y) * HEIGHT]
        )
        corners = [f"{x:.0f} {y:.0f}" for x, y in pixels.tolist()]
        return "M" + "L".join(corners) if corners else ""


def model_styles(count: int) -> list[tuple[str, str, tuple[float, float]]]:
    """Each model's letter, colour and dash. One alone needs no letter."""
    letters = ascii_uppercase[:count] if count > 1 else [""]
    return list(zip(letters, cycle(PALETTE), cycle(DASHES)))


def draw(axes: Axes, lines: Sequence[Line], *behind: Any) -> Any:
    """One layer per line, named "line0" and so on, in front of any other layers."""
    names = keys([line.name for line in lines])
    listed = [key for key, line in zip(names, lines, strict=True) if line.name]
    legend = (
        alt.Legend(
            values=listed,
            labelExpr=SHOW_NAME,
            symbolType="stroke",
            symbolSize=300,
            symbolStrokeWidth=2,
        )
        if listed
        else None
    )
    colours = alt.Scale(domain=names, range=[line.colour for line in lines])
    dashes = alt.Scale(domain=names, range=[list(line.dash) for line in lines])
    encoding = axes.encoding() | {
        "order": alt.Order("step:Q"),
        "color": alt.Color("line:N", scale=colours, legend=legend),
        "strokeDash": alt.StrokeDash("line:N", scale=dashes, legend=legend),
    }
    layers = [
        data(
            [
                {"line": key, "step": i, "x": x, "y": y}
                for i, (x, y) in enumerate(line.points().tolist())
            ]
        )
        .mark_line(strokeWidth=line.width, strokeCap="round", strokeJoin="round", aria=False)
        .properties(name=f"line{place}")
        for place, (key, line) in enumerate(zip(names, lines, strict=True))
    ]
    dots = [
        {"x": x, "y": y, "colour": line.colour, "says": f"{axes.x_title} {x:.2f}: {y:.3f}"}
        for line in lines
        if line.marked
        for x, y in line.points().tolist()
    ]
    # This layer also keeps the axes there when there is no line to draw.
    marks = data(dots).mark_circle(size=36, opacity=1)
    marks = marks.encode(
        **axes.encoding(), fill=alt.Fill("colour:N", scale=None), description="says:N"
    )
    return alt.layer(
        *behind, *(layer.encode(**encoding) for layer in layers), marks, width=WIDTH, height=HEIGHT
    )
