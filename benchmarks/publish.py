"""`python -m benchmarks.publish RESULTS.json`: prints the manual's tables and redraws its chart."""

import json
import sys
from itertools import groupby
from pathlib import Path

import matplotlib.pyplot as plt

from benchmarks.case import OURS

CHART = Path(__file__).parents[1] / "docs" / "images" / "speed.svg"
HEADLINE = "boxes: files "
HEADINGS = "Case", "boxscore", "Fastest other", "Its time", "Ratio", "Peak MB", "Leanest other's"


def table_row(name, rows):
    ours = rows[OURS]
    others = {peer: row for peer, row in rows.items() if not peer.startswith(OURS)}
    others = others or {peer: row for peer, row in rows.items() if peer != OURS}
    fastest = min(others, key=lambda peer: others[peer]["seconds"])
    seconds = others[fastest]["seconds"]
    return (
        name,
        f"{ours['seconds']:.3g} s",
        fastest,
        f"{seconds:.3g} s",
        f"{seconds / ours['seconds']:.1f}x",
        f"{ours['megabytes']:,.0f}",
        f"{min(row['megabytes'] for row in others.values()):,.0f}",
    )


def print_tables(results):
    for suite, titles in groupby(results, lambda title: title.partition(": ")[0]):
        rows = [table_row(title.partition(": ")[2], results[title]) for title in titles]
        print(f"\n## {suite}\n")
        for cells in HEADINGS, ["---"] * len(HEADINGS), *rows:
            print(f"| {' | '.join(cells)} |")


def draw_chart(results):
    cases = {
        t.removeprefix(HEADLINE): rows for t, rows in results.items() if t.startswith(HEADLINE)
    }
    peers = [OURS, "ultrafast-pycocotools", "hotcoco", "vernier"]
    plt.rcParams.update({"svg.fonttype": "none", "svg.hashsalt": OURS, "font.size": 9})
    figure, grid = plt.subplots(2, 3, figsize=(8.6, 3.1), sharey=True, layout="constrained")
    for axes, (name, rows) in zip(grid.flat, cases.items(), strict=True):
        seconds = [rows[peer]["seconds"] for peer in peers]
        bars = axes.barh(peers, seconds, color=["#0072b2"] + ["#b8bec6"] * 3)
        axes.bar_label(bars, [f"{value:.2g} s" for value in seconds], padding=3)
        axes.set(xticks=[], xlim=(0, 1.3 * max(seconds)), ylim=(3.6, -0.6))
        axes.set_title(f"{name}: {min(seconds[1:]) / seconds[0]:.1f}x the fastest peer", loc="left")
        axes.spines[["top", "right", "bottom"]].set_visible(False)
    figure.savefig(CHART, metadata={"Date": None, "Creator": None})


if __name__ == "__main__":
    measured = json.loads(Path(sys.argv[1]).read_text())
    print_tables(measured)
    if any(title.startswith(HEADLINE) for title in measured):
        draw_chart(measured)
