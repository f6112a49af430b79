"""Builds the tables from a COCO document."""

from __future__ import annotations

import json
from collections.abc import Mapping
from typing import Any

import numpy as np

from boxscore.formats.coco.document import Document, parsed_document, scan_document
from boxscore.formats.coco.fields import Field, IdField, NumberField
from boxscore.formats.coco.sections import classes_of, images_of
from boxscore.formats.federation.lvis import with_lvis_fields
from boxscore.formats.source import Source
from boxscore.support.arrays import Array, Flags
from boxscore.support.errors import InputError, show_some
from boxscore.support.options import Options
from boxscore.tables import Predictions, Truth


def recognises(source: Source) -> bool:
    """Any JSON list or object. Other JSON formats are tried first."""
    head = source.head.decode(json.detect_encoding(source.head), "ignore")
    return head.lstrip().startswith(("[", "{"))


def read_truth(source: Source, options: Options) -> Truth:
    """A dataset file."""
    return _truth(scan_document(source, _truth_fields))


def truth_from_objects(dataset: Mapping[str, Any], options: Options) -> Truth:
    """A dataset that is already a dict."""
    return _truth(parsed_document("truth", dataset, _truth_fields))


def read_predictions(source: Source, options: Options) -> Predictions:
    """A results file, or a dataset file whose annotations have scores."""
    return _predictions(scan_document(source, _prediction_fields))


def predictions_from_objects(results: Any, options: Options) -> Predictions:
    """The same, already parsed."""
    return _predictions(parsed_document("predictions", results, _prediction_fields))


def _shared_fields() -> list[Field]:
    return [IdField("image_id"), IdField("category_id"), NumberField("bbox", 4)]


def _truth_fields() -> list[Field]:
    optional = "area", "iscrowd", "ignore", "difficult"
    return [*_shared_fields(), *(NumberField(key, required=False) for key in optional)]


def _prediction_fields() -> list[Field]:
    return [*_shared_fields(), NumberField("score")]


def _truth(document: Document) -> Truth:
    columns, shared = _columns(document), _shared_columns(document)
    if shared["images"] is None:
        raise InputError(
            f'{document.origin.name} lists no "images", so it is not COCO ground truth. '
            "Truth comes first, then predictions."
        )
    truth = Truth(
        area=columns["area"],
        crowd=_is_set(columns["iscrowd"]),
        difficult=_is_set(columns["ignore"]) | _is_set(columns["difficult"]),
        **shared,
    )
    return with_lvis_fields(truth, document.sections)


def _predictions(document: Document) -> Predictions:
    return Predictions(scores=_columns(document)["score"], **_shared_columns(document))


def _columns(document: Document) -> dict[str, Any]:
    if document.columns is None:
        raise InputError(
            f'{document.origin.name} has no "annotations" list, so nothing was loaded. '
            f"Its keys are: {show_some(document.sections, most=8) or 'none'}."
        )
    return document.columns


def _shared_columns(document: Document) -> dict[str, Any]:
    columns = _columns(document)
    return {
        "image_ids": columns["image_id"],
        "labels": columns["category_id"],
        "boxes": columns["bbox"],
        "layout": "xywh",
        "images": images_of(document),
        "classes": classes_of(document),
        "origin": document.origin,
        "copy": False,
    }


def _is_set(flag: Array) -> Flags:
    is_set: Flags = np.abs(flag) > 0  # An absent flag is NaN.
    return is_set
