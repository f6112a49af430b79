"""What callers hold for one image, as a dict with torchvision's keys."""

import sys
from collections.abc import Iterable, Mapping, Sequence
from typing import Any

from boxscore.support.errors import InputError, show, show_some
from boxscore.support.options import Id
from boxscore.tables import Masks, Origin, Quads, Shapes
from boxscore.tables.ids import plain_id

type Entries = Mapping[str, Any]

NOTHING_FOUND: Entries = dict.fromkeys(("labels", "scores", "boxes"), ())
# Where torchvision's evaluation cuts a mask of probabilities.
MASK_CUTOFF = 0.5


def images_of(batch: Any, side: str, layout: str) -> Sequence[Entries]:
    """One dict per image. A lone image is a batch of one."""
    if type(batch) is not list:
        is_one = isinstance(batch, Mapping | str) or not isinstance(batch, Iterable)
        batch = [batch] if is_one or _is_supervision(batch) else list(batch)
    return [
        image if type(image) is dict else _as_dict(image, f"{side}[{index}]", layout)
        for index, image in enumerate(batch)
    ]


def required(entries: Entries, key: str, origin: Origin) -> Any:
    """An entry that must be there."""
    if (value := entries.get(key)) is None:
        present = show_some((name for name in entries if entries[name] is not None), most=8)
        order = " Targets come first, then predictions." if key == "scores" else ""
        raise InputError(f'{origin.name} has no "{key}". Its keys are: {present or "none"}.{order}')
    return value


def image_id(given: Any, side: str, index: int) -> Id:
    """An id, from a number, a string, or an array or tensor that holds one."""
    if (own := plain_id(given)) is None:
        if isinstance(given, list | tuple) and len(given) == 1:
            return image_id(given[0], side, index)
        raise InputError(
            f"{side}[{index}]: an image id must be a whole number or a string, not {show(given)}."
        )
    return own


def masks_in(entries: Entries, origin: Origin, rows: int) -> Masks:
    """An image's masks, as runs or polygons."""
    return _counted(Masks.of(_binary(_entry(entries, "masks", origin, rows)), origin), origin, rows)


def shapes_in(
    entries: Entries, origin: Origin, rows: int, kind: type[Shapes], pixels: bool
) -> Shapes:
    """An image's shapes, sharing no memory with the caller's."""
    if kind is Masks:
        return masks_in(entries, origin, rows)
    if kind is Quads:
        return _counted(_quads_in(entries, origin, rows, pixels), origin, rows)
    return _counted(kind.of(_entry(entries, kind.GEOMETRY, origin, rows), origin), origin, rows)


def _quads_in(entries: Entries, origin: Origin, rows: int, pixels: bool) -> Quads:
    if entries.get("rotated") is not None:
        if not pixels:
            raise InputError(f"{origin.name}: give rotated boxes in pixels, or give their corners.")
        return Quads.of_rotated(entries["rotated"], origin)
    if entries.get("corners") is None and rows:
        raise InputError(
            f'{origin.name} has no "corners" ([N, 4, 2] or [N, 8]) or "rotated" '
            "([N, 5]: centre, size, and angle in radians), one of which oriented boxes need."
        )
    return Quads.of(_entry(entries, "corners", origin, rows), origin)


def _entry(entries: Entries, key: str, origin: Origin, rows: int) -> Any:
    return required(entries, key, origin) if rows or entries.get(key) is not None else ()


def _counted[S: Shapes](shapes: S, origin: Origin, rows: int) -> S:
    if len(shapes) != rows:
        raise InputError(f"{origin.name}: found {rows} labels but {len(shapes)} shapes.")
    return shapes


def _binary(masks: Any) -> Any:
    """Cut probabilities where they are, so that a quarter as much leaves an accelerator."""
    if "float" in str(getattr(masks, "dtype", "")) and all(masks.shape):
        return masks > MASK_CUTOFF if 0 <= masks.min() <= masks.max() <= 1 else masks
    return masks


def _is_supervision(value: Any) -> bool:
    return isinstance(value, getattr(sys.modules.get("supervision"), "Detections", ()))


def _as_dict(image: Any, name: str, layout: str) -> Entries:
    if isinstance(image, Mapping):
        return image
    if not _is_supervision(image):
        raise InputError(
            f"{name} must be a dict of one image's arrays, or a supervision.Detections, "
            f"but found {show(image)}."
        )
    if not layout.startswith("xyxy"):
        raise InputError(f"{name}: a supervision.Detections holds xyxy boxes, not {layout}.")
    if not len(image):
        return {**image.metadata, **NOTHING_FOUND}
    return {
        **image.metadata,
        **image.data,
        "boxes": image.xyxy,
        "labels": image.data.get("class_name") if image.class_id is None else image.class_id,
        "scores": image.confidence,
        "masks": image.mask,
        "corners": image.data.get("xyxyxyxy"),
    }
