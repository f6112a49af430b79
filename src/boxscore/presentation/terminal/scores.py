"""A result's scores, as the `eval` command prints them."""

import math
from itertools import zip_longest

from boxscore.presentation.common.wording import describe_protocol, figure
from boxscore.presentation.terminal.layout import Grid, Paragraph, View, note, spaced
from boxscore.results import Result


def result_view(result: Result) -> View:
    """The protocol, the per-class table, the summary and the findings.

    The summary comes after the table, so that it is still on screen when there are many classes.
    """
    sizes = (
        f": {len(result.image_catalog):,} images, {result.tally.objects.sum():,} objects, "
        f"{result.tally.detections.sum():,} detections"
    )
    return spaced(
        [
            Paragraph(sizes, "strong", f"Protocol {result.protocol}"),
            Paragraph(describe_protocol(result.rules), "faint"),
        ],
        _class_table(result),
        _summary(result),
        _counts(result),
        *(note(finding.message) for finding in result.findings),
    )


def _class_table(result: Result) -> View:
    several = len(result.rules.thresholds) > 1
    keys = ["AP", *(["AP50", "AR"] if several else []), "precision", "recall", "F1"]
    rows = [
        [name, f"{own.objects:,}", f"{own.detections:,}", *[figure(own[key]) for key in keys]]
        for name, own in result.classes.items()
        if own.objects or own.detections
    ]
    headings = ["class", "objects", "dets", *(key.replace("precision", "prec.") for key in keys)]
    view: View = [Grid(headings, rows)]
    if unused := len(result.classes) - len(rows):
        view.append(Paragraph(f"Classes with no objects and no detections: {unused:,}", "faint"))
    return view


def _summary(result: Result) -> View:
    """AP on the left, led by the headline, and recall on the right."""
    width = max(map(len, result.metrics))
    cells = [f"{name:{width}} {figure(value):>5}" for name, value in result.metrics.items()]
    precision = [cell for cell in cells if cell.startswith("mAP")]
    recall = [f"    {cell}" for cell in cells if not cell.startswith("mAP")]
    (headline, beside), *rows = zip_longest(precision, recall, fillvalue="")
    view: View = [Paragraph(beside, "strong", headline)]
    view += [Paragraph(left.ljust(len(headline)) + right) for left, right in rows]
    if any(map(math.isnan, result.metrics.values())):
        reason = "no objects of that kind, or that IoU was not scored"
        if result.dataset is not None and result.dataset.truth.normalised:
            reason = (
                "image sizes are unknown (give them with --images), or there are no such objects"
            )
        view.append(Paragraph(f"n/a: {reason}.", "faint"))
    return view


def _counts(result: Result) -> View:
    counts, cutoff = result.counts, result.options.get("score_cutoff")
    iou = result.rules.thresholds[result.rules.main_threshold]
    among = "any score" if cutoff is None else f"score {cutoff:g} or more"
    return [
        Paragraph(
            f"At IoU {iou:g} and {among}: {counts.hits:,} hits, "
            f"{counts.false_alarms:,} false alarms, {counts.misses:,} misses"
        ),
        Paragraph(
            f"precision {figure(counts.precision)}, recall {figure(counts.recall)}, "
            f"F1 {figure(counts.F1)}"
        ),
    ]
