"""Results as text that reads well at 80 columns."""

from __future__ import annotations

import io
import math
import unicodedata
from collections.abc import Iterable, Iterator, Sequence
from itertools import zip_longest

from rich.cells import cell_len, set_cell_size
from rich.console import Console, ConsoleOptions, Group, RenderableType
from rich.segment import Segment
from rich.style import Style
from rich.text import Text

from boxscore.protocols import NO_CAP, Protocol
from boxscore.results import Result

TEXT_WIDTH = 80
COLUMN_GAP = 2
NARROWEST_NAMES = 10
# Control, direction-changing and unencodable characters could garble or forge terminal output.
UNSAFE_CATEGORIES = {"Cc", "Cf", "Cs", "Zl", "Zp"}


def printable(text: object) -> str:
    """A user's text, with anything that a terminal would act on written as an escape."""
    written = str(text)
    if written.isprintable():
        return written
    return "".join(
        ascii(letter)[1:-1] if unicodedata.category(letter) in UNSAFE_CATEGORIES else letter
        for letter in written
    )


def figure(value: float, digits: int = 3) -> str:
    """A value from 0 to 1, or "n/a"."""
    return "n/a" if math.isnan(value) else f"{value:.{digits}f}"


def plain_table(headings: Sequence[str], rows: Iterable[Sequence[object]]) -> RenderableType:
    """A first column of names, which wraps, then columns of figures, which are never cut."""
    return _PlainTable([list(map(printable, row)) for row in (headings, *rows)])


class _PlainTable:
    """Rich's own table takes about a millisecond a row, which is longer than scoring takes."""

    def __init__(self, rows: list[list[str]]) -> None:
        self.rows = rows

    def __rich_console__(self, console: Console, options: ConsoleOptions) -> Iterator[Segment]:
        widths = [max(map(cell_len, column)) for column in zip(*self.rows, strict=True)]
        for_figures = sum(widths[1:]) + COLUMN_GAP * len(widths[1:])
        for_names = max(1, min(widths[0], max(options.max_width - for_figures, NARROWEST_NAMES)))
        for number, (name, *cells) in enumerate(self.rows):
            first, *more = _wrapped(name, console, for_names)
            line = set_cell_size(first, for_names) + "".join(
                " " * (COLUMN_GAP + width - cell_len(cell)) + cell
                for cell, width in zip(cells, widths[1:], strict=True)
            )
            yield Segment("\n".join([line, *more]), None if number else Style(bold=True))
            yield Segment.line()
            if not number:
                yield Segment(("-" if options.ascii_only else "─") * (for_names + for_figures))
                yield Segment.line()


def _wrapped(text: str, console: Console, width: int) -> list[str]:
    if cell_len(text) <= width:
        return [text]
    return [line.plain.rstrip() for line in Text(text).wrap(console, width, overflow="fold")]


def as_text(view: RenderableType) -> str:
    """A view as a string without colour."""
    output = io.StringIO()
    Console(file=output, width=TEXT_WIDTH, force_jupyter=False, color_system=None).print(
        view, crop=False
    )
    return "\n".join(line.rstrip() for line in output.getvalue().splitlines())


def describe_protocol(protocol: Protocol) -> str:
    """The rules that matter most, in one line."""
    thresholds = protocol.thresholds
    iou = ", ".join(f"{threshold:g}" for threshold in thresholds)
    if len(thresholds) > 3:
        iou = f"{min(thresholds):g} to {max(thresholds):g} ({len(thresholds)} steps)"
    cap = "no cap"
    if protocol.caps[-1] != NO_CAP:
        scope = "image" if protocol.cap_scope == "image" else "image and class"
        cap = f"at most {protocol.caps[-1]:,} per {scope}"
    measure = "OKS" if protocol.geometry == "keypoints" else f"{protocol.geometry} IoU"
    return f"{measure} {iou}, {protocol.integral.name} AP, {cap}"


def result_view(result: Result) -> RenderableType:
    """The protocol, the per-class table, the summary and the findings.

    The summary comes after the table, so that it is still on screen when there are many classes.
    """
    sizes = (
        f"{len(result.image_catalog):,} images, {result.tally.objects.sum():,} objects, "
        f"{result.tally.detections.sum():,} detections"
    )
    parts: list[RenderableType] = [
        Text.assemble((f"Protocol {printable(result.protocol)}", "bold"), f": {sizes}"),
        Text(describe_protocol(result.rules), "dim"),
        Text(),
        *_class_table(result),
        Text(),
        *_summary(result),
        Text(),
        _counts(result),
    ]
    for finding in result.findings:
        parts += [Text(), Text.assemble(("Note: ", "bold yellow"), printable(finding.message))]
    return Group(*parts)


def _summary(result: Result) -> list[RenderableType]:
    width = max(map(len, result.metrics))
    cells = [
        Text(f"{printable(name):{width}} {figure(value):>5}", "bold" if name == "mAP" else "")
        for name, value in result.metrics.items()
    ]
    precision = [cell for cell in cells if cell.plain.startswith("mAP")]
    recall = [cell for cell in cells if not cell.plain.startswith("mAP")]
    rows = zip_longest(precision, recall, fillvalue=Text(" " * cells[0].cell_len))
    grid = Text("\n").join(Text("    ").join(row) for row in rows)
    if not any(map(math.isnan, result.metrics.values())):
        return [grid]
    reason = "no objects of that kind, or that IoU was not scored"
    if result.dataset is not None and result.dataset.truth.normalised:
        reason = "image sizes are unknown (give them with --images), or there are no such objects"
    return [grid, Text(f"n/a: {reason}.", "dim")]


def _counts(result: Result) -> Text:
    counts, cutoff = result.counts, result.options.get("score_cutoff")
    iou = result.rules.thresholds[result.rules.main_threshold]
    among = "any score" if cutoff is None else f"score {cutoff:g} or more"
    return Text(
        f"At IoU {iou:g} and {among}: {counts.hits:,} hits, {counts.false_alarms:,} false alarms, "
        f"{counts.misses:,} misses\nprecision {figure(counts.precision)}, "
        f"recall {figure(counts.recall)}, F1 {figure(counts.F1)}"
    )


def _class_table(result: Result) -> list[RenderableType]:
    several = len(result.rules.thresholds) > 1
    keys = ["AP", *(["AP50", "AR"] if several else []), "precision", "recall", "F1"]
    rows = [
        [name, f"{scores.objects:,}", f"{scores.detections:,}", *(figure(scores[k]) for k in keys)]
        for name, scores in result.classes.items()
        if scores.objects or scores.detections
    ]
    parts: list[RenderableType] = [plain_table(["class", "objects", "detections", *keys], rows)]
    if unused := len(result.classes) - len(rows):
        parts.append(Text(f"Classes with no objects and no detections: {unused:,}", "dim"))
    return parts
