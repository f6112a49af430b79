"""Turns whatever a caller passed into a table."""

from __future__ import annotations

import os
from collections.abc import Mapping
from typing import Any

from boxscore.formats import coco
from boxscore.formats.registry import format_of
from boxscore.formats.source import open_source
from boxscore.support.errors import InputError
from boxscore.support.options import Options
from boxscore.tables import Predictions, Truth
from boxscore.tables.layouts import layout_named


def load_truth(given: Any, options: Options) -> Truth:
    """A path, a COCO dataset as a dict, or a `Truth`."""
    truth: Truth
    if isinstance(given, Truth):
        truth = given
    elif isinstance(given, str | os.PathLike):
        with open_source(given) as source:
            truth = format_of(source, options.get("truth_format")).read_truth(source, options)
    elif isinstance(given, Mapping):
        truth = coco.truth_from_objects(given, options)
    else:
        raise InputError(f"Cannot read truth from a {type(given).__name__}. Truth comes first.")
    if "truth_boxes" in options:
        layout_named(options["truth_boxes"])
        truth = truth.replace(layout=options["truth_boxes"])
    return truth


def load_predictions(given: Any, options: Options) -> Predictions:
    """A path, COCO results as a list or a dict, or a `Predictions`."""
    predictions: Predictions
    if isinstance(given, Predictions):
        predictions = given
    elif isinstance(given, str | os.PathLike):
        with open_source(given) as source:
            module = format_of(source, options.get("pred_format"))
            predictions = module.read_predictions(source, options)
    elif isinstance(given, list | tuple | Mapping):
        predictions = coco.predictions_from_objects(given, options)
    else:
        raise InputError(f"Cannot read predictions from a {type(given).__name__}.")
    if "pred_boxes" in options:
        layout_named(options["pred_boxes"])
        predictions = predictions.replace(layout=options["pred_boxes"])
    return predictions
