"""A result as HTML for a notebook. It needs no extra, so it uses no template."""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from html import escape

from boxscore.presentation.terminal import describe_protocol, figure, printable
from boxscore.results import Result

CLASS_FIGURES = "AP", "AR", "precision", "recall", "F1"


def result_html(result: Result) -> str:
    """The protocol, the summary, the findings and a class table that scrolls."""
    rows = (
        [name, f"{scores.objects:,}", f"{scores.detections:,}"]
        + [figure(scores[key]) for key in CLASS_FIGURES]
        for name, scores in result.classes.items()
        if scores.objects or scores.detections
    )
    headline = f"mAP {figure(result.metrics['mAP'])} under {result.protocol}"
    return "".join(
        [
            f"<div><p>{_element('strong', headline)}: {escape(describe_protocol(result.rules))}</p>",
            _table(list(result.metrics), [list(map(figure, result.metrics.values()))]),
            *(_element("p", f"Note: {finding.message}") for finding in result.findings),
            _table(["class", "objects", "detections", *CLASS_FIGURES], rows),
            "</div>",
        ]
    )


def _table(headings: Sequence[str], rows: Iterable[Sequence[str]]) -> str:
    def row(tag: str, cells: Sequence[str]) -> str:
        return f"<tr>{''.join(_element(tag, cell) for cell in cells)}</tr>"

    body = "".join(row("td", cells) for cells in rows)
    table = f"<table><thead>{row('th', headings)}</thead><tbody>{body}</tbody></table>"
    # The classes keep MathJax from reading dollar signs in a name as a formula.
    return f'<div class="tex2jax_ignore mathjax_ignore" style="max-height:24em;overflow:auto">{table}</div>'


def _element(tag: str, text: str) -> str:
    return f"<{tag}>{escape(printable(text))}</{tag}>"
