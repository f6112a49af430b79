"""The settings of a `COCOeval`, and their translation into a protocol."""

import copy
import math
from contextlib import suppress
from dataclasses import replace
from functools import lru_cache
from typing import Any

import numpy as np

from boxscore.geometry.keypoints import COCO_SIGMAS
from boxscore.protocols import NO_CAP, Protocol, SizeRange, Treatment, resolve_protocol
from boxscore.protocols.custom import MOST_SIZE_RANGES
from boxscore.protocols.registry import COCO, COCO_KEYPOINTS
from boxscore.support.arrays import Array
from boxscore.support.errors import InputError, choose, show
from boxscore.tables import Origin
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
    """A copy that later edits do not reach. Unlike `deepcopy`, it does not visit each id."""
    twin = copy.copy(params)
    for name, value in vars(params).items():
        if isinstance(value, list | np.ndarray):
            setattr(twin, name, value.copy())
    twin.areaRng = list(map(copy.copy, params.areaRng))
    return twin


def distinct_ids(given: Any, name: str) -> Array:
    """One id or several, without repeats, in the order given."""
    if not isinstance(given, list):
        given = list(given) if isinstance(given, set | type({}.keys())) else np.ravel(given)
    elif set(map(type, given)) <= {int, np.int64}:  # `evaluate` leaves NumPy's.
        with suppress(OverflowError):
            given = np.array(given, np.int64)
            if (given[1:] > given[:-1]).all():
                return given  # type: ignore[no-any-return]
    return encode(given, "an id", Origin(f"params.{name}", unit="entry"))[1]


def sorted_ids(given: Any, name: str) -> Array:
    """The same, rising."""
    ids = distinct_ids(given, name)
    rising: Array = ids[sorting_order(ids)]
    return rising


def categories_of(params: Params) -> list[Any]:
    """The category axis of `evalImgs` and `eval`."""
    return list(params.catIds) if params.useCats else [-1]


def numbers_in(params: Params, name: str) -> tuple[float, ...]:
    """A setting that is one or more numbers."""
    given = getattr(params, name)
    with suppress(TypeError, ValueError, OverflowError):
        numbers = np.array(given, np.float64, ndmin=1).tolist()
        if numbers and math.isfinite(sum(numbers)):
            return tuple(numbers)
    raise InputError(f"params.{name} is one or more finite numbers, but found {show(given)}.")


def protocol_of(params: Params) -> Protocol:
    """COCO's rules under these settings, with the recalls and the distinct caps in rising order.

    An annotation's `ignore` flag reaches the engine as `difficult`.
    """
    geometry = choose("iouType", params.iouType, GEOMETRY_OF)
    has_sigmas = geometry == "keypoints" and hasattr(params, "kpt_oks_sigmas")
    return _protocol(
        geometry,
        numbers_in(params, "iouThrs"),
        numbers_in(params, "recThrs"),
        tuple(min(cap, NO_CAP) for cap in params.maxDets),
        _size_ranges(params.areaRng),
        numbers_in(params, "kpt_oks_sigmas") if has_sigmas else None,
    )


@lru_cache(maxsize=16)  # Training loops ask once for each batch.
def _protocol(
    geometry: str, thresholds: Any, recalls: Any, caps: Any, ranges: Any, sigmas: Any
) -> Protocol:
    return replace(
        resolve_protocol({"iou": thresholds, "max_detections": caps}),
        geometry=geometry,
        difficult=Treatment.IGNORED,
        size_ranges=ranges,
        integral=replace(COCO.integral, grid=tuple(sorted(recalls))),
        sigmas=sigmas,
    )


def _size_ranges(given: Any) -> tuple[SizeRange, ...]:
    """`areaRng`, checked. The ranges have no names, since `areaRngLbl` need not keep up."""
    try:
        ranges = tuple(SizeRange("", float(low), float(high)) for low, high in given)
    except TypeError, ValueError:
        ranges = ()
    if not 1 <= len(ranges) <= MOST_SIZE_RANGES:
        raise InputError(
            f"params.areaRng is a list of 1 to {MOST_SIZE_RANGES} [low, high] pairs, "
            f"but found {show(given)}."
        )
    return ranges
