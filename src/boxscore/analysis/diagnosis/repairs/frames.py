"""Estimates the frame that predictions are in, without knowing which object each one is on.

Every pair of a detection and an object in its image proposes the frame that would put one on the
other. The true pairs agree, and the rest scatter.
"""

import math
from collections.abc import Iterator, Sequence
from fractions import Fraction

import numpy as np

from boxscore.alignment.frames import Frame
from boxscore.analysis.diagnosis.probes import Probes, Targets, centres
from boxscore.support.arrays import Floats

MOST_PAIRS = 50_000
# A pair proposes nothing if, under its own proposal, the boxes still differ by this much.
MOST_MISFIT = 0.4
AGREEMENT = 0.04  # Proposals agree if their logarithms are this close.
# What sizes and factors are multiples of, likeliest first.
USUAL_SIZES = ((32, 100),)
SIZES = (*USUAL_SIZES, (20,), (1,))
FACTORS = tuple(
    tuple(Fraction(1, parts) for parts in tier) for tier in ((3, 4, 10), (8, 20), (100,), (10_000,))
)
# Detectron2, MMDetection and torchvision limit the longer side to the first.
LONGER_SIDES = 1333, math.inf


def likely_frames(probes: Probes, targets: Targets, sizes: Floats) -> Iterator[Frame]:
    """For each kind of frame, the one that most pairs propose. `sizes` may hold NaN."""
    counts = np.diff(targets.starts)[probes.image]
    probe = np.repeat(np.arange(len(counts)), counts)[:MOST_PAIRS]
    place = np.arange(len(probe)) - (np.cumsum(counts) - counts)[probe]
    image = probes.image[probe]
    found, true = probes.boxes[probe], targets.boxes[targets.rows[targets.starts[image] + place]]
    size, seen, centre = sizes[image], centres(found), centres(true)

    def fitting(scale: Floats, offset: Floats | float = 0) -> Floats:
        apart = abs(found[:, 2:] - scale * true[:, 2:]) + 2 * abs(seen - scale * centre - offset)
        misfit = apart / abs(scale * true[:, 2:])
        return np.where((misfit[:, 0] + misfit[:, 1] < MOST_MISFIT)[:, None], scale, np.nan)

    ratio = seen / centre
    if agreed := _consensus(fitting(ratio) * size):
        yield Frame("stretch", *_rounded_all(agreed, SIZES))

    letterboxes = []
    for filled in 0, 1:  # The axis along which the image fills the frame.
        scale = ratio[:, filled, None]
        padding = seen - scale * centre
        frame = fitting(scale, padding) * size + 2 * padding
        letterboxes.append(frame[padding[:, 1 - filled] > -AGREEMENT * frame[:, 1 - filled]])
    if (agreed := _consensus(np.concatenate(letterboxes))) and all(
        sides := _rounded_all(agreed, USUAL_SIZES)  # Any shift is the padding of some odd frame.
    ):
        yield Frame("letterbox", *sides)

    uniform = fitting((seen[:, :1] + seen[:, 1:]) / (centre[:, :1] + centre[:, 1:]))
    if agreed := _consensus(uniform * np.maximum(size[:, :1], size[:, 1:])):
        yield Frame("fit", *_rounded_all(agreed * 2, SIZES))
    if agreed := _consensus(uniform * np.minimum(size[:, :1], size[:, 1:])):
        for longer in LONGER_SIDES:
            yield Frame("shorter", _rounded_all(agreed, SIZES)[0], longer)
    if agreed := _consensus(uniform):
        yield Frame("scale", *_rounded(*agreed[0], FACTORS).as_integer_ratio())


def nearby_frames(frame: Frame) -> Iterator[Frame]:
    """The usual frames that an estimate from noisy boxes could have missed."""
    if frame.kind == "scale":
        for factor in _multiples_near(frame.width / frame.height, sum(FACTORS[:3], ())):
            yield Frame("scale", *factor.as_integer_ratio())
        return
    widths = list(map(float, _multiples_near(frame.width, USUAL_SIZES[0])))
    if frame.kind != "fit":
        yield from (frame._replace(width=width) for width in widths)
    if frame.kind == "shorter":
        yield from (frame._replace(height=longer) for longer in LONGER_SIDES)
    else:
        yield from (Frame(frame.kind, width, width) for width in widths)
    if frame.kind in ("stretch", "letterbox"):
        heights = _multiples_near(frame.height, USUAL_SIZES[0])
        yield from (frame._replace(height=float(height)) for height in heights)


def oddity(frame: Frame) -> int:
    """In how many ways a frame is unlike a model's usual input."""
    if frame.kind == "scale":
        return 1 + 2 * sum(frame.height > parts for parts in (10, 20, 100))
    sides = frame[1:2] if frame.kind == "shorter" else frame[1:]
    unusual = sum(all(side % step for step in USUAL_SIZES[0]) for side in sides)
    return 4 * min(unusual, 1) + unusual + (len(set(sides)) > 1)


def _multiples_near(value: float, steps: Sequence[int | Fraction]) -> list[Fraction]:
    near = {Fraction(step) * (round(value / step) + k) for step in steps for k in (-1, 0, 1)}
    return sorted(multiple for multiple in near if abs(multiple - value) <= 0.1 * value)


def _consensus(proposals: Floats) -> list[tuple[float, float]]:
    """Per column, the value that most rows agree on, and how far it may be off as a share."""
    values = np.log(proposals)
    values = values[np.isfinite(values.sum(axis=1))]
    if len(values) < 2:
        return []
    bins = np.floor(values / AGREEMENT) @ [1, 1e5][: values.shape[1]]
    distinct, counts = np.unique(bins, return_counts=True)
    near = values[bins == distinct[counts.argmax()]]
    for _ in range(2):
        middle = _median(near)
        near = values[abs(values - middle).max(axis=1) <= AGREEMENT]
        if len(near) < 2:
            return []
    middle = _median(near)
    spread = _median(abs(near - middle)) * (1 + 6 / math.sqrt(len(near)))
    return list(zip(np.exp(middle).tolist(), (spread + 2e-4).tolist(), strict=True))


def _median(values: Floats) -> Floats:
    middle: Floats = np.sort(values, axis=0)[len(values) // 2]
    return middle


def _rounded_all(agreed: list[tuple[float, float]], tiers: Sequence[Sequence[int]]) -> list[float]:
    return [float(_rounded(value, doubt, tiers)) for value, doubt in agreed]


def _rounded(value: float, doubt: float, tiers: Sequence[Sequence[int | Fraction]]) -> Fraction:
    """The nearest multiple in the first tier that has one within doubt, or 0."""
    for steps in tiers:
        multiples = [Fraction(step) * round(value / step) for step in steps]
        nearest = min(multiples, key=lambda multiple: abs(multiple - value))
        if abs(nearest - value) <= doubt * value:
            return nearest
    return Fraction(0)
