"""The usual column names, and what a table's names say about its fields and its box layout."""

import re
from collections import defaultdict
from collections.abc import Mapping, Sequence
from typing import NamedTuple

from boxscore.support.errors import InputError, show, show_some
from boxscore.support.options import Options

# Each field with its usual names, as `plain_name` leaves them.
USUAL_NAMES = {
    "image_id": "imageid imageids imgid",
    "image": "image img frame frameid",
    "image_name": "imagename filename file imagepath imgname imgpath filepath imagefile path",
    "class_id": "classid categoryid labelid catid classidx classindex clsid",
    "class": "class label category cls labels classes",
    "class_name": "classname categoryname labelname",
    "name": "name",
    "score": "score scores confidence conf prob probability confidencescore",
    "xmin": "xmin x1 left xtl minx",
    "ymin": "ymin y1 top ytl miny",
    "xmax": "xmax x2 right xbr maxx",
    "ymax": "ymax y2 bottom ybr maxy",
    "cx": "cx xc xcenter xcentre centerx centrex",
    "cy": "cy yc ycenter ycentre centery centrey",
    "x": "x",
    "y": "y",
    "w": "w bboxwidth boxwidth",
    "h": "h bboxheight boxheight",
    "width": "width",
    "height": "height",
    "image_width": "imagewidth imgwidth imgw imagew",
    "image_height": "imageheight imgheight imgh imageh",
    "box": "box bbox boxes bboxes boundingbox",
    "area": "area",
    "crowd": "crowd iscrowd isgroupof",
    "difficult": "difficult ignore",
    "mask": "mask masks segmentation polygon rle",
    "keypoints": "keypoints",
    "corners": "corners obb",
    "angle": "angle anglerad angledeg angledegrees theta rotation",
    "x3": "x3",
    "y3": "y3",
    "x4": "x4",
    "y4": "y4",
    "prediction_string": "predictionstring",
}
FIELD_OF = {name: field for field, names in USUAL_NAMES.items() for name in names.split()}
COORDINATE = re.compile(r"(?:b?box)?(.+?)(norm|normali[sz]ed|rel|px)?")
COORDINATES = {"xmin", "ymin", "xmax", "ymax", "cx", "cy", "x", "y", "w", "h", "width", "height"}
FOUR_CORNERS = "xmin", "ymin", "xmax", "ymax", "x3", "y3", "x4", "y4"
# The `columns` option serves both sides, so only these are sure to be meant for one of them.
ONE_SIDED = {"truth": {"area", "crowd", "difficult"}, "predictions": {"score"}}


class BoxColumns(NamedTuple):
    """Four fields, or one that holds four numbers. `form` is None if the names leave it open."""

    fields: tuple[str, ...]
    form: str | None


# In order of preference.
BOX_COLUMNS = (
    BoxColumns(("xmin", "ymin", "xmax", "ymax"), "xyxy"),
    BoxColumns(("xmin", "ymin", "w", "h"), "xywh"),
    BoxColumns(("cx", "cy", "w", "h"), "cxcywh"),
    BoxColumns(("x", "y", "w", "h"), "xywh"),
    BoxColumns(("xmin", "ymin", "width", "height"), "xywh"),
    BoxColumns(("cx", "cy", "width", "height"), "cxcywh"),
    BoxColumns(("x", "y", "xmax", "ymax"), "xyxy"),
    # Roboflow's API and Create ML put the centre in these, and others the top left corner.
    BoxColumns(("x", "y", "width", "height"), None),
    BoxColumns(("box",), None),
)


def plain_name(name: object) -> str:
    """A column's name without case, spaces or punctuation."""
    return re.sub(r"[\W_]", "", str(name).casefold())


def field_of(name: object) -> str | None:
    """The field that a name usually stands for. A coordinate may be spelt like `bbox_x_norm`."""
    plain = plain_name(name)
    if plain in FIELD_OF:
        return FIELD_OF[plain]
    parts = COORDINATE.fullmatch(plain)
    field = FIELD_OF.get(parts[1]) if parts else None
    return field if field in COORDINATES else None


def says_normalised(name: str) -> bool:
    """Whether a coordinate's name marks it as a fraction of the image."""
    parts = COORDINATE.fullmatch(plain_name(name))
    return bool(parts and parts[2] and parts[2] != "px" and field_of(name))


def mapped_columns(options: Options) -> dict[str, str]:
    """The checked `columns` option, by field."""
    given = options.get("columns", {})
    if not isinstance(given, Mapping):
        raise InputError(f"columns must map fields to column names, but is {show(given)}.")
    mapped = {}
    for name, column in given.items():
        if (field := field_of(name)) is None:
            raise InputError(
                f"Unknown field {show(name)} in --columns, which takes FIELD=COLUMN. "
                f"The fields are: {', '.join(USUAL_NAMES)}."
            )
        mapped[field] = str(column)
    return mapped


class Fields:
    """Which column holds each field, for the `side` "truth" or "predictions"."""

    def __init__(self, names: Sequence[str], source: str, side: str, options: Options) -> None:
        self.names, self.source, self.side = names, source, side
        self.mapped: dict[str, int] = {}
        plain = list(map(plain_name, names))
        for field, column in mapped_columns(options).items():
            if column in names or plain_name(column) in plain:
                exact = column in names
                self.mapped[field] = (
                    names.index(column) if exact else plain.index(plain_name(column))
                )
            elif field in ONE_SIDED[side]:
                raise self.missing(f"{show(column)}", field)
        self._found: dict[str, list[int]] = defaultdict(list)
        for position, name in enumerate(names):
            # A geometry without usual names has its shapes in a column of its own name.
            own = plain[position] if plain[position] == options.get("geometry") else None
            if (usual := field_of(name) or own) and position not in self.mapped.values():
                self._found[usual].append(position)
        self._found.update({field: [position] for field, position in self.mapped.items()})

    def __contains__(self, field: str) -> bool:
        return bool(self._found.get(field))

    def __getitem__(self, field: str) -> int:
        first, *others = self._found[field]
        if others:
            rivals = show_some(self.names[position] for position in self._found[field])
            raise InputError(
                f"{self.source}: the columns {rivals} could each be the {field}. "
                f"Choose one, as in --columns {field}={self.names[first]}."
            )
        return first

    def identity(self, thing: str) -> list[int]:
        """The column that identifies the "image" or the "class", then any that names it."""
        family = [f"{thing}_id", thing, f"{thing}_name"]
        present = [field for field in family if field in self.mapped]
        if not present:
            present = [field for field in family if field in self]
            has_image = any(field in self for field in ("image_id", "image", "image_name"))
            # A bare "name" is the class's, as in YOLO's frames, unless the image needs it.
            if "name" in self and has_image == (thing == "class") and family[2] not in self:
                present += ["name"] * (len(present) < 2)
        if not present:
            raise self.missing(f"for the {thing}", thing)
        return [self[field] for field in dict.fromkeys((present[0], present[-1]))]

    def box(self) -> BoxColumns | None:
        """The fields of the box. Those that the user mapped come first."""
        complete = [box for box in BOX_COLUMNS if all(field in self for field in box.fields)]
        box = max(complete, key=lambda box: len(self.mapped.keys() & box.fields), default=None)
        if box and box.fields == ("box",) and self.has_names("image_id", "category_id", "bbox"):
            return box._replace(form="xywh")  # COCO's records, put in a table.
        return box

    def has_names(self, *names: str) -> bool:
        """Whether the table has all these columns."""
        return set(map(plain_name, names)) <= set(map(plain_name, self.names))

    def positions(self, fields: Sequence[str]) -> list[int]:
        """The columns that may hold any of these fields."""
        return sorted({position for field in fields for position in self._found.get(field, ())})

    def missing(self, what: str, *fields: str) -> InputError:
        """The error for a column that is needed."""
        example = ",".join(f"{field}=COLUMN" for field in fields)
        return InputError(
            f"{self.source} has no column {what}. Its columns are "
            f"{show_some(self.names, most=20) or 'none'}. Say which it is with --columns {example}."
        )
