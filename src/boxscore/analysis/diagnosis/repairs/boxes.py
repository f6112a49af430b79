"""Finds the layouts and the frame under which confident detections fit their objects best.

Fit is counted in bits: how unlikely it is that a box falls so close to an object by chance.
"""

import math
from collections.abc import Iterator
from contextlib import suppress

import numpy as np

from boxscore.alignment.frames import Frame
from boxscore.alignment.units import image_sizes
from boxscore.analysis.diagnosis.kernels.symptoms import drift
from boxscore.analysis.diagnosis.probes import (
    LOCATED,
    Probes,
    Targets,
    by_odd_size,
    first_of_each,
    share_outside,
)
from boxscore.analysis.diagnosis.repairs.frames import likely_frames, nearby_frames, oddity
from boxscore.analysis.diagnosis.repairs.reading import Reading, cause_of
from boxscore.analysis.diagnosis.repairs.repair import Repair
from boxscore.formats.common.guessing import are_fractions
from boxscore.support.arrays import Array, Flags
from boxscore.support.errors import InputError
from boxscore.support.kernels.codes import occurring
from boxscore.tables import Instances, Predictions, Truth
from boxscore.tables.layouts import LAYOUTS

ROWS_DRAWN = 8192
FEWEST_PROBES, MOST_PROBES, ODD_PROBES = 16, 192, 64
MOST_PAIRS = 100_000
# Halving a misfit makes it 16 times less likely, as four edges must all be twice as close.
BITS_PER_HALVING = 4
EXACT_BITS = 18
# What a box is worth at most when it fits another image, as it does where all images are alike.
MOST_CHANCE_BITS = 9
# A frame is fitted to the data, so one exact box proves nothing.
FRAME_BITS, ODDITY_BITS = EXACT_BITS, 3
FRAME_STEPS = 4
LEAST_MEAN_BITS = 1.2
BIAS_BITS, DRIFT_BEYOND_CHANCE = 8, 3
SUGGESTIVE_BITS, CERTAIN_BITS = 16, 24
# A further change must earn its place, and the truth is less often wrong than the predictions.
DISCOUNTS = {"pred_boxes": 0.97, "pred_resize": 0.99, "truth_boxes": 0.94}


def box_repair(
    truth: Truth, predictions: Predictions, now: Reading, layouts: bool
) -> Repair | None:
    """The best other reading of tables that share their images, if it fits clearly better.

    `layouts` is false where shapes are compared, whose layout is not in question.
    """
    truth, predictions = _confident_sample(truth, predictions)
    if not len(predictions):
        return None
    trials = _Trials(truth, predictions, now, layouts)
    best = trials.best()
    if best == now:
        return None
    # Boxes that are read the same either way are no evidence, for or against.
    if not (moved := trials.moved(best)).all():
        trials = _Trials(truth, predictions.take(moved), now, layouts)
        predictions = trials.predictions
    bits, rival = trials.bits(best), max(1.02 * trials.bits(now), 1.25 * trials.chance_bits(best))
    margin = bits - rival - trials.frame_bits(best)
    if margin < SUGGESTIVE_BITS:
        return None
    # A constant error that is fitted to the data wins a little by luck. It must win by far, unless
    # the boxes are still off in one direction after the repair.
    bias = trials.bias_bits(best)
    if bias > (1.02 if trials.still_drifts(best) else 1.25) * bits + BIAS_BITS:
        return None
    certain = margin >= CERTAIN_BITS + 4 * math.sqrt(len(predictions))
    if frame := best.pred_resize:
        # Some frame fits nearly any poor model a little. Only padding is itself a constant error.
        padded = frame.kind == "letterbox" and frame.width == frame.height
        certain &= bits > LEAST_MEAN_BITS * len(predictions) and (padded or bias < 0.92 * bits)
    changes = trials.changes(best)
    cause = ", and ".join(cause_of(option, best, now) for option in changes)
    return Repair(cause, changes, certain)


class _Trials:
    """Measures readings of one sample, converting each side once per layout."""

    def __init__(self, truth: Truth, predictions: Predictions, now: Reading, layouts: bool) -> None:
        self.truth, self.predictions, self.now = truth, predictions, now
        self.sizes = image_sizes(truth)
        self.truth_layouts = _layouts(truth, now.truth_boxes, layouts)
        self.pred_layouts = _layouts(predictions, now.pred_boxes, layouts)
        self.targets = {
            layout: now._replace(truth_boxes=layout).targets(truth)
            for layout in (now.truth_boxes, *self.truth_layouts)
        }
        # Reading corners as sizes makes boxes large, which flatters any model. So a layout counts
        # for less if it puts objects outside their images, or passes over numbers that are corners.
        self.credit = {
            layout: (1 - share_outside(targets.boxes, self.sizes[truth.image])) ** 2 + 0.05
            for layout, targets in self.targets.items()
        }
        self.cornered = _could_be_corners(truth), _could_be_corners(predictions)
        # The same box on many images is no more evidence than it is on one.
        self.box_keys = truth.boxes @ np.sqrt([2, 3, 5, 7])
        self._probes: dict[tuple[str, Frame | None], Probes] = {}

    def best(self) -> Reading:
        best = max(self._readings(), key=self._merit)
        for _ in range(FRAME_STEPS):
            if (
                best.pred_resize in (None, self.now.pred_resize)
                or LAYOUTS[best.pred_boxes].normalised
            ):
                break
            nearby = (best._replace(pred_resize=frame) for frame in nearby_frames(best.pred_resize))
            if best == (best := max(best, *nearby, key=self._merit)):
                break
        return best

    def frame_bits(self, reading: Reading) -> float:
        if (frame := reading.pred_resize) is None or frame == self.now.pred_resize:
            return 0
        return FRAME_BITS + ODDITY_BITS * oddity(frame)

    def probes(self, reading: Reading) -> Probes:
        key = reading.pred_boxes, reading.pred_resize
        if key not in self._probes:
            self._probes[key] = Probes.of(self.predictions, np.empty(0, np.intp))
            with suppress(InputError):  # The frame needs sizes that are unknown.
                self._probes[key] = reading.probes(self.predictions, self.truth)
        return self._probes[key]

    def changes(self, reading: Reading) -> dict[str, str]:
        both = zip(Reading._fields, reading, self.now, strict=True)
        return {option: str(new or "none") for option, new, old in both if new != old}

    def moved(self, reading: Reading) -> Flags:
        """Per detection, whether it or its objects differ from their present reading."""
        old, new = self.probes(self.now).boxes, self.probes(reading).boxes
        if reading[:2] != self.now[:2] or len(old) != len(new):
            return np.ones(len(self.predictions), np.bool_)
        return np.asarray(~np.isclose(old, new).all(axis=1))

    def bits(self, reading: Reading) -> float:
        return self._bits(self.probes(reading), self.targets[reading.truth_boxes], EXACT_BITS)

    def chance_bits(self, reading: Reading) -> float:
        """What the same boxes earn on the wrong images."""
        probes = self.probes(reading)
        images, place = np.unique(probes.image, return_inverse=True)
        turns = range(1, min(len(images), 4))
        moved = (probes._replace(image=np.roll(images, turn)[place]) for turn in turns)
        targets = self.targets[reading.truth_boxes]
        return max((self._bits(each, targets, MOST_CHANCE_BITS) for each in moved), default=0)

    def bias_bits(self, reading: Reading) -> float:
        """What the boxes as read earn once a constant error is taken off, in pixels or in sides.
        A model with such an error may look like a misreading, but it is only a poor model."""
        nearest, misfit = self.targets[reading.truth_boxes].nearest(self.probes(reading))
        as_read, targets = self.probes(self.now), self.targets[self.now.truth_boxes]
        if len(as_read.boxes) != len(misfit):
            return 0
        boxes, paired = as_read.boxes, misfit < 2 * LOCATED
        error = boxes[paired] - targets.boxes[nearest[paired]]
        sides = np.tile(boxes[:, 2:], 2)
        errors = np.median(error, axis=0), np.median(error / sides[paired], axis=0) * sides
        corrected = (as_read._replace(boxes=boxes - each) for each in errors)
        return max(self._bits(probes, targets, EXACT_BITS) for probes in corrected)

    def still_drifts(self, reading: Reading) -> bool:
        probes, targets = self.probes(reading), self.targets[reading.truth_boxes]
        count, _, share = drift(probes.boxes, targets.boxes, targets.nearest(probes)[0])
        return bool(share * math.sqrt(count) > DRIFT_BEYOND_CHANCE or count < 10)

    def _bits(self, probes: Probes, targets: Targets, most: float) -> float:
        nearest, misfit = targets.nearest(probes)
        located = np.flatnonzero(misfit < LOCATED)
        if len(located) > 1:
            located = located[first_of_each(self.box_keys[nearest[located]])]
        bits = BITS_PER_HALVING * np.log2(LOCATED / misfit[located])
        return float(np.minimum(bits, most).sum())

    def _readings(self) -> Iterator[Reading]:
        now = self.now
        truth_boxes = self._in_present_form(LAYOUTS[now.truth_boxes].y_first)
        yield now
        for layout in self.pred_layouts:
            plain = Reading(truth_boxes, layout, None)
            both = (plain._replace(truth_boxes=other) for other in self.truth_layouts)
            yield from filter(self._is_fair, both)
            if now.pred_resize:
                yield plain._replace(pred_resize=now.pred_resize)
            if LAYOUTS[layout].normalised:
                frames = [Frame(kind, 640, 640) for kind in ("letterbox", "fit")]
            else:
                targets = self.targets[truth_boxes]
                frames = list(likely_frames(self.probes(plain), targets, self.sizes))
            yield from (plain._replace(pred_resize=f) for f in frames if f.width and f.height)

    def _is_fair(self, reading: Reading) -> bool:
        """Two sides that agree would agree in any form, so only the images' edges can show that
        both are in another."""
        new, old = ([LAYOUTS[layout].form for layout in each[:2]] for each in (reading, self.now))
        if new[0] != new[1] or new[0] in old:
            return True
        kept = self._in_present_form(LAYOUTS[reading.truth_boxes].y_first)
        return self.credit[reading.truth_boxes] > self.credit[kept] + 0.3

    def _in_present_form(self, y_first: bool) -> str:
        wanted = LAYOUTS[self.now.truth_boxes].form, y_first
        return next(name for name in self.truth_layouts if LAYOUTS[name][:2] == wanted)

    def _merit(self, reading: Reading) -> float:
        credit = self.credit[reading.truth_boxes]
        credit *= math.prod(DISCOUNTS[option] for option in self.changes(reading))
        for cornered, layout in zip(self.cornered, reading[:2], strict=True):
            credit *= 0.7 if cornered and LAYOUTS[layout].form != "xyxy" else 1
        return (self.bits(reading) - self.frame_bits(reading)) * credit


def _confident_sample(truth: Truth, predictions: Predictions) -> tuple[Truth, Predictions]:
    """About one confident detection per object, or fewer, and the objects on their images."""
    objects = np.bincount(truth.image, minlength=len(truth.images))
    rng = np.random.default_rng(0)
    drawn: Array = rng.choice(len(predictions), min(len(predictions), ROWS_DRAWN), replace=False)
    drawn = drawn[objects[predictions.image[drawn]] > 0]
    findable = objects[occurring(predictions.image, len(objects))].sum()
    count = math.ceil(findable * min(ROWS_DRAWN / max(len(predictions), 1), 1))
    fewest = min(findable, FEWEST_PROBES)
    rows = drawn[np.argsort(-predictions.scores[drawn], kind="stable")][: max(count, fewest)]
    # Images of unusual sizes are what tells one frame from another, so they get extra probes.
    odd_sets = by_odd_size(predictions.image[rows], truth.images)
    chosen = np.arange(len(rows)) < MOST_PROBES
    for among in odd_sets:
        chosen[among[:ODD_PROBES]] = True
    rows = rows[chosen]
    affordable = np.searchsorted(np.cumsum(objects[predictions.image[rows]]), MOST_PAIRS)
    rows = rows[: max(affordable, fewest)]
    predictions = predictions.replace(shapes=None).take(rows)
    on_probed_image = occurring(predictions.image, len(objects))[truth.image]
    return truth.replace(shapes=None).take(on_probed_image), predictions


def _layouts(table: Instances, now: str, any_form: bool) -> list[str]:
    """The layouts in the units that a table's numbers seem to have."""
    normalised = are_fractions(table.boxes)
    return [
        name
        for name, layout in LAYOUTS.items()
        if layout.normalised == normalised and (any_form or layout[:2] == LAYOUTS[now][:2])
    ]


def _could_be_corners(table: Instances) -> bool:
    return len(table) >= 10 and bool((table.boxes[:, 2:] >= table.boxes[:, :2]).all())
