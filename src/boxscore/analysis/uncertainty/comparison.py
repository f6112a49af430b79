"""Is model B really better than model A? Both are scored on the same resamples."""

import math
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from typing import Any

import numpy as np

from boxscore.analysis.common.answer import Answer
from boxscore.analysis.common.arguments import checked_result, whole_number
from boxscore.analysis.common.image_table import Groups, ImageValues, image_groups
from boxscore.analysis.errors.outcomes import image_outcomes
from boxscore.analysis.uncertainty.bootstrap import (
    Bootstrap,
    Spread,
    evidence_for,
    observed_figures,
)
from boxscore.analysis.uncertainty.pairing import Pairing, pair
from boxscore.analysis.uncertainty.student import tail_probabilities
from boxscore.results import Counts, Result
from boxscore.results.records import Record
from boxscore.support.arrays import Floats
from boxscore.support.frozen import FrozenDict
from boxscore.support.options import Id
from boxscore.support.threads import using_threads
from boxscore.support.version import VERSION

ROUNDING_ERROR = 1e-12
MOST_COIN_TOSSES = 1000  # The chance of more all falling one way is too small for a float.


@dataclass(frozen=True)
class Difference(Record):
    """One figure under both models.

    Attributes:
        difference: B minus A.
        interval: For the difference. NaN where fewer than two groups hold an object.
        testable: Whether enough groups hold an object for any difference to be significant.
        significant: Whether it is testable and the interval leaves out 0.
        p_value: The chance of so large a difference between equally good models.
    """

    a: float
    b: float
    difference: float
    interval: tuple[float, float]
    significant: bool
    testable: bool
    p_value: float
    standard_error: float


@dataclass(frozen=True)
class ImageChange(Record):
    """One image's outcomes under each model. `change` is how many fewer errors B makes."""

    id: Id
    name: str
    change: int
    a: Counts
    b: Counts


@dataclass(frozen=True)
class Comparison(Difference, Answer):
    """What `compare` returns. The fields of `Difference` are about mAP.

    Attributes:
        verdict: The conclusion, in a sentence.
        regression: Whether B is significantly worse, or too little data could clear it of that.
        classes: AP of each class with objects. These intervals hold all at once (Bonferroni).
        metrics: Every summary figure, as (A's, B's).
        changed_images: Those whose false alarms and misses changed most.
        score_cutoffs: The scores from which A's and B's outcomes on those images are counted.
    """

    verdict: str
    regression: bool
    classes: Mapping[str, Difference]
    metrics: Mapping[str, tuple[float, float]]
    changed_images: tuple[ImageChange, ...]
    score_cutoffs: tuple[float, float]
    confidence: float
    resamples: int
    seed: int
    groups: int
    grouped: bool
    protocol: str
    settings: Mapping[str, Any]
    version: str = VERSION


def compare(
    result_a: Result,
    result_b: Result,
    *,
    resamples: int = 1000,
    confidence: float = 0.95,
    seed: int = 0,
    group_by: ImageValues | None = None,
    image_table: Any = None,
    top: int = 10,
) -> Comparison:
    """The difference in mAP, B minus A, and whether the choice of images could explain it.

    Args:
        group_by, image_table: As for `interval`.
        top: How many of the most changed images to list.

    Raises:
        InputError: The results were scored on different truths, or by different rules.
    """
    a, b = checked_result(result_a), checked_result(result_b)
    bootstrap, top = Bootstrap(resamples, confidence, seed), whole_number("top", top, 0)
    pairing = pair(a, b)
    groups = image_groups(pairing.images, group_by, image_table)
    groups_a, groups_b = (Groups(groups.of_image[own], groups.total) for own in pairing[1:])
    observed = np.array([observed_figures(a), observed_figures(b)])
    change = observed[1] - observed[0]
    with using_threads(a.options.get("threads")):
        paired = zip(bootstrap.figures(a, groups_a), bootstrap.figures(b, groups_b), strict=True)
        spread = bootstrap.spread(
            (of_b - of_a for of_a, of_b in paired), change, evidence_for(a, groups_a)
        ).with_rare_classes(change)
    [overall] = _differences(observed, spread, slice(1), confidence)
    per_class = _differences(observed, spread, slice(1, None), confidence)
    names = (a.class_names[label] for label in a.totals[0].classes)
    changed_images, score_cutoffs = _changed_images(a, b, pairing, top)
    cleared = overall.difference >= -ROUNDING_ERROR or (
        overall.testable and not overall.significant
    )
    return Comparison(
        **overall,
        verdict=_verdict(overall, confidence, "images" if group_by is None else "groups"),
        regression=not cleared,
        classes=FrozenDict(zip(names, per_class, strict=True)),
        metrics=FrozenDict((key, (value, b.metrics[key])) for key, value in a.metrics.items()),
        changed_images=changed_images,
        score_cutoffs=score_cutoffs,
        confidence=confidence,
        resamples=resamples,
        seed=seed,
        groups=groups.total,
        grouped=group_by is not None,
        protocol=a.protocol,
        settings=a.settings,
    )


def _differences(
    observed: Floats, spread: Spread, family: slice, confidence: float
) -> Iterator[Difference]:
    """Test a family of figures, so that the chance of any false verdict is `1 - confidence`."""
    spread = Spread(*(column[family] for column in spread))  # type: ignore[arg-type]
    tests = max(int((spread.groups > 1).sum()), 1)
    tails = (1 - confidence) / tests
    a, b = observed[:, family]
    change, margin = b - a, spread.multipliers(tails) * spread.error
    t = np.maximum(abs(change) - ROUNDING_ERROR, 0) / np.maximum(spread.error, ROUNDING_ERROR**2)
    # Even if all n groups favour one model, a coin does as much with this chance.
    least_p = 2.0 ** (1 - np.minimum(spread.groups, MOST_COIN_TOSSES))
    p_value = np.minimum(tests * np.maximum(tail_probabilities(spread.degrees, t), least_p), 1)
    testable = (least_p < tails) & ~np.isnan(spread.error)
    significant = testable & (abs(change) > margin + ROUNDING_ERROR)
    intervals = zip(*np.clip([change - margin, change + margin], -1, 1).tolist(), strict=True)
    figures = (column.tolist() for column in (a, b, change))
    tested = (column.tolist() for column in (significant, testable, p_value, spread.error))
    return map(Difference, *figures, intervals, *tested, strict=True)


def _verdict(overall: Difference, confidence: float, units: str) -> str:
    if math.isnan(overall.difference):
        return "The models cannot be compared: there are no objects to find, so mAP is undefined."
    change = f"mAP changes by {overall.difference:+.4f}"
    if not overall.testable:
        return f"Too few {units} have objects to tell the models apart: {change}."
    low, high = overall.interval
    evidence = f"{change} ({100 * confidence:g}% interval {low:+.4f} to {high:+.4f})."
    if not overall.significant:
        return f"No significant difference: {evidence}"
    return f"B is {'better' if overall.difference > 0 else 'worse'} than A: {evidence}"


def _changed_images(
    a: Result, b: Result, pairing: Pairing, top: int
) -> tuple[tuple[ImageChange, ...], tuple[float, float]]:
    """Each model is counted at its own cut-off, since their scores need not share a scale."""
    sides = image_outcomes(a), image_outcomes(b)
    counts = np.zeros((2, 3, len(pairing.images)), np.int64)
    for own, side, position in zip(counts, sides, pairing[1:], strict=True):
        own[:, position] = side.hits + side.misses, side.hits, side.false_alarms
    errors = counts[:, 0] - counts[:, 1] + counts[:, 2]
    change = errors[0] - errors[1]
    rows = np.argsort(-abs(change), kind="stable")[: min(top, np.count_nonzero(change))]
    images = pairing.images.take(rows)
    changes = tuple(
        ImageChange(
            own, name, int(change[row]), *(Counts.of(*c) for c in counts[..., row].tolist())
        )
        for row, own, name in zip(rows, images.ids.tolist(), images.titles(), strict=True)
    )
    return changes, (sides[0].score_cutoff, sides[1].score_cutoff)
