"""Turns whatever a caller passed into a table."""

import os
from collections.abc import Mapping
from typing import Any

from boxscore.formats import coco
from boxscore.formats.federation import with_federated_files
from boxscore.formats.registry import has_split, no_splits, read_path
from boxscore.support.errors import InputError
from boxscore.support.options import Options
from boxscore.tables import Instances, Predictions, Truth
from boxscore.tables.layouts import layout_named

FOR_ARRAYS = (
    "Give arrays as boxscore.Predictions(image_ids=..., labels=..., scores=..., boxes=..., "
    'layout="xyxy").'
)


def load_tables(truth: Any, predictions: Any, options: Options) -> tuple[Truth, Predictions]:
    """Both sides. Where each lacks an option, one refusal asks for both."""
    # Predictions take their sizes from the truth's images, so no header is read twice.
    for_predictions = options.copy()
    for_predictions.pop("images", None)
    split_is_used = "split" in options and has_split(predictions, options["split"])
    try:
        loaded = load_truth(truth, options, split_is_used)
    except InputError as first:
        if first.fix:
            try:
                load_predictions(predictions, for_predictions)
            except InputError as second:
                if second.fix and second.fix[0] != first.fix[0]:
                    raise InputError(f"{first} {second}", first.fix + second.fix) from None
        raise
    return loaded, load_predictions(predictions, for_predictions)


def load_truth(given: Any, options: Options, split_is_used: bool = False) -> Truth:
    """A path, a COCO dataset as a dict, a data frame or a `Truth`."""
    truth: Truth
    # A `Truth` may have been read with these same options.
    if "split" in options and not (split_is_used or isinstance(given, Truth | str | os.PathLike)):
        raise no_splits(f"The truth is {_kind(given)}")
    if isinstance(given, Truth):
        truth = given.checked()
    elif isinstance(given, str | os.PathLike):
        truth = read_path(given, "truth", options, split_is_used)
    elif isinstance(given, Mapping):
        truth = coco.truth_from_objects(given, options)
    else:
        from boxscore.formats import tabular

        if not tabular.is_frame(given):
            raise InputError(f"Cannot read truth from {_kind(given)}. Truth comes first.")
        truth = tabular.truth_from_frame(given, options)
    return with_federated_files(_completed(truth, options.get("truth_boxes"), options), options)


def load_predictions(given: Any, options: Options) -> Predictions:
    """A path, COCO results as a list or a dict, a data frame or a `Predictions`."""
    predictions: Predictions
    if isinstance(given, Predictions):
        predictions = given.checked()
    elif isinstance(given, str | os.PathLike):
        predictions = read_path(given, "predictions", options)
    elif isinstance(given, Mapping) and "annotations" not in given:
        raise InputError(f'Cannot read predictions from a dict without "annotations". {FOR_ARRAYS}')
    elif isinstance(given, list | tuple | Mapping):
        predictions = coco.predictions_from_objects(given, options)
    else:
        from boxscore.formats import tabular

        if not tabular.is_frame(given):
            raise InputError(f"Cannot read predictions from {_kind(given)}. {FOR_ARRAYS}")
        predictions = tabular.predictions_from_frame(given, options)
    return _completed(predictions, options.get("pred_boxes"), options)


def _kind(given: Any) -> str:
    """With the library, since only some libraries' data frames are read."""
    library = type(given).__module__.partition(".")[0]
    return f"a {type(given).__name__}" + f" of {library}" * (library != "builtins")


def _completed[T: Instances](table: T, layout: str | None, options: Options) -> T:
    """Apply the options that work on every format."""
    if layout is not None:
        layout_named(layout)
        table = table.replace(layout=layout)
    if "names" in options:
        from boxscore.formats.common.names import with_option_names

        table = with_option_names(table, options["names"])
    if "images" in options:
        from boxscore.formats.common.sizes import with_sizes

        table = with_sizes(table, options["images"])
    return table


def other_readings(
    predictions: Predictions, options: Options
) -> list[tuple[str, list[str], Predictions]]:
    """What else a file may mean, each with its cause and its fix. Only the truth can tell."""
    if not predictions.normalised:
        return []
    from boxscore.formats.yolo.score_order import with_score_second

    return with_score_second(predictions)
