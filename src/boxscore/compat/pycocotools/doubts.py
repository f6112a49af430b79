"""What callers are warned of, and advice in their terms instead of the command's."""

from __future__ import annotations

from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

from boxscore.analysis.diagnosis import misreading
from boxscore.compat.pycocotools.sides import Side
from boxscore.results import Result
from boxscore.support.arrays import Array
from boxscore.support.errors import InputError, show_some
from boxscore.tables.catalogs import ADD_SIZES

MASKS_WITH_BOXES = (
    'The results have a "bbox". As in pycocotools, its area decides the size range of each, and it '
    'is scored in place of a missing "segmentation". To go by the masks alone, remove "bbox" from '
    "the results."
)
ADVICE = {
    "--sigmas": "params.kpt_oks_sigmas",
    "use --max-detections none": "raise params.maxDets",
    "--geometry box": 'iouType="bbox"',
    ADD_SIZES: 'Give it a "width" and a "height".',
}


def about_annotations(side: Side[Any], undeclared: Array) -> Iterator[str]:
    """What pycocotools passes over in silence. `undeclared` holds category ids."""
    name = side.table.origin.name
    if len(undeclared):
        yield (
            f"{name} has category ids that the dataset does not declare "
            f"({show_some(undeclared.tolist())}). Those annotations are left out."
        )
    if side.marked_ignore:
        yield (
            f'{name} marks {side.marked_ignore:,} of its annotations "ignore". As in pycocotools, '
            'they count all the same: only "iscrowd" excuses an object.'
        )
    try:
        side.table.check_sizes()
    except InputError as error:
        yield f"{error} Such a box matches nothing."


def about_result(result: Result) -> Iterator[str]:
    """That the input looks misread, or that the cap lowers the figures."""
    if error := misreading(result):
        yield f"{error} Such options are boxscore.evaluate's. For COCOeval, convert the input."
    elif result.matches.rank.max(initial=0) >= result.rules.caps[-1]:
        from boxscore.analysis.diagnosis.notes.cap import detection_cap  # Most runs never load it.

        yield from (_reworded(finding.message) for finding in detection_cap(result))


@contextmanager
def advice_for_callers() -> Iterator[None]:
    """Reword the errors raised inside the block."""
    try:
        yield
    except InputError as error:
        error.args = (_reworded(str(error)),)
        raise


def _reworded(message: str) -> str:
    for ours, theirs in ADVICE.items():
        message = message.replace(ours, theirs)
    return message
