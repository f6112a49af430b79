"""Text that reads well at 80 columns. A view lists paragraphs and tables; `render` sets them."""

from boxscore.presentation.common.wording import printable
from boxscore.presentation.terminal.layout import View, note, render, spaced
from boxscore.presentation.terminal.scores import result_view

__all__ = ["View", "note", "printable", "render", "result_view", "spaced"]
