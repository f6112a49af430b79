"""The settings of a `COCOeval`, and their translation into a protocol."""

from __future__ import annotations

import copy
from dataclasses import replace
from typing import Any

import numpy as np

from boxscore.geometry.keypoints import COCO_SIGMAS
from boxscore.protocols import NO_CAP, Protocol, SizeRange, Treatment, resolve_protocol
from boxscore.protocols.custom import MOST_SIZE_RANGES
from boxscore.protocols.registry import COCO, COCO_KEYPOINTS
from boxscore.support.arrays import Array, Floats
from boxscore.support.errors import InputError, choose, show
from boxscore.tables import Origin
from boxscore.tables.conversion import float_column
from boxscore.tables.ids import encode, sorting_order

GEOMETRY_OF = {"bbox": "box", "segm": "mask", "keypoints": "keypoints"}


class Params:
    """What to evaluate. Change the attributes before `COCOeval.evaluate`.

    Attributes:
        imgIds, catIds: The images and categories that are scored.
        iouThrs: The IoU thresholds.
        recThrs: The recalls at which precision is sampled.
        maxDets: Caps on the detections of one image and category.
        areaRng, areaRngLbl: Size ranges as [low, high] areas, and their names.
        useCats: 0 treats all the categories as one.
        iouType: "bbox", "segm" or "keypoints".
        kpt_oks_sigmas: For keypoints, the OKS constant of each.
        useSegm: An old spelling of `iouType`, which wins unless it is None.
    """

    def __init__(self, iouType: str = "segm") -> None:
        if choose("iouType", iouType, GEOMETRY_OF) == "keypoints":
            self.setKpParams()
        else:
            self.setDetParams()
        self.iouType = iouType
        self.useSegm: int | None = None

    def setDetParams(self) -> None:
        """Reset to COCO's settings for boxes and masks."""
        self._reset(COCO)

    def setKpParams(self) -> None:
        """Reset to COCO's settings for keypoints."""
        self._reset(COCO_KEYPOINTS)
        self.kpt_oks_sigmas: Any = np.array(COCO_SIGMAS)

    def _reset(self, protocol: Protocol) -> None:
        self.imgIds: Any = []
        self.catIds: Any = []
        self.iouThrs: Any = np.array(protocol.thresholds)
        self.recThrs: Any = np.array(protocol.integral.grid)
        self.maxDets: Any = list(protocol.caps)
        self.areaRng: Any = [[size.low, size.high] for size in protocol.size_ranges]
        self.areaRngLbl: Any = [size.name for size in protocol.size_ranges]
        self.useCats = 1


def snapshot(params: Params) -> Params:
    """A deep copy that does not visit each of many thousand ids."""
    lists = [ids for ids in (params.imgIds, params.catIds) if isinstance(ids, list)]
    return copy.deepcopy(params, {id(ids): ids.copy() for ids in lists})


def distinct_ids(given: Any, name: str) -> Array:
    """One id or several, without repeats, in the order given."""
    if not isinstance(given, list):
        given = list(given) if isinstance(given, set | type({}.keys())) else np.ravel(given)
    elif set(map(type, given)) == {np.int64}:  # As `evaluate` leaves them.
        given = np.array(given)
    return encode(given, "an id", Origin(f"params.{name}", unit="entry"))[1]


def sorted_ids(given: Any, name: str) -> Array:
    """The same, rising."""
    ids = distinct_ids(given, name)
    rising: Array = ids[sorting_order(ids)]
    return rising


def categories_of(params: Params) -> list[Any]:
    """The category axis of `evalImgs` and `eval`."""
    return list(params.catIds) if params.useCats else [-1]


def recall_grid(params: Params) -> Floats:
    """`recThrs`, checked."""
    grid = float_column(params.recThrs, "it", (-1,), Origin("params.recThrs", unit="value"))
    if not len(grid):
        raise InputError("params.recThrs needs at least one recall.")
    return grid


def protocol_of(params: Params) -> Protocol:
    """COCO's rules under these settings, with the recalls and the distinct caps in rising order.

    An annotation's `ignore` flag reaches the engine as `difficult`.
    """
    caps = [min(cap, NO_CAP) for cap in params.maxDets]
    checked = resolve_protocol({"iou": params.iouThrs, "max_detections": caps})
    geometry = choose("iouType", params.iouType, GEOMETRY_OF)
    if geometry == "keypoints" and hasattr(params, "kpt_oks_sigmas"):
        checked = resolve_protocol({"protocol": checked, "sigmas": params.kpt_oks_sigmas})
    return replace(
        checked,
        geometry=geometry,
        difficult=Treatment.IGNORED,
        size_ranges=size_ranges(params.areaRng),
        integral=replace(COCO.integral, grid=tuple(sorted(recall_grid(params).tolist()))),
    )


def size_ranges(given: Any) -> tuple[SizeRange, ...]:
    """`areaRng`, checked. The ranges have no names, since `areaRngLbl` need not keep up."""
    try:
        ranges = tuple(SizeRange("", float(low), float(high)) for low, high in given)
    except (TypeError, ValueError):
        ranges = ()
    if not 1 <= len(ranges) <= MOST_SIZE_RANGES:
        raise InputError(
            f"params.areaRng is a list of 1 to {MOST_SIZE_RANGES} [low, high] pairs, "
            f"but found {show(given)}."
        )
    return ranges
