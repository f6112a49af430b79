"""The main entry points: read, align, match, accumulate."""

from typing import Any, Unpack

from boxscore.analysis.diagnosis import score_diagnosed
from boxscore.formats import load_predictions, load_tables, load_truth
from boxscore.protocols import resolve_protocol, with_implied_geometry
from boxscore.results import Result
from boxscore.support.options import Options, settle_options
from boxscore.support.threads import using_threads
from boxscore.tables import Predictions, Truth


def evaluate(truth: Any, predictions: Any, **options: Unpack[Options]) -> Result:
    """Score predictions against the truth.

    Args:
        truth: A path in any supported format, a COCO dataset as a dict, a data frame, or a `Truth`.
        predictions: A path, a list of COCO result dicts, a data frame, or a `Predictions`.
        **options: See `Options`.

    Raises:
        InputError: The input cannot be scored, or is clearly being misread.

    >>> truth = Truth(image_ids=[1], labels=["cat"], boxes=[[0, 0, 40, 40]], layout="xywh")
    >>> found = [{"image_id": 1, "category_id": "cat", "bbox": [0, 0, 40, 30], "score": 0.9}]
    >>> round(evaluate(truth, found).metrics["mAP"], 3)
    0.6
    """
    options = with_implied_geometry(settle_options(options))
    protocol = resolve_protocol(options)
    with using_threads(options.get("threads")):
        return score_diagnosed(*load_tables(truth, predictions, options), protocol, options)


def read_truth(source: Any, **options: Unpack[Options]) -> Truth:
    """Read and check ground truth once, to score many sets of predictions against it."""
    options = with_implied_geometry(settle_options(options))
    with using_threads(options.get("threads")):
        truth = load_truth(source, options)
    truth.check_sizes()
    return truth


def read_predictions(source: Any, **options: Unpack[Options]) -> Predictions:
    """Read and check predictions once, to score them in several ways."""
    options = with_implied_geometry(settle_options(options))
    with using_threads(options.get("threads")):
        predictions = load_predictions(source, options)
    predictions.check_sizes()
    return predictions
