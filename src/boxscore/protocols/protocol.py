"""The rules in which benchmarks differ."""

import math
from dataclasses import dataclass
from enum import Enum
from functools import cached_property
from typing import Literal, NamedTuple

from boxscore.protocols.integrals import Integral

NO_CAP = 2**31 - 1
# COCO lowers a threshold of 1 to this, so that rounding cannot keep equal boxes apart.
HIGHEST_BAR = 1 - 1e-10
# Typed thresholds, `np.arange` and `np.linspace` disagree in the last digits, float32 sooner.
SAME_THRESHOLD = 1e-6


class Treatment(Enum):
    """What a protocol does with an object marked as a crowd, or as difficult."""

    ORDINARY = "ordinary"
    """The mark is disregarded."""
    DROPPED = "dropped"
    """As if the object were not there."""
    IGNORED = "ignored"
    """It need not be found, and it excuses one detection."""
    NEUTRAL = "neutral"
    """It need not be found, and it excuses any number of detections."""
    REGION = "region"
    """Like NEUTRAL, with overlap measured as the share of the detection that lies inside it."""
    GROUP = "group"
    """A region that counts as one object: its best detection is a hit, and the rest are excused."""


class SizeRange(NamedTuple):
    """Areas from `low` to `high` square pixels, both included."""

    name: str
    low: float
    high: float


EVERY_SIZE = SizeRange("all", 0, math.inf)


@dataclass(frozen=True)
class Protocol:
    """One benchmark's rules. Vary one with `dataclasses.replace`.

    Attributes:
        thresholds: The IoU thresholds that AP is averaged over.
        integral: How a precision-recall curve becomes AP.
        strict: Whether IoU must exceed a threshold, instead of reaching it.
        inclusive_pixels: Whether both ends lie inside a box, which adds 1 to each side.
        box_form: The layout that the reference computes IoU in.
        second_choice: Whether a detection whose best object is taken may claim the next best.
        last_object_wins: Whether, between objects of equal IoU, the last is chosen or the first.
        crowds, difficult: What becomes of objects with those marks.
        federated: Whether a detection is scored only where its class was verified, as present or
            absent, on its image. Truth without verified labels counts as verified everywhere.
        drops_empty_objects, drops_empty_detections: Whether those without area are left out.
        caps: Rising limits on detections. AP uses the last; recall is reported at each.
        cap_scope: Whether a cap counts per image and class, or per image.
        size_ranges: The first gives the headline figures, and the others are reported by name.
        tie_order: Whether equal scores rank by image id and then input order, or by input order.
        precision_epsilon: What the reference adds to precision's divisor.
        named_thresholds: Thresholds that get a figure of their own, such as mAP50.
        named_recalls: Whether those thresholds get a recall figure too, as COCO's keypoints do.
        by_frequency: Whether AP is also reported for rare, common and frequent classes.
        geometry: What is compared.
        sigmas: OKS constants, or None for COCO's.
    """

    name: str
    thresholds: tuple[float, ...]
    integral: Integral
    strict: bool = False
    inclusive_pixels: bool = False
    box_form: Literal["xywh", "xyxy"] = "xyxy"
    second_choice: bool = False
    last_object_wins: bool = False
    crowds: Treatment = Treatment.NEUTRAL
    difficult: Treatment = Treatment.NEUTRAL
    federated: bool = False
    drops_empty_objects: bool = False
    drops_empty_detections: bool = False
    caps: tuple[int, ...] = (NO_CAP,)
    cap_scope: Literal["class", "image"] = "class"
    size_ranges: tuple[SizeRange, ...] = (EVERY_SIZE,)
    tie_order: Literal["image", "input"] = "input"
    precision_epsilon: float = 0.0
    named_thresholds: tuple[float, ...] = ()
    named_recalls: bool = False
    by_frequency: bool = False
    geometry: str = "box"
    sigmas: tuple[float, ...] | None = None

    @property
    def bars(self) -> list[float]:
        """Per threshold, the least similarity that passes."""
        if self.strict:
            return [math.nextafter(threshold, math.inf) for threshold in self.thresholds]
        return [min(threshold, HIGHEST_BAR) for threshold in self.thresholds]

    def threshold_index(self, iou: float) -> int | None:
        """The position of `iou` among the thresholds, if it is one."""
        distance, index = min((abs(t - iou), index) for index, t in enumerate(self.thresholds))
        return index if distance <= SAME_THRESHOLD else None

    @cached_property
    def main_threshold(self) -> int:
        """The position of the threshold at which hits and misses are counted: 0.5, or the first."""
        return self.threshold_index(0.5) or 0
