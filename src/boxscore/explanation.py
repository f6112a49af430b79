"""The entry point that scores one set of predictions under two protocols, and explains the gap."""

from typing import Any, Unpack

from boxscore.analysis.figures.explain import Explanation, explain_gap
from boxscore.evaluation import evaluate
from boxscore.formats import load_tables
from boxscore.protocols import Protocol, with_implied_geometry
from boxscore.support.errors import InputError
from boxscore.support.options import Options, settle_options
from boxscore.support.threads import using_threads


def explain(
    truth: Any,
    predictions: Any,
    *,
    from_protocol: str | Protocol = "ultralytics",
    to_protocol: str | Protocol = "coco",
    **options: Unpack[Options],
) -> Explanation:
    """Change one rule at a time from one protocol to another, and measure each step's effect.

    Args:
        truth, predictions: As for `evaluate`.
        **options: See `Options`. They apply under both protocols.

    >>> from boxscore import Truth
    >>> boxes = [[0, 0, 9, 9], [50, 50, 9, 9]]
    >>> truth = Truth(image_ids=[1, 1], labels=[1, 1], boxes=boxes, layout="xywh")
    >>> found = [{"image_id": 1, "category_id": 1, "bbox": boxes[0], "score": 0.9}]
    >>> steps = explain(truth, found, from_protocol="ultralytics-8.3", to_protocol="coco").steps
    >>> [(step.rule, round(step.change, 3)) for step in steps if abs(step.change) > 1e-9]
    [('integral', -0.245)]
    """
    options = settle_options(options)
    if "protocol" in options:
        raise InputError("explain takes from_protocol and to_protocol, not protocol.")
    start, end = (
        with_implied_geometry({**options, "protocol": protocol})
        for protocol in (from_protocol, to_protocol)
    )
    # Shapes come with their boxes, so reading for the side that has a geometry serves both.
    reading = start if "geometry" in start else end
    with using_threads(options.get("threads")):
        tables = load_tables(truth, predictions, reading)
        return explain_gap(evaluate(*tables, **start), evaluate(*tables, **end))
