"""A chart, the files that it can become, and the look that all charts share."""

import html
import json
import textwrap
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from boxscore.presentation.common.wording import printable
from boxscore.support.errors import choose, import_extra
from boxscore.support.files import atomic_path
from boxscore.support.options import PathLike
from boxscore.support.plain import jsonable

alt = import_extra("altair", "report", "Drawing a chart")
vl_convert = import_extra("vl_convert", "report", "Drawing a chart")

# Small enough for its text to stay legible when a phone shows the whole chart.
WIDTH, HEIGHT = 320, 220
CAPTION_COLUMNS = 62
PNG_SCALE = 3
LONGEST_NAME = 200
# Okabe and Ito's colours, which stay distinct under every common colour blindness.
PALETTE = "#0072b2", "#e69f00", "#009e73", "#d55e00", "#cc79a7", "#56b4e9"
BLUE, ORANGE, GREEN, VERMILION = PALETTE[:4]
INK, MUTED, FAINT, GRID = "#1b2430", "#566270", "#9aa5b1", "#e8ebef"
# Vega sizes text by this font, which vl-convert carries. The other two have the same widths.
FONT = "Liberation Sans, Arial, Helvetica, sans-serif"
LABELS = {"labelColor": MUTED, "labelFontSize": 11.5, "labelLimit": 120}
THEME = {
    "font": FONT,
    "view": {"stroke": None},
    "axis": {
        **LABELS,
        "labelFlush": False,
        "domainColor": FAINT,
        "tickColor": FAINT,
        "gridColor": GRID,
        "titleColor": MUTED,
        "titleFontSize": 12,
        "titleFontWeight": "normal",
        "titlePadding": 6,
    },
    "legend": {**LABELS, "orient": "top", "title": None, "columns": 3, "offset": 8},
    "title": {
        "anchor": "start",
        "color": INK,
        "subtitleColor": MUTED,
        "fontSize": 15,
        "offset": 12,
    },
}
SHOW_NAME = "slice(datum.value, indexof(datum.value, ' ') + 1)"


@dataclass(frozen=True, eq=False, repr=False)
class Chart:
    """A chart. A notebook displays it, and `save` writes it.

    Attributes:
        definition: The Altair chart, without its title and theme.
    """

    title: str
    caption: str
    definition: Any

    def svg(self, *, titled: bool = True) -> str:
        """The chart as an SVG document."""
        drawn: str = vl_convert.vegalite_to_svg(self._specification(titled), allowed_base_urls=[])
        return drawn

    def save(self, path: PathLike) -> None:
        """Write a .png, .svg, .pdf or .html file. None of them needs a network."""
        content = self.to_bytes(Path(path).suffix.lower())
        with atomic_path(path) as draft:
            draft.write_bytes(content)

    def to_bytes(self, suffix: str) -> bytes:
        """The content of a file with one of those suffixes."""
        writers = {
            ".png": lambda svg: vl_convert.svg_to_png(svg, scale=PNG_SCALE),
            ".svg": str.encode,
            ".pdf": vl_convert.svg_to_pdf,
            ".html": self._page,
        }
        content: bytes = choose("type of chart file", suffix, writers)(self.svg())
        return content

    def __repr__(self) -> str:
        return f"<Chart: {self.title}>"

    def _repr_svg_(self) -> str:
        return self.svg()

    def _page(self, svg: str) -> bytes:
        head = f'<!doctype html><meta charset="utf-8"><title>{html.escape(self.title)}</title>'
        return (head + svg).encode()

    def _specification(self, titled: bool) -> dict[str, Any]:
        # Validating against the schema would take longer than drawing. The tests do it.
        specification: dict[str, Any] = self.definition.to_dict(validate=False)
        specification.update(config=THEME, padding=14 if titled else 4)
        if titled:
            caption = textwrap.wrap(self.caption, CAPTION_COLUMNS)
            specification["title"] = {"text": self.title, "subtitle": caption, "limit": 480}
        return specification


def data(rows: Sequence[dict[str, Any]]) -> Any:
    """An Altair chart of some rows. As JSON text they skip Altair's slow checks and copies."""
    text = json.dumps(jsonable(rows))
    return alt.Chart(alt.InlineData(values=text, format={"type": "json"}))


def label(name: str) -> str:
    """A user's text, short and plain enough to draw."""
    return printable(name[:LONGEST_NAME])


def keys(names: Sequence[str]) -> list[str]:
    """Names as values that are distinct and sort in the order given. `SHOW_NAME` undoes it."""
    return [f"{place:06} {label(name)}" for place, name in enumerate(names)]


def name_axis(title: str | None = None, **settings: Any) -> Any:
    """An axis of `keys`."""
    return alt.Axis(
        labelExpr=SHOW_NAME, title=title, ticks=False, domain=False, labelPadding=6, **settings
    )


def rows_size(rows: int) -> dict[str, int]:
    """The size of a chart with a name beside each row."""
    return {"width": WIDTH - 50, "height": max(min(HEIGHT + 20, 60 * rows), 15 * rows, 60)}
