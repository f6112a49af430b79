"""The findings of a streamed result, which has matches but no boxes to look at."""

import warnings
from collections.abc import Callable, Sequence
from functools import partial

from boxscore.analysis.diagnosis import findings
from boxscore.results import Finding, Result
from boxscore.results.caveats import protocol_caveats
from boxscore.streaming.ledger import Ledger


def diagnosis_of(ledger: Ledger, images: int) -> Callable[[Result], Sequence[Finding]]:
    """What works out a result's findings. A misreading is also a warning: few loops read those."""
    known = []
    if ledger.misreading:
        message = (
            f"{ledger.misreading} Of such options an Evaluator takes only the box layouts, so "
            "correct labels and scales before update(). If the input is right, pass as_is=True."
        )
        warnings.warn(message, stacklevel=3)
        known.append(Finding("possible-misreading", message))
    if repeats := ledger.given - images:
        message = (
            f"Repeats of an image id: {repeats:,}. A distributed sampler makes a few, to even out "
            "its shards. Each image counts once, with its last predictions, so give all of an "
            "image's predictions together, and call reset() between epochs."
        )
        known.append(Finding("repeated-images", message))
    return partial(_findings, known=known, verified=ledger.habits.get("verified", False))


def _findings(result: Result, known: Sequence[Finding], verified: bool) -> Sequence[Finding]:
    return findings(result, [*known, *protocol_caveats(result, verified=verified)])
