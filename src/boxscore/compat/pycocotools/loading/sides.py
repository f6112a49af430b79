"""One side of an evaluation as a table, with what pycocotools reads beyond the shapes."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from functools import cached_property, partial
from typing import Any

import numpy as np

from boxscore.formats.coco.fields import Field, FlagField, IdField, NumberField, gather_columns
from boxscore.formats.coco.shapes import boxes_of, shape_reader
from boxscore.support.arrays import Array, Floats
from boxscore.tables import Classes, Images, Origin, Poses, Predictions, Truth
from boxscore.tables.ids import positions, recode

# For each geometry, the key of an annotation that holds its shape.
SHAPE_KEYS = {"box": "bbox", "mask": "segmentation", "keypoints": "keypoints"}


class Ids:
    """The ids of some annotations. Only `evalImgs` shows them, so they are read when it asks."""

    def __init__(self, read: Callable[[Any], Any], annotations: Any) -> None:
        self._read, self._annotations = read, annotations

    @cached_property
    def values(self) -> Array:
        """Python objects."""
        return np.fromiter(self._read(self._annotations), object)


@dataclass(frozen=True, eq=False)
class Side[T: (Truth, Predictions)]:
    """Objects or detections.

    Attributes:
        all_ids: The annotation ids of the rows first read. None: they count from 1.
        area: The detections' stored areas, NaN or None for the shape's own.
        rows: Which of the rows first read these are. None: all.
        marked_ignore: How many of those have an "ignore" flag that has no effect.
    """

    table: T
    all_ids: Ids | None = None
    area: Floats | None = None
    rows: Array | None = None
    marked_ignore: int = 0

    def ids(self) -> Array:
        """Each row's annotation id."""
        rows = np.arange(len(self.table)) if self.rows is None else self.rows
        return rows + 1 if self.all_ids is None else self.all_ids.values[rows]

    def on(self, images: Images, classes: Classes) -> Side[T]:
        """The rows of these images and classes, pointing into them."""
        table = self.table
        new_image = positions(table.images.ids, images.ids)
        new_label = positions(table.classes.ids, classes.ids)
        side = self
        if min(new_image.min(initial=0), new_label.min(initial=0)) < 0:
            side = self.take(
                np.flatnonzero((new_image >= 0)[table.image] & (new_label >= 0)[table.label])
            )
        image, label = recode(side.table.image, new_image), recode(side.table.label, new_label)
        table = side.table.replace(images=images, classes=classes, image=image, label=label)
        return replace(side, table=table)

    def as_one_class(self) -> Side[T]:
        """All in the class -1. Rows follow the order of their classes, which then breaks ties."""
        side = self.take(np.argsort(self.table.label, kind="stable"))
        label = np.zeros(len(side.table), np.int32)
        return replace(side, table=side.table.replace(classes=Classes(np.array([-1])), label=label))

    def take(self, rows: Array) -> Side[T]:
        """The rows at these positions."""
        return Side(
            self.table.take(rows),
            self.all_ids,
            None if self.area is None else self.area[rows],
            rows if self.rows is None else self.rows[rows],
        )


def fields_of(
    kind: type, geometry: str, stored_area: bool = True, sample: Any = b""
) -> list[Field]:
    """What is read from each annotation. A `sample`, which is some of a file or one dict, gives
    the length of a pose. Poses are far quicker to read when that is known."""
    reader = shape_reader(geometry, sample if isinstance(sample, bytes) else b"")
    shapes = list(reader.fields()) if reader else [NumberField("bbox", 4)]
    pose = sample.get("keypoints") if geometry == "keypoints" and type(sample) is dict else None
    if type(pose) is list and pose and len(pose) % 3 == 0 and np.isscalar(pose[0]):
        shapes.append(NumberField("keypoints", len(pose)))  # It replaces the field of any length.
    return [
        IdField("image_id"),
        IdField("category_id"),
        *{field.key: field for field in shapes}.values(),
        *([NumberField("score")] if kind is Predictions else []),
        *([NumberField("area", required=False)] if stored_area else []),
        *(map(FlagField, ("iscrowd", "ignore")) if kind is Truth else []),
    ]


def side_of_columns[T: (Truth, Predictions)](
    kind: type[T],
    geometry: str,
    columns: dict[str, Any],
    origin: Origin,
    all_ids: Ids | None = None,
) -> Side[T]:
    """A side from the columns of `fields_of`. A pose without labelled points is `difficult`."""
    given: dict[str, Any] = {
        "image_ids": columns["image_id"],
        "labels": columns["category_id"],
        "boxes": columns["bbox"],
        "layout": "xywh",
        "origin": origin,
        "copy": False,
    }
    if reader := shape_reader(geometry):
        given["shapes"] = shapes = reader.shapes(columns, origin, kind is Truth)
        posed_truth = kind is Truth and isinstance(shapes, Poses)  # Only there does a box matter.
        given["boxes"] = (
            boxes_of(columns["bbox"], shapes, Truth.boxes_around, origin) if posed_truth else None
        )
    if kind is Predictions:
        given["scores"] = columns["score"]
        return Side(kind(**given), all_ids, columns.get("area"))
    given["crowd"] = columns["iscrowd"]
    if geometry == "keypoints":
        given["difficult"] = given["shapes"].unlabelled
    marked = columns["ignore"] & ~(given["crowd"] | given.get("difficult", False))
    # The constructor would refuse a negative area, which pycocotools puts in no size range.
    table = kind(**given).replace(area=columns["area"])
    return Side(table, all_ids, marked_ignore=int(marked.sum()))


def side_of_records[T: (Truth, Predictions)](
    kind: type[T], records: Sequence[Any], geometry: str, name: str
) -> Side[T]:
    """A side from annotation dicts, as they are now."""
    origin = Origin(name, partial(_locate, name, records))
    columns = gather_columns(
        records, fields_of(kind, geometry, sample=next(iter(records), None)), origin
    )
    return side_of_columns(kind, geometry, columns, origin, Ids(ids_of, records))


def ids_of(records: Sequence[Any]) -> list[Any]:
    """Each annotation's id, or None."""
    return [record.get("id") for record in records]


def _locate(name: str, records: Sequence[Any], row: int) -> str:
    return f"{name}, annotation with id {records[row].get('id')}"
