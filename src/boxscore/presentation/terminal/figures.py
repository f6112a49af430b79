"""Slices, gates, and the steps between two protocols."""

from __future__ import annotations

from typing import TYPE_CHECKING

from boxscore.presentation.common.wording import figure, signed
from boxscore.presentation.terminal.layout import Grid, Paragraph, View, note, section, spaced

if TYPE_CHECKING:
    from boxscore.analysis.figures.explain import Explanation
    from boxscore.analysis.figures.gates import Gate, Gates
    from boxscore.analysis.figures.slicing import Slices

DIGITS = 4


def slices_view(answer: Slices) -> View:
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
        Grid([answer.by, "images", "objects", "classes", *keys], rows),
    )


def gates_view(answer: Gates) -> View:
    return list(map(_gate, answer.checks))


def _gate(gate: Gate) -> Paragraph:
    value = figure(gate.value, DIGITS)
    if not gate.passed and value == figure(gate.minimum, DIGITS):
        value = repr(gate.value)  # Rounded, it would seem to pass.
    needs = f"{gate.metric} is {value}, and must be at least {gate.minimum:g}."
    if gate.passed:
        return Paragraph(needs, "good", "Gate passed: ")
    return Paragraph(needs, "bad", "Gate failed: ")


def explanation_view(answer: Explanation) -> View:
    """The two mAPs with the steps between them, then the largest step in words."""
    start, end = (figure(side.metrics["mAP"], DIGITS) for side in (answer.start, answer.end))
    steps = (
        [step.rule, step.before, step.after, signed(step.change, DIGITS), figure(step.mAP, DIGITS)]
        for step in answer.steps
    )
    rows = [
        [answer.start.protocol, "", "", "", start],
        *steps,
        [answer.end.protocol, "", "", signed(answer.gap, DIGITS), end],
    ]
    return spaced(
        [Grid(["rule", "from", "to", "change", "mAP"], rows, word_columns=3)],
        section(_largest_step(answer), answer.NOTE),
        *(note(finding.message) for finding in answer.findings),
    )


def _largest_step(answer: Explanation) -> str:
    if not answer.steps:
        return "The two protocols have the same rules."
    felt = [step for step in answer.steps if abs(round(step.change, DIGITS)) > 0]
    if not felt:
        return "No rule makes a visible difference on this data."
    largest = max(felt, key=lambda step: abs(step.change))
    return f"The largest step is {largest.rule}: {signed(largest.change, DIGITS)}."
