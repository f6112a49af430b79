"""A result's scores, as the `eval` command prints them."""

from __future__ import annotations

import math
from itertools import zip_longest

from rich.console import Group, RenderableType
from rich.text import Text

from boxscore.presentation.terminal import figure, note, plain_table, printable
from boxscore.protocols import NO_CAP, Protocol
from boxscore.protocols.differences import cap_text, thresholds_text
from boxscore.results import Result


def describe_protocol(protocol: Protocol) -> str:
    """The rules that matter most, in one line."""
    cap = "no cap" if protocol.caps[-1] == NO_CAP else f"at most {cap_text(protocol)}"
    measure = "OKS" if protocol.geometry == "keypoints" else f"{protocol.geometry} IoU"
    return f"{measure} {thresholds_text(protocol)}, {protocol.integral.name} AP, {cap}"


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
        parts += [Text(), note(finding.message)]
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
    headings = ["class", "objects", "dets", *(key.replace("precision", "prec.") for key in keys)]
    parts: list[RenderableType] = [plain_table(headings, rows)]
    if unused := len(result.classes) - len(rows):
        parts.append(Text(f"Classes with no objects and no detections: {unused:,}", "dim"))
    return parts
