"""Builds the tables from a COCO document."""

from collections.abc import Callable, Mapping
from functools import partial
from typing import Any, NamedTuple

from boxscore.formats.coco.catalogs import Catalogs
from boxscore.formats.coco.document import Document, FieldMaker, parsed_document, scan_document
from boxscore.formats.coco.fields import Field, FlagField, IdField, NumberField, RepeatsField
from boxscore.formats.coco.shapes import ShapeReader, boxes_of, shape_reader
from boxscore.formats.coco.sniffing import geometry_in_objects, geometry_in_text
from boxscore.formats.common.source import Source, head_text
from boxscore.support.errors import InputError, show_some
from boxscore.support.options import Options
from boxscore.tables import Instances, Masks, Predictions, Truth

MASK_AREA = "mask area"  # A column that is derived, not read.


class _Input(NamedTuple):
    """A document not yet read. Where boxes are scored, they come from `boxes_from`'s shapes."""

    load: Callable[[FieldMaker], Document]
    boxes_from: str
    head: bytes = b""


def recognises(source: Source) -> bool:
    """Any JSON list or object. Other JSON formats are tried first."""
    return head_text(source.head).lstrip().startswith(("[", "{"))


def read_truth(source: Source, options: Options) -> Truth:
    """A dataset file."""
    return _truth(_file(source), options)


def truth_from_objects(dataset: Mapping[str, Any], options: Options) -> Truth:
    """A dataset that is already a dict."""
    return _truth(_objects("truth", dataset), options)


def read_predictions(source: Source, options: Options) -> Predictions:
    """A results file, or a dataset file whose annotations have scores."""
    return _predictions(_file(source), options)


def predictions_from_objects(results: Any, options: Options) -> Predictions:
    """The same, already parsed."""
    return _predictions(_objects("predictions", results), options)


def _file(source: Source) -> _Input:
    return _Input(partial(scan_document, source), geometry_in_text(source.head), source.head)


def _objects(name: str, parsed: Any) -> _Input:
    return _Input(partial(parsed_document, name, parsed), geometry_in_objects(parsed))


def _truth_fields() -> list[Field]:
    flags = map(FlagField, ("iscrowd", "ignore", "difficult"))
    return [RepeatsField("id"), NumberField("area", required=False), *flags]


def _prediction_fields() -> list[Field]:
    return [NumberField("score")]


def _truth(given: _Input, options: Options) -> Truth:
    catalogs, columns, shared = _read(Truth, given, _truth_fields, options)
    truth = Truth(
        area=columns["area"],
        crowd=columns["iscrowd"],
        difficult=columns["ignore"] | columns["difficult"],
        repeated_ids=columns["id"],
        **shared,
    )
    return truth.replace(verified=catalogs.verified(truth.images, truth.classes))


def _predictions(given: _Input, options: Options) -> Predictions:
    _, columns, shared = _read(Predictions, given, _prediction_fields, options)
    predictions = Predictions(scores=columns["score"], **shared)
    derived = predictions.shapes is None and given.boxes_from != "box"
    return predictions.replace(
        mask_area=columns.get(MASK_AREA), boxes_from=given.boxes_from if derived else None
    )


def _read(
    kind: type[Instances], given: _Input, own_fields: FieldMaker, options: Options
) -> tuple[Catalogs, dict[str, Any], dict[str, Any]]:
    """What a document declares, its columns, and the arguments that both tables take."""
    wanted = shape_reader(options.get("geometry", "box"), given.head)
    reader = wanted or shape_reader(given.boxes_from, given.head)
    document = given.load(lambda: [*_shared_fields(reader), *own_fields()])
    columns, origin = document.columns, document.origin
    if columns is None:
        raise InputError(
            f'{origin.name} has no "annotations" list, so nothing was loaded. '
            f"Its keys are: {show_some(document.sections, most=8) or 'none'}."
        )
    catalogs = Catalogs(document)
    shared = {
        "image_ids": columns["image_id"],
        "labels": columns["category_id"],
        "boxes": columns["bbox"],
        "layout": "xywh",
        "images": catalogs.images,
        "classes": catalogs.classes,
        "origin": origin,
        "copy": False,
    }
    if kind is Truth and catalogs.images is None:
        raise InputError(
            f'{origin.name} lists no "images", so it is not COCO ground truth. '
            "Truth comes first, then predictions."
        )
    if reader:
        shapes = reader.shapes(columns, origin, kind is Truth)
        shared["boxes"] = boxes_of(columns["bbox"], shapes, kind.boxes_around, origin)
        if isinstance(shapes, Masks) and not (columns["bbox"].lengths | shapes.is_polygon).any():
            columns[MASK_AREA] = shapes.areas
        if wanted:
            shared["shapes"] = shapes
    return catalogs, columns, shared


def _shared_fields(reader: ShapeReader | None) -> list[Field]:
    places = reader.fields() if reader else [NumberField("bbox", 4)]
    return [IdField("image_id"), IdField("category_id"), *places]
