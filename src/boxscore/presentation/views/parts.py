"""Slices and gates."""

from __future__ import annotations

from rich.console import Group, RenderableType
from rich.text import Text

from boxscore.analysis.gates import Gates
from boxscore.analysis.slicing import Slices
from boxscore.presentation.terminal import figure, plain_table, printable
from boxscore.presentation.views.layout import section, view_of


@view_of.register(Slices)
def _slices(answer: Slices) -> RenderableType:
    known = [key for part in answer.parts.values() for key in part.metrics if "_" not in key]
    recalls = [key for key in known if key.startswith("mAR")]
    keys = [key for key in ("mAP", "mAP50", "mAP75", *recalls[-1:]) if key in known]
    rows = [
        [name, f"{part.images:,}", f"{part.objects:,}", f"{len(part.classes):,}"]
        + [figure(part.metrics[key]) for key in keys]
        for name, part in answer.parts.items()
    ]
    return section(
        f"Slices by {answer.by}",
        plain_table([answer.by, "images", "objects", "classes", *keys], rows),
    )


@view_of.register(Gates)
def _gates(answer: Gates) -> RenderableType:
    lines = []
    for gate in answer.checks:
        verdict = ("Gate passed: ", "bold green") if gate.passed else ("Gate failed: ", "bold red")
        value = figure(gate.value, 4)
        if not gate.passed and value == figure(gate.minimum, 4):
            value = repr(gate.value)  # Rounded, it would seem to pass.
        needs = f"{printable(gate.metric)} is {value}, and must be at least {gate.minimum:g}."
        lines.append(Text.assemble(verdict, needs))
    return Group(*lines)
