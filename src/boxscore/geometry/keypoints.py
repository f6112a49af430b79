"""Poses, compared by object keypoint similarity (OKS)."""

from collections.abc import Iterator, Sequence
from typing import Any

import numpy as np

from boxscore.geometry.box import BoxGeometry
from boxscore.geometry.interface import Cells, OverlapRules, Pairs
from boxscore.geometry.kernels.poses import similarities
from boxscore.geometry.shaped import every_pair, in_tasks, reaching, require_pixels, shapes_of
from boxscore.support.arrays import Flags, Floats
from boxscore.support.errors import InputError, show
from boxscore.tables import Origin, Poses, Predictions, Truth
from boxscore.tables.conversion import float_column
from boxscore.tables.layouts import convert

# The nose, then left and right: eyes, ears, shoulders, elbows, wrists, hips, knees and ankles.
# COCO stores ten times each sigma and divides, which decides the last bit.
COCO_SIGMAS = np.repeat([0.26, 0.25, 0.35, 0.79, 0.72, 0.62, 1.07, 0.87, 0.89], 2)[1:] / 10


def oks(
    truth: Any,
    predictions: Any,
    *,
    areas: Any,
    boxes: Any = None,
    sigmas: Sequence[float] | None = None,
) -> Floats:
    """The similarity of every true pose to every predicted one.

    Args:
        truth: [N, K, 3] x, y and visibility, or [N, K, 2]. Points of visibility 0 are left out.
        predictions: [M, K, 3] or [M, K, 2]. Visibility is not used.
        areas: Each true object's area.
        boxes: Each true object's xywh box. It is used for a pose with no labelled point.
        sigmas: One constant per keypoint. The default is for COCO's 17.

    Returns:
        [N, M] float64.

    >>> oks([[[0, 0], [9, 9]]], [[[0, 0], [99, 99]]], areas=[81], sigmas=[0.1, 0.1]).tolist()
    [[0.5]]
    """
    origins = Origin("truth", unit="row"), Origin("predictions", unit="row")
    true, found = map(Poses.of, (truth, predictions), origins, strict=True)
    variances = _variances(sigmas, (true, origins[0]), (found, origins[1]))
    areas = float_column(areas, "areas", (len(true),), origins[0])
    if (areas < 0).any():
        raise origins[0].error(int(np.argmax(areas < 0)), "its area must not be negative.")
    if boxes is None and true.unlabelled.any():
        raise origins[0].error(int(true.unlabelled.argmax()), "no point is labelled. Give boxes.")
    boxes = true.hulls() if boxes is None else boxes
    boxes = float_column(boxes, "boxes", (len(true), 4), origins[0])
    rows, columns = every_pair(len(true), len(found))
    flat = in_tasks(
        lambda i, j: similarities(found.points, j, true.points, i, boxes, areas, variances, 0),
        rows,
        columns,
    )
    return flat.reshape(len(true), len(found))


class KeypointGeometry(BoxGeometry):
    """OKS. As in COCO, a pose's own area is its box's, and far-apart boxes rule no pair out."""

    SHAPES = Poses
    ROWS_PER_TASK = 1 << 13

    def __init__(self, truth: Truth, predictions: Predictions, rules: OverlapRules) -> None:
        super().__init__(truth, predictions, rules)
        self._true, self._found = shapes_of(truth, Poses), shapes_of(predictions, Poses)
        require_pixels(truth, "OKS measures distances")
        sides = (self._true, truth.origin), (self._found, predictions.origin)
        self._variances = _variances(rules.sigmas, *sides)
        self._regions = convert(truth.boxes, truth.layout, "xywh")
        self._areas = self.object_areas()
        if truth.area is not None:
            self._areas = np.where(np.isnan(truth.area), self._areas, truth.area)

    def unscorable_objects(self) -> Flags:
        return self._true.unlabelled

    def pairs(self, cells: Cells, floor: float) -> Iterator[Pairs]:
        for detections, objects, _ in super().pairs(cells, 0):
            similarity = similarities(
                self._found.points,
                detections,
                self._true.points,
                objects,
                self._regions,
                self._areas,
                self._variances,
                floor,
            )
            yield reaching(Pairs(detections, objects, similarity), floor)


def _variances(sigmas: Any, *sides: tuple[Poses, Origin]) -> Floats:
    """Check that both sides have one point per sigma."""
    lengths = [(poses.points.shape[1], origin.name) for poses, origin in sides if len(poses)]
    if len({length for length, _ in lengths}) > 1:
        counts = " but ".join(f"{length} in {name}" for length, name in lengths)
        raise InputError(f"Both sides need one skeleton. The keypoints per pose are {counts}.")
    constants: Floats = COCO_SIGMAS
    if sigmas is not None:
        constants = float_column(sigmas, "sigmas", (-1,), Origin("sigmas", unit="entry"))
        if not len(constants) or constants.min() <= 0:
            raise InputError(f"Sigmas must be positive numbers, not {show(sigmas)}.")
    for length, name in lengths:
        if length != len(constants):
            known = "the default sigmas are for COCO's" if sigmas is None else "the sigmas number"
            raise InputError(
                f"{name} has {length} keypoints per pose, but {known} {len(constants)}. "
                "Give one sigma per keypoint, with --sigmas."
            )
    return (constants * 2) ** 2
