"""Results and answers as HTML for a notebook. It needs no extra, so it uses no template."""

from collections.abc import Iterable, Sequence
from html import escape

from boxscore.presentation.common.wording import describe_protocol, figure, printable
from boxscore.results import Result

CLASS_FIGURES = "AP", "AR", "precision", "recall", "F1"
# These keep MathJax from reading dollar signs in a name as a formula.
NO_FORMULAS = "tex2jax_ignore mathjax_ignore"


def result_html(result: Result) -> str:
    """The protocol, the summary, the findings and a class table that scrolls."""
    rows = (
        [name, f"{scores.objects:,}", f"{scores.detections:,}"]
        + [figure(scores[key]) for key in CLASS_FIGURES]
        for name, scores in result.classes.items()
        if scores.objects or scores.detections
    )
    headline = _element("strong", f"mAP {figure(result.metrics['mAP'])} under {result.protocol}")
    return "".join(
        [
            f'<div class="{NO_FORMULAS}">',
            f"<p>{headline}: {escape(describe_protocol(result.rules))}</p>",
            _table(list(result.metrics), [list(map(figure, result.metrics.values()))]),
            *(_element("p", f"Note: {finding.message}") for finding in result.findings),
            _table(["class", "objects", "detections", *CLASS_FIGURES], rows),
            "</div>",
        ]
    )


def answer_html(answer: object) -> str:
    """What `print` shows."""
    return f"<pre>{escape(str(answer))}</pre>"


def _table(headings: Sequence[str], rows: Iterable[Sequence[str]]) -> str:
    def row(tag: str, cells: Sequence[str]) -> str:
        return f"<tr>{''.join(_element(tag, cell) for cell in cells)}</tr>"

    body = "".join(row("td", cells) for cells in rows)
    table = f"<table><thead>{row('th', headings)}</thead><tbody>{body}</tbody></table>"
    return f'<div style="max-height:24em;overflow:auto">{table}</div>'


def _element(tag: str, text: str) -> str:
    return f"<{tag}>{escape(printable(text))}</{tag}>"
