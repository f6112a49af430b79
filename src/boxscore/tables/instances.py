"""The two tables: one row per labelled object, and one row per detection."""

import copy as copying
from dataclasses import dataclass
from typing import Any, ClassVar, NamedTuple, Self

import numpy as np

from boxscore.support.arrays import MAX_ROWS, Array, Flags, Floats, Indices
from boxscore.support.errors import InputError
from boxscore.tables.catalogs import Catalog, Classes, Images
from boxscore.tables.columns import area_column, index_column, position_column, shape_column
from boxscore.tables.conversion import flag_column, float_column
from boxscore.tables.ids import recode
from boxscore.tables.layouts import NORMALISED_SUFFIX, check_sizes, layout_named
from boxscore.tables.masks import Masks
from boxscore.tables.origin import Origin
from boxscore.tables.shapes import Poses, Shapes


class VerifiedLabels(NamedTuple):
    """The (image, class) pairs that annotators checked, in a federated dataset such as LVIS.

    `image` and `label` are positions in the truth's `images` and `classes`.
    """

    image: Indices
    label: Indices
    present: Flags
    exhaustive: Flags


@dataclass(frozen=True, eq=False, init=False, repr=False)
class Instances:
    """What truth and predictions share.

    Attributes:
        images, classes: The images and classes, which may include some that no row uses.
        image, label: Each row's position in `images` and `classes`.
        boxes: [N, 4] float64, exactly as given, in `layout`.
        shapes: Masks, poses or oriented boxes, for geometries other than boxes.
        origin: Where the rows came from.
    """

    images: Images
    classes: Classes
    image: Indices
    label: Indices
    boxes: Floats
    layout: str
    shapes: Shapes | None
    origin: Origin

    ROW_COLUMNS: ClassVar[tuple[str, ...]] = ("image", "label", "boxes", "shapes")

    def __len__(self) -> int:
        return len(self.image)

    def __repr__(self) -> str:
        counts = f"{len(self):,} rows, {len(self.images):,} images, {len(self.classes):,} classes"
        return f"<{type(self).__name__} from {self.origin.name!r}: {counts}>"

    @property
    def normalised(self) -> bool:
        """Whether coordinates are fractions of the image instead of pixels."""
        return layout_named(self.layout).normalised

    def replace(self, **changes: Any) -> Self:
        """A table that shares every column but the changed ones, which are checked on use."""
        changed = copying.copy(self)
        changed._set(**changes)
        return changed

    def checked(self) -> Self:
        """This table as kernels need it. A caller may have replaced or changed its columns."""
        origin = self.origin
        image = position_column(self.image, "image", -1, self.images, origin)
        shapes: object = self.shapes
        if shapes is not None and not (isinstance(shapes, Shapes) and len(shapes) == len(image)):
            raise InputError(f"{origin.name}: shapes must be a table's own, one for each row.")
        return self.replace(
            image=image,
            label=position_column(self.label, "label", len(image), self.classes, origin),
            boxes=float_column(self.boxes, "boxes", (len(image), 4), origin, copy=False),
        )

    def take(self, rows: Array) -> Self:
        """The rows at some positions, or where a mask is true. Images and classes all stay."""
        columns = {name: getattr(self, name) for name in self.ROW_COLUMNS}
        taken = {name: column[rows] for name, column in columns.items() if column is not None}
        return self.replace(**taken, origin=Origin(self.origin.name, unit="selected row"))

    def reindex(self, axis: str, catalog: Catalog, new_position: Array) -> Self:
        """Point rows into another catalog. `axis` is "image" or "label".

        Rows whose entry has the new position -1 are dropped.
        """
        table = self
        if (new_position < 0).any() and not (
            kept := (new_position >= 0)[getattr(self, axis)]
        ).all():
            table = self.take(kept)
        codes = recode(getattr(table, axis), new_position)
        return table.replace(**{axis: codes, "images" if axis == "image" else "classes": catalog})

    def check_sizes(self) -> None:
        """Refuse negative widths and heights.

        Construction leaves this until the layout is final, since a wrong layout is the usual cause.
        """
        check_sizes(self.boxes, self.layout, self.origin)

    def _set_ids(
        self,
        image_ids: Any,
        labels: Any,
        images: Images | None,
        classes: Classes | None,
        origin: Origin,
    ) -> None:
        image, images = index_column(image_ids, "image id", images, Images, origin)
        label, classes = index_column(labels, "class", classes, Classes, origin)
        if len(image) != len(label):
            raise InputError(
                f"{origin.name}: found {len(image)} image ids but {len(label)} labels."
            )
        if len(image) > MAX_ROWS:
            raise InputError(f"{origin.name}: one table holds at most {MAX_ROWS:,} rows.")
        self._set(images=images, classes=classes, image=image, label=label, origin=origin)

    def _set_places(
        self, boxes: Any, layout: str | None, raw: dict[str, Any], shapes: Any, copy: bool
    ) -> None:
        name = self.origin.name
        normalised = layout is not None and layout_named(layout).normalised
        shapes = shape_column(raw | {"shapes": shapes}, len(self), normalised, self.origin, copy)
        if boxes is None:
            if shapes is None:
                raise InputError(f"{name}: give boxes, or {' or '.join(raw)}.")
            boxes, layout = self.boxes_around(shapes), "xywh" + NORMALISED_SUFFIX * normalised
            if normalised and isinstance(shapes, Masks):
                boxes = boxes / np.tile(np.maximum(shapes.sizes[:, ::-1], 1), 2)
        elif layout is None:
            raise InputError(
                f"{name}: say what the four numbers of a box are, "
                'with layout="xyxy", "xywh" or "cxcywh".'
            )
        boxes = float_column(boxes, "boxes", (len(self), 4), self.origin, copy)
        self._set(boxes=boxes, layout=layout, shapes=shapes)

    @staticmethod
    def boxes_around(shapes: Shapes) -> Floats:
        """The xywh boxes of rows that come with only a shape."""
        return shapes.hulls()

    def _set(self, **values: Any) -> None:
        self.__dict__.update(values)


@dataclass(frozen=True, eq=False, init=False, repr=False)
class Truth(Instances):
    """Labelled objects. `read_truth` makes one from files.

    Args:
        image_ids, labels: Per object, its image and class: whole numbers or strings.
        boxes: [N, 4] numbers.
        layout: What those numbers are: "xyxy", "xywh", "cxcywh" and so on.
        masks, keypoints, corners, rotated: One kind of shape, for the other geometries; see
            `Masks.of`, `Poses.of`, `Quads.of` and `Quads.of_rotated`. Boxes are then optional.
        shapes: In their place, a column that is already built, such as another table's `shapes`.
        area: Per object, the area that decides its size range. NaN or None: the shape's own.
        crowd: Per object, whether it marks a crowd (COCO) or a group (Open Images).
        difficult: Per object, VOC's `difficult` or LVIS's `ignore`.
        verified: What was checked in each image of a federated dataset.
        repeated_ids: How many annotations in the source repeat an earlier one's id.
        images: All images, where some have no objects: `Images.of(ids)`.
        classes: All classes, with their names: `Classes.of(ids, names)`.
        copy: False lends the arrays instead, and they must then stay unchanged.
    """

    area: Floats | None
    crowd: Flags
    difficult: Flags
    verified: VerifiedLabels | None
    repeated_ids: int

    ROW_COLUMNS = (*Instances.ROW_COLUMNS, "area", "crowd", "difficult")

    def __init__(
        self,
        *,
        image_ids: Any,
        labels: Any,
        boxes: Any = None,
        layout: str | None = None,
        masks: Any = None,
        keypoints: Any = None,
        corners: Any = None,
        rotated: Any = None,
        shapes: Shapes | None = None,
        area: Any = None,
        crowd: Any = None,
        difficult: Any = None,
        verified: VerifiedLabels | None = None,
        repeated_ids: int = 0,
        images: Images | None = None,
        classes: Classes | None = None,
        origin: Origin | None = None,
        copy: bool = True,
    ) -> None:
        origin = origin or Origin("truth", unit="row")
        self._set_ids(image_ids, labels, images, classes, origin)
        raw = {"masks": masks, "keypoints": keypoints, "corners": corners, "rotated": rotated}
        self._set_places(boxes, layout, raw, shapes, copy)
        self._set_marks(area, crowd, difficult, verified)
        self._set(repeated_ids=repeated_ids)

    def checked(self) -> Truth:
        table = super().checked()
        table._set_marks(self.area, self.crowd, self.difficult, self.verified)
        return table

    def reindex(self, axis: str, catalog: Catalog, new_position: Array) -> Truth:
        table = super().reindex(axis, catalog, new_position)
        if self.verified is None:
            return table
        codes = recode(getattr(self.verified, axis), new_position)
        moved: list[Any] = list((self.verified._asdict() | {axis: codes}).values())
        return table.replace(verified=VerifiedLabels(*(column[codes >= 0] for column in moved)))

    @staticmethod
    def boxes_around(shapes: Shapes) -> Floats:
        return shapes.hulls(labelled_only=True) if isinstance(shapes, Poses) else shapes.hulls()

    def _set_marks(self, area: Any, crowd: Any, difficult: Any, verified: Any) -> None:
        self._set(
            area=None if area is None else area_column(area, len(self), self.origin),
            crowd=flag_column(crowd, "crowd", len(self), self.origin),
            difficult=flag_column(difficult, "difficult", len(self), self.origin),
            verified=None if verified is None else self._checked(verified),
        )

    def _checked(self, verified: VerifiedLabels) -> VerifiedLabels:
        if not isinstance(verified, VerifiedLabels):
            raise InputError(f"{self.origin.name}: verified must be a `VerifiedLabels`.")
        origin = Origin(self.origin.name, unit="verified label")
        image = position_column(verified.image, "image", -1, self.images, origin)
        return VerifiedLabels(
            image,
            position_column(verified.label, "label", len(image), self.classes, origin),
            flag_column(verified.present, "present", len(image), origin),
            flag_column(verified.exhaustive, "exhaustive", len(image), origin),
        )


@dataclass(frozen=True, eq=False, init=False, repr=False)
class Predictions(Instances):
    """Detections, as columns of lists, arrays or tensors.

    Args:
        image_ids, labels: Per detection, its image and class: whole numbers or strings.
        scores: Per detection, its confidence, on any scale.
        boxes: [N, 4] numbers.
        layout: What those numbers are: "xyxy", "xywh", "cxcywh" and so on.
        masks, keypoints, corners, rotated: One kind of shape, for the other geometries; see
            `Masks.of`, `Poses.of`, `Quads.of` and `Quads.of_rotated`. Boxes are then optional.
        shapes: In their place, a column that is already built, such as another table's `shapes`.
        copy: False lends the arrays instead, and they must then stay unchanged.

    >>> boxes = [[0, 0, 5, 5], [9, 9, 4, 4]]
    >>> Predictions(image_ids=[7, 8], labels=[1, 2], scores=[0.9, 0.4], boxes=boxes, layout="xywh")
    <Predictions from 'predictions': 2 rows, 2 images, 2 classes>
    """

    scores: Floats
    # Where boxes were drawn around masks, the masks' areas. COCO sizes such boxes by those.
    mask_area: Floats | None = None
    # The geometry whose shapes supplied the boxes, where the source had none and boxes are scored.
    boxes_from: str | None = None

    ROW_COLUMNS = (*Instances.ROW_COLUMNS, "scores", "mask_area")

    def __init__(
        self,
        *,
        image_ids: Any,
        labels: Any,
        scores: Any,
        boxes: Any = None,
        layout: str | None = None,
        masks: Any = None,
        keypoints: Any = None,
        corners: Any = None,
        rotated: Any = None,
        shapes: Shapes | None = None,
        images: Images | None = None,
        classes: Classes | None = None,
        origin: Origin | None = None,
        copy: bool = True,
    ) -> None:
        origin = origin or Origin("predictions", unit="row")
        self._set_ids(image_ids, labels, images, classes, origin)
        raw = {"masks": masks, "keypoints": keypoints, "corners": corners, "rotated": rotated}
        self._set_places(boxes, layout, raw, shapes, copy)
        self._set(scores=float_column(scores, "scores", (len(self),), self.origin, copy))

    def checked(self) -> Predictions:
        table = super().checked()
        for name in ["scores"] + ["mask_area"] * (self.mask_area is not None):
            column = float_column(getattr(self, name), name, (len(table),), self.origin, False)
            table._set(**{name: column})
        return table
