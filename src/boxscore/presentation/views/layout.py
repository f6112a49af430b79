"""What the views share."""

from __future__ import annotations

import math
from decimal import ROUND_FLOOR, Context
from functools import singledispatch

from rich.console import Group, RenderableType
from rich.text import Text

from boxscore.analysis.answer import Answer
from boxscore.presentation.terminal import printable


@singledispatch
def view_of(answer: object) -> RenderableType:
    """The view of any analysis's answer. Each module here registers its own."""
    raise TypeError(f"{type(answer).__name__} has no view")


def section(title: str, *parts: RenderableType) -> RenderableType:
    """A title, then tables, and strings as notes."""
    shown = (Text(printable(part), "dim") if isinstance(part, str) else part for part in parts)
    return Group(Text(printable(title), "bold"), *shown)


def spaced(*parts: Answer | RenderableType) -> RenderableType:
    """Answers and views, with a blank line between them."""
    views = (view_of(part) if isinstance(part, Answer) else part for part in parts)
    return Group(*[part for view in views for part in (Text(), view)][1:])


def score_text(score: float) -> str:
    """A score on any scale. It is rounded down, so that as a threshold it still admits itself."""
    if not math.isfinite(score):
        return "n/a"
    return f"{float(Context(4, ROUND_FLOOR).create_decimal(repr(score))):g}"


def counted_at(iou: float, score_cutoff: float) -> str:
    """Which detections an answer is about."""
    among = f"score {score_text(score_cutoff)} or more"
    return f"at IoU {iou:g} and {'any score' if score_cutoff == -math.inf else among}"
