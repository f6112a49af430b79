"""Every option of an evaluation. Python spells `--max-detections` as `max_detections`."""

from __future__ import annotations

import os
from collections.abc import Iterable, Iterator, Mapping, Sequence, Set
from typing import TYPE_CHECKING, Any, TypedDict, cast

import numpy as np

from boxscore.support.errors import InputError, choose, show

if TYPE_CHECKING:
    from boxscore.protocols import Protocol

type PathLike = str | os.PathLike[str]
type Id = int | str

# Any string would count as true, even "false".
SWITCHES = "class_agnostic", "as_is"


class Options(TypedDict, total=False):
    """The keyword options of `evaluate`. All are optional."""

    protocol: str | Protocol
    """The benchmark whose rules apply. Default: "coco"."""
    geometry: str
    """What is compared: "box" (the default), "mask", "keypoints" or "oriented"."""
    iou: float | Sequence[float]
    """IoU thresholds, in place of the protocol's."""
    max_detections: int | Sequence[int] | None
    """The detection cap, several caps, or None for no cap."""
    size_ranges: Mapping[str, tuple[float, float]]
    """Named ranges of object area in square pixels, both ends included."""
    image_set: PathLike | Iterable[Id]
    """Score only these images: their ids or names, or a file that lists one per line."""
    classes: Iterable[Id]
    """Score only these classes, given by name or id."""
    class_agnostic: bool
    """Treat all classes as one."""
    score_cutoff: float
    """Count hits, false alarms and misses among detections scored at least this. AP ignores it."""
    sigmas: Sequence[float]
    """Per-keypoint OKS constants, for a skeleton other than COCO's."""

    truth_format: str
    """The truth's format, where it should not be recognised from the content."""
    pred_format: str
    """The predictions' format, likewise."""
    truth_boxes: str
    """The layout of the truth's four numbers, such as "xyxy" or "cxcywh-norm"."""
    pred_boxes: str
    """The layout of the predictions' four numbers."""
    pred_resize: str
    """The frame that predictions are in, if not the image's: "640x640" or "letterbox:640x640"."""
    images: PathLike | Mapping[str, Sequence[float]]
    """Image sizes: a folder of images, or a JSON file or mapping of name to [width, height]."""
    names: PathLike | Sequence[str] | Mapping[int, str]
    """Class names for a side that has only class numbers."""
    class_map: PathLike | Mapping[Any, Id]
    """How predicted classes become the truth's: "+1", "index", "0=3,1=cat", a file or a mapping."""
    image_join: str
    """What pairs images: "id" or "name". Default: ids, else file names."""
    annotator: str
    """Whose work to read where a Label Studio task has several: a user, a model or "latest"."""
    split: str
    """The part of a dataset to read, such as "val" or "test"."""
    columns: Mapping[str, str]
    """Which column of a table holds each field, such as {"score": "p"}."""
    image_labels: PathLike
    """Open Images' CSV of verified image-level labels."""
    hierarchy: PathLike
    """Open Images' JSON class hierarchy."""

    as_is: bool
    """Score even when the input looks misread."""
    threads: int
    """How many threads to use. Default: $BOXSCORE_THREADS, else the CPUs available, up to 8."""


def settle_options(given: Options) -> Options:
    """Refuse a misspelt option, drop those set to None, and turn iterators into lists."""
    settled = {}
    for name, value in given.items():
        choose("option", name, Options.__annotations__)
        if name in SWITCHES and not isinstance(value, bool | int | np.bool_ | None):
            raise InputError(f"{name} must be True or False, not {show(value)}.")
        if value is not None or name == "max_detections":  # There, None means no cap.
            settled[name] = list(value) if isinstance(value, Iterator | Set) else value
    return cast("Options", settled)


def flag_of(option: str) -> str:
    """An option as the command spells it."""
    return "--" + option.replace("_", "-")
