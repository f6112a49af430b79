"""Charts of curves. Each takes one model, or two to compare as A and B."""

from dataclasses import replace

import numpy as np

from boxscore.analysis.common.arguments import checked_result
from boxscore.analysis.errors import Calibration
from boxscore.presentation.charts.chart import BLUE, FAINT, PALETTE, Chart, data, label
from boxscore.presentation.charts.lines import DASHED, DASHES, Axes, Line, draw, model_styles
from boxscore.presentation.charts.tracing import RECALL_AXES, Tracer
from boxscore.presentation.common.wording import figure
from boxscore.protocols.registry import COCO
from boxscore.results import Result, score_dataset
from boxscore.results.summary import mean_ap
from boxscore.support.options import Id


def precision_recall(
    result: Result, *others: Result, of: Id | None = None, iou: float | None = None
) -> Chart:
    """The interpolated curves that AP averages. For the class `of`, the measured curve too."""
    tracer = Tracer([result, *others], iou)
    at, totals = f"At IoU {tracer.iou:g}.", result.totals[0]
    if of is None and len(totals.classes) == 1:
        of = result.class_names[totals.classes[0]]
    if of is not None:
        title = f"Precision and recall: {label(result.class_names[result.class_position(of)])}"
        caption = f"{at} AP averages the interpolated curve. The dot marks the best F1."
        return Chart(title, caption, draw(RECALL_AXES, tracer.precision_recall(of)))
    recalls, curves = tracer.models[0].recalls, [model.with_objects for model in tracer.models]
    lines, behind, caption = [], [], f"{at} The mean of the classes' interpolated curves."
    if not others and len(totals.classes) <= len(PALETTE):
        caption = f"{at} Each class's interpolated curve, which its AP averages."
        for k, curve, colour, dash in zip(
            totals.classes, curves[0], PALETTE, DASHES * 2, strict=False
        ):
            lines.append(Line(result.class_names[k], recalls, curve, colour, dash, 1.8))
    elif len(totals.classes):
        for own, (letter, colour, dash) in zip(curves, model_styles(len(curves)), strict=True):
            lines.append(Line(letter, recalls, own.mean(axis=0), colour, dash))
        if not others:
            caption += " The band holds the middle half of the classes."
            quartiles = np.column_stack([recalls, *np.percentile(curves[0], [25, 75], axis=0)])
            band = data([{"x": x, "y": low, "top": high} for x, low, high in quartiles.tolist()])
            band = band.mark_area(color=BLUE, opacity=0.15, aria=False)
            behind.append(band.encode(**RECALL_AXES.encoding(), y2="top:Q"))
    return Chart("Precision and recall", caption, draw(RECALL_AXES, lines, *behind))


def f1_by_score(
    result: Result, *others: Result, of: Id | None = None, iou: float | None = None
) -> Chart:
    """What each score threshold gives, over all classes together or for the class `of`."""
    tracer = Tracer([result, *others], iou)
    subject = (
        "All classes together"
        if of is None
        else label(result.class_names[result.class_position(of)])
    )
    caption = f"{subject}, at IoU {tracer.iou:g}. The dot marks the best F1."
    return Chart("F1 against score", caption, draw(tracer.score_axes, tracer.f1(of)))


def ap_by_iou(result: Result, *others: Result) -> Chart:
    """mAP at each IoU threshold. A result with only one is scored again from 0.5 to 0.95."""
    results = [_at_several_thresholds(checked_result(each)) for each in (result, *others)]
    lines = []
    for each, (letter, colour, dash) in zip(results, model_styles(len(results)), strict=True):
        order, samples = np.argsort(each.rules.thresholds), each.totals[0].samples
        aps = [mean_ap(each.rules.integral, samples[:, index : index + 1]) for index in order]
        lines.append(
            Line(
                letter,
                np.take(each.rules.thresholds, order),
                np.array(aps),
                colour,
                dash,
                marked=True,
            )
        )
    measure = "OKS" if result.rules.geometry == "keypoints" else "IoU"
    axes = Axes(f"{measure} threshold", "mAP", min(0.5, *results[0].rules.thresholds))
    caption = "An early fall means that objects are found, but loosely."
    return Chart(f"mAP against {measure}", caption, draw(axes, lines))


def calibration(calibration: Calibration, *others: Calibration) -> Chart:
    """The reliability curve of what `boxscore.calibration` returns."""
    both, diagonal = (calibration, *others), np.array([0.0, 1.0])
    lines = [Line("calibrated", diagonal, diagonal, FAINT, DASHED, 1.2)]
    for each, (letter, colour, dash) in zip(both, model_styles(len(both)), strict=True):
        x, y = np.array([(part.mean_score, part.precision) for part in each.bins]).T
        lines.append(
            Line(f"{letter} ECE {figure(each.ECE)}".strip(), x, y, colour, dash, marked=True)
        )
    caption = (
        f"At IoU {calibration.iou:g}. Below the diagonal, scores promise more than they deliver."
    )
    return Chart("Calibration", caption, draw(Axes("score", "share that are hits"), lines))


def _at_several_thresholds(result: Result) -> Result:
    rules = result.rules
    if len(rules.thresholds) > 1 or result.dataset is None:
        return result
    thresholds = tuple(sorted({*COCO.thresholds, *rules.thresholds}))
    return score_dataset(result.dataset, replace(rules, thresholds=thresholds), {})
