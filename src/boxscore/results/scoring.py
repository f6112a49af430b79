"""Runs the engine and wraps what comes out in a result."""

import math
from typing import Any

from boxscore.alignment import Dataset
from boxscore.engine import MatchTable, accumulate, match, rank
from boxscore.protocols import Protocol
from boxscore.results.result import Result
from boxscore.results.summary import summarise
from boxscore.support.errors import InputError, show
from boxscore.support.frozen import FrozenDict
from boxscore.support.options import Options
from boxscore.tables import Classes, Images


def score_dataset(dataset: Dataset, protocol: Protocol, options: Options, **context: Any) -> Result:
    """Match and accumulate. `context` holds further fields of `Result`."""
    truth, scored = dataset.truth, dataset.scored_classes
    table = match(truth, dataset.predictions, protocol, scored_classes=scored)
    return score_table(
        table,
        truth.images,
        truth.classes,
        options,
        dataset=dataset,
        scored_classes=scored,
        **context,
    )


def score_table(
    table: MatchTable, images: Images, classes: Classes, options: Options, **context: Any
) -> Result:
    """Accumulate a match table into a result. `context` holds further fields of `Result`."""
    protocol = table.protocol
    totals = accumulate(table, rank(table))
    return Result(
        metrics=FrozenDict(summarise(protocol, totals, classes)),
        rules=protocol,
        options=options,
        totals=totals,
        tally=table.tally(protocol.main_threshold, score_cutoff_of(options)),
        class_catalog=classes,
        image_catalog=images,
        table=table,
        **context,
    )


def score_cutoff_of(options: Options) -> float:
    """The checked `score_cutoff` option. Without one, every detection counts."""
    given = options.get("score_cutoff", -math.inf)
    try:
        if not math.isnan(given):
            return float(given)
    except TypeError:
        pass
    raise InputError(f"The score cut-off must be a number, not {show(given)}.")
