"""Draws annotations for `COCO.showAnns`. Only this module needs Matplotlib."""

from collections.abc import Sequence
from typing import Any

import matplotlib.pyplot as plt
import numpy as np
from matplotlib.collections import PolyCollection
from matplotlib.colors import hsv_to_rgb

from boxscore.support.arrays import Array

OPACITY = 0.4
LINE_WIDTH = 2
# Stepping round the colour wheel by the golden ratio keeps neighbours apart, however many.
HUE_STEP = 0.618034


def draw_annotations(coco: Any, annotations: Sequence[Any], with_boxes: bool) -> None:
    """Masks, poses and perhaps boxes, over whatever the current axes show."""
    axes = plt.gca()
    axes.set_autoscale_on(False)
    outlines, colours = [], []
    for number, record in enumerate(annotations):
        colour = tuple(hsv_to_rgb((number * HUE_STEP % 1, 0.6, 1)).tolist())
        shape = record.get("segmentation", [])
        own = [] if isinstance(shape, dict) else [np.reshape(part, (-1, 2)) for part in shape]
        if isinstance(shape, dict):
            axes.imshow(coco.annToMask(record)[..., None] * np.array([*colour, OPACITY]))
        if "keypoints" in record:
            skeleton = coco.cats[record["category_id"]].get("skeleton", [])
            _draw_pose(axes, np.reshape(record["keypoints"], (-1, 3)), skeleton, colour)
        if with_boxes:
            x, y, width, height = record["bbox"]
            own.append(
                np.array([(0, 0), (0, height), (width, height), (width, 0)]) + np.array([x, y])
            )
        outlines += own
        colours += [colour] * len(own)
    fills = [(*colour, OPACITY) for colour in colours]
    axes.add_collection(
        PolyCollection(outlines, facecolors=fills, edgecolors=colours, linewidths=LINE_WIDTH)
    )


def _draw_pose(axes: Any, points: Array, skeleton: Any, colour: Any) -> None:
    """Limbs count their points from 1. A labelled point that is hidden gets a dark rim."""
    for limb in skeleton:
        ends = points[np.subtract(limb, 1)]
        if ends[:, 2].all():
            axes.plot(*ends[:, :2].T, color=colour, linewidth=LINE_WIDTH)
    for shown, rim in (points[:, 2] == 1, "black"), (points[:, 2] > 1, colour):
        axes.plot(*points[shown, :2].T, "o", color=colour, markeredgecolor=rim)
