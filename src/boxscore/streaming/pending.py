"""Images that were accepted but not yet matched. Matching many at once is what makes it cheap."""

import math
from collections.abc import Sequence
from typing import Any
from zlib import crc32

import numpy as np

from boxscore.formats.federation.lvis import ABSENT, PARTLY_LABELLED
from boxscore.geometry import geometry_named
from boxscore.geometry.keypoints import COCO_SIGMAS
from boxscore.streaming.entries import (
    NOTHING_FOUND,
    Entries,
    image_id,
    required,
    shapes_in,
)
from boxscore.streaming.kernels.columns import Column
from boxscore.streaming.ledger import Ledger
from boxscore.streaming.plan import Plan
from boxscore.streaming.rows import Rows, box_column, object_columns
from boxscore.support.errors import InputError, show
from boxscore.support.options import Id
from boxscore.tables import (
    Classes,
    Encoded,
    Images,
    Masks,
    Origin,
    Poses,
    Predictions,
    Shapes,
    Truth,
    VerifiedLabels,
)
from boxscore.tables.ids import id_array, plain_id, positions
from boxscore.tables.layouts import layout_named

# How many rows may wait. Masks never do.
MOST_ROWS: dict[type[Shapes] | None, int] = {None: 1 << 17, Poses: 1 << 13, Masks: 0}
MOST_OTHER_ROWS = 1 << 15
# A target's lists of verified classes: whether each is present, and labelled exhaustively.
VERIFIED = {ABSENT: (False, True), "pos_category_ids": (True, True), PARTLY_LABELLED: (True, False)}


class Pending:
    """Copies of what `update` was given. All that could stop them being matched is checked.

    Attributes:
        image_ids: Empty where the images have none.
    """

    def __init__(self, plan: Plan) -> None:
        self._plan, self._kind = plan, geometry_named(plan.protocol.geometry).SHAPES
        self._vocabulary = vocabulary = plan.vocabulary
        objects, detections = object_columns(), [Column("scores")]
        if self._kind in (None, Poses):
            objects.append(box_column(plan.layouts[0], optional=self._kind is Poses))
        if self._kind is None:
            detections.append(box_column(plan.layouts[1]))
        self._objects = Rows("targets", vocabulary, objects, plan.layouts[0])
        self._detections = Rows("predictions", vocabulary, detections, plan.layouts[1])
        keys = VERIFIED if plan.protocol.federated else ()
        self._verified = {key: Rows("targets", vocabulary, label_key=key) for key in keys}
        self._shapes: dict[Rows, list[Shapes]] = {self._objects: [], self._detections: []}
        self._sizes: list[tuple[float, float]] = []
        self._reads_sizes = any(plan.normalised) or self._kind is Masks
        self.image_ids: list[Id] = []

    def __len__(self) -> int:
        return len(self._detections.ends) - 1

    @property
    def is_full(self) -> bool:
        """Whether it is time to match."""
        rows = self._objects.ends[-1] + self._detections.ends[-1] + len(self._objects.ends)
        return rows > MOST_ROWS.get(self._kind, MOST_OTHER_ROWS)

    def add(
        self, target: Entries, prediction: Entries, given_id: Any, index: int, ledger: Ledger
    ) -> None:
        """Add the image at `index` in its batch, and note it in `ledger`."""
        objects, prediction = self._objects, prediction or NOTHING_FOUND
        self._add_rows(objects, target, index, ledger)
        self._add_rows(self._detections, prediction, index, ledger)
        if self._kind is None:
            places = objects.last("boxes")
        else:
            places = self._add_shapes(objects, target, index, self._kind).hulls()
            self._add_shapes(self._detections, prediction, index, self._kind)
            if self._kind is Poses and len(places):
                ledger.note_habit("boxes", target.get("boxes") is not None, "targets", index)
        if self._reads_sizes:
            self._sizes.append(self._size(target, index, ledger))
        if self._verified:
            self._add_verified(target, index, ledger)
        elif ABSENT in target:
            ledger.habits["verified"] = True  # For the finding that these rules disregard it.
        own = _agreed_id((given_id, target.get("image_id"), prediction.get("image_id")), index)
        ledger.note_habit("ids", own is not None, "targets", index)
        if own is not None:
            ledger.note_image(own, crc32(places.data))
            self.image_ids.append(own)

    def keep(self, images: int) -> None:
        """Forget all but the first `images`."""
        for rows in self._objects, self._detections, *self._verified.values():
            rows.keep(images)
        for shapes in self._shapes.values():
            del shapes[images:]
        del self.image_ids[images:], self._sizes[images:]

    def tables(self, verified: bool) -> tuple[Truth, Predictions]:
        """The images, numbered as they came. Boxes are lent until the next `add`."""
        sizes = np.array(self._sizes, np.float64) if self._sizes else None
        images = Images(np.arange(len(self)), sizes=sizes)
        sides = self._objects, self._detections, *self._verified.values()
        labels = {rows: self._vocabulary.decode(rows.column(rows.label_key)) for rows in sides}
        classes = self._classes([own for encoded in labels.values() for own in encoded.values])

        def columns(rows: Rows) -> dict[str, Any]:
            return self._places(rows) | {
                "image_ids": Encoded(rows.images(), images.ids),
                "labels": labels[rows],
                "images": images,
                "classes": classes,
                "origin": rows.batch_origin(),
                "copy": False,
            }

        objects, detections = self._objects, self._detections
        is_federated = verified and bool(self._verified)
        truth = Truth(
            **columns(objects),
            area=objects.column("area"),
            crowd=objects.column("iscrowd"),
            difficult=np.logical_or(objects.column("difficult"), objects.column("ignore")),
            verified=self._verified_labels(labels, classes) if is_federated else None,
        )
        scores = detections.column("scores").copy()  # The match table keeps them.
        return truth, Predictions(**columns(detections), scores=scores)

    def _add_rows(self, rows: Rows, entries: Entries, index: int, ledger: Ledger) -> None:
        if not rows.append(entries, index):
            return
        vocabulary = self._vocabulary
        if vocabulary.declared is None:
            ledger.note_habit("names", rows.named, rows.side, index)
        elif rows is self._objects or not (rows.named or vocabulary.has_numbers):
            vocabulary.check_declared(rows.last(rows.label_key), rows.side, index)

    def _add_shapes(self, rows: Rows, entries: Entries, index: int, kind: type[Shapes]) -> Shapes:
        origin, count = rows.origin(index), rows.ends[-1] - rows.ends[-2]
        shapes = shapes_in(entries, origin, count, kind, not layout_named(rows.layout).normalised)
        if isinstance(shapes, Poses) and count:
            sigmas = len(self._plan.protocol.sigmas or COCO_SIGMAS)
            if shapes.points.shape[1] != sigmas:
                raise InputError(
                    f"{origin.name} has {shapes.points.shape[1]} keypoints per pose, but there are "
                    f"{sigmas} sigmas. Give one sigma per keypoint, with sigmas=."
                )
        self._shapes[rows].append(shapes)
        return shapes

    def _add_verified(self, target: Entries, index: int, ledger: Ledger) -> None:
        given = {key: target[key] for key in VERIFIED if target.get(key) is not None}
        ledger.note_habit("verified", bool(given), "targets", index)
        for key, rows in self._verified.items():
            self._add_rows(rows, {key: given.get(key, ())}, index, ledger)

    def _size(self, target: Entries, index: int, ledger: Ledger) -> tuple[float, float]:
        is_sized = target.get("width") is not None or target.get("height") is not None
        origin = self._objects.origin(index)
        if self._plan.needs_sizes and not is_sized:
            raise InputError(
                f'{origin.name} needs a "width" and a "height", to turn normalised coordinates '
                "into pixels."
            )
        if any(self._plan.normalised):
            ledger.note_habit("sizes", is_sized, "targets", index)
        if not is_sized:
            return math.nan, math.nan
        width, height = (_side(target, key, origin) for key in ("width", "height"))
        return width, height

    def _classes(self, used: Sequence[Id]) -> Classes:
        """As few classes as will do, so that a small batch costs little however many there are."""
        plan = self._plan
        if "hierarchy" in plan.options:  # It may speak of any class, and by name.
            everything = [*plan.declared.ids.tolist(), *used] if plan.declared else used
            return self._vocabulary.catalog(id_array(dict.fromkeys(everything)))
        return Classes(id_array(dict.fromkeys([*used, *(plan.chosen or ())[:1]])))

    def _places(self, rows: Rows) -> dict[str, Any]:
        places: dict[str, Any] = {"layout": rows.layout}
        if self._kind is None:
            return places | {"boxes": rows.column("boxes")}
        places["shapes"] = self._kind.concatenate(self._shapes[rows] or [self._kind.of(())])
        if self._kind is Poses and rows is self._objects:
            boxes = rows.column("boxes")
            places["boxes"] = None if np.isnan(boxes[:1]).any() else boxes
        return places

    def _verified_labels(self, labels: dict[Rows, Encoded], classes: Classes) -> VerifiedLabels:
        parts = []
        for key, rows in self._verified.items():
            codes, ids = labels[rows]
            label = positions(id_array(ids), classes.ids)[codes]
            flags = (np.full(len(label), flag) for flag in VERIFIED[key])
            parts.append((rows.images(), label, *flags))
        return VerifiedLabels(*map(np.concatenate, zip(*parts, strict=True)))


def _side(target: Entries, key: str, origin: Origin) -> float:
    given = required(target, key, origin)
    pixels = plain_id(given)
    if not isinstance(pixels, int) or not 0 < pixels < 2**31:
        raise InputError(f"{origin.name}: {key} must be a number of pixels, not {show(given)}.")
    return pixels


def _agreed_id(candidates: tuple[Any, ...], index: int) -> Id | None:
    """The id in `image_ids`, on the target or on the prediction. They must agree."""
    agreed = None
    for given in candidates:
        if given is not None:
            own = given if type(given) is int else image_id(given, "targets", index)
            if agreed is None:
                agreed = own
            elif own != agreed and str(own) != str(agreed):
                raise InputError(
                    f"targets[{index}] has two image ids, {show(agreed)} and {show(own)}. "
                    "List targets and predictions in the same order."
                )
    return agreed
