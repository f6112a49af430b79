"""The steps between two protocols, as a terminal table."""

from __future__ import annotations

from rich import box
from rich.console import Group, RenderableType
from rich.table import Column, Table
from rich.text import Text

from boxscore.analysis.explain import ORDER_NOTE, Explanation
from boxscore.presentation.terminal import figure, note, printable, signed
from boxscore.presentation.views.layout import view_of

DIGITS = 4


@view_of.register
def explanation_view(explanation: Explanation) -> RenderableType:
    """The two mAPs with the steps between them, then the largest step in words."""
    start, end = explanation.start, explanation.end
    figures = (Column(name, justify="right", no_wrap=True) for name in ("change", "mAP"))
    table = Table(
        "rule", "from", "to", *figures, box=box.SIMPLE_HEAD, show_edge=False, pad_edge=False
    )

    def add(words: list[str], change: str, mean_ap: float, style: str) -> None:
        cells = (Text(printable(word)) for word in words)
        table.add_row(*cells, change, figure(mean_ap, DIGITS), style=style)

    add([start.protocol, "", ""], "", start.metrics["mAP"], "bold")
    for step in explanation.steps:
        style = "" if round(step.change, DIGITS) else "dim"
        add([step.rule, step.before, step.after], signed(step.change, DIGITS), step.mAP, style)
    add([end.protocol, "", ""], signed(explanation.gap, DIGITS), end.metrics["mAP"], "bold")
    parts: list[RenderableType] = [table, Text(), Text(_verdict(explanation)), Text(ORDER_NOTE)]
    for finding in explanation.findings:
        parts += [Text(), note(finding.message)]
    return Group(*parts)


def _verdict(explanation: Explanation) -> str:
    if not explanation.steps:
        return "The two protocols have the same rules."
    felt = [step for step in explanation.steps if abs(round(step.change, DIGITS)) > 0]
    if not felt:
        return "No rule makes a visible difference on this data."
    largest = max(felt, key=lambda step: abs(step.change))
    return f"The largest step is {largest.rule}: {signed(largest.change, DIGITS)}."
