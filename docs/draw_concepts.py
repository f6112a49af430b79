"""Redraws the figures of concepts.md from that page's own code. Needs Matplotlib."""

import re
from pathlib import Path

import matplotlib.pyplot as plt
import numpy as np

DOCS = Path(__file__).parent
BLUE, ORANGE, GREY, PALE = "#0072b2", "#d55e00", "#555555", "#d6e8f3"


def draw_scene(page):
    figure, axes = plt.subplots(figsize=(6.4, 4.2))
    for name, (x, y, width, height) in zip("ABCD", page["objects"], strict=True):
        axes.add_patch(plt.Rectangle((x, y), width, height, color="#e2e2e2"))
        axes.text(x + width / 3, y + height / 2, name, size=16, color=GREY, va="center")
    hits = page["result"].matches.hits(0)
    for number, (x, y, width, height) in enumerate(page["boxes"]):
        colour, line = (BLUE, "-") if hits[number] else (ORANGE, "--")
        axes.add_patch(plt.Rectangle((x, y), width, height, fill=False, ec=colour, ls=line, lw=1.8))
        label = f"{number + 1}: {page['scores'][number]:.2f}"
        axes.text(x + width - 2, y + 9, label, color=colour, ha="right")
    axes.set(xlim=(0, 360), ylim=(235, 5), aspect="equal", xticks=[], yticks=[])
    axes.set_xlabel("Grey: objects.  Solid: hits at IoU 0.5.  Dashed: false alarms.")
    return figure


def draw_curve(page):
    recall, precision = page["recall"], page["precision"]
    envelope = np.append(np.maximum.accumulate(precision[::-1])[::-1], 0)
    steps = [0, *recall, 1], [envelope[0], *envelope]
    figure, (eleven, exact) = plt.subplots(1, 2, figsize=(8, 3.4), sharey=True)
    for axes, name, area in zip((eleven, exact), page["methods"], page["areas"], strict=False):
        axes.step(*steps, color=BLUE, label="envelope")
        axes.plot(recall, precision, ".:", color=GREY, label="curve")
        axes.set(xlabel="recall", ylim=(-0.04, 1.05), title=f"{name} AP = {area:.3f}")
    tenths = np.linspace(0, 1, 11)
    eleven.plot(tenths, envelope[np.searchsorted(recall, tenths)], "o", c=ORANGE, label="samples")
    eleven.set_ylabel("precision")
    eleven.legend(frameon=False)
    exact.fill_between(*steps, step="pre", color=PALE)
    return figure


def draw_thresholds(page):
    result = page["result"]
    thresholds, mean = result.rules.thresholds, result.metrics["mAP"]
    figure, axes = plt.subplots(figsize=(6.4, 2.8))
    aps = [result.class_ap(iou)[0] for iou in thresholds]
    axes.bar([f"{iou:.2f}" for iou in thresholds], aps, color=BLUE)
    axes.axhline(mean, color=ORANGE, ls="--")
    axes.text(9.4, mean + 0.015, f"COCO AP = {mean:.3f}", color=ORANGE, ha="right")
    axes.set(xlabel="IoU threshold", ylabel="AP")
    return figure


if __name__ == "__main__":
    plt.rcParams.update({"svg.fonttype": "none", "svg.hashsalt": "boxscore"})
    names = {}
    text = (DOCS / "concepts.md").read_text(encoding="utf-8")
    exec("\n".join(re.findall(r"```python\n(.*?)```", text, re.DOTALL)), names)
    for draw in draw_scene, draw_curve, draw_thresholds:
        path = DOCS / "images" / f"{draw.__name__.removeprefix('draw_')}.svg"
        draw(names).savefig(path, bbox_inches="tight", metadata={"Date": None, "Creator": None})
