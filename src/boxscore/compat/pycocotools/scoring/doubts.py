"""What callers are warned of, and advice in their terms instead of the command's."""

from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

from boxscore.analysis.diagnosis import misreading
from boxscore.compat.pycocotools.loading.sides import Side
from boxscore.results import Result
from boxscore.support.arrays import Array
from boxscore.support.errors import InputError, show_some

MASKS_WITH_BOXES = (
    'The results have a "bbox". As in pycocotools, its area decides the size range of each, and it '
    'is scored in place of a missing "segmentation". To go by the masks alone, remove "bbox" from '
    "the results."
)
# What stands for each of the command's options here.
IN_PLACE_OF = {
    "--geometry": "iouType",
    "--images": 'the "width" and "height" of each image in the dataset',
    "--max-detections": "params.maxDets",
    "--sigmas": "params.kpt_oks_sigmas",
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

        yield from (_glossed(finding.message) for finding in detection_cap(result))


@contextmanager
def advice_for_callers() -> Iterator[None]:
    """Explain the options named by errors raised inside the block."""
    try:
        yield
    except InputError as error:
        error.args = (_glossed(str(error)),)
        raise


def _glossed(message: str) -> str:
    named = (option for option in IN_PLACE_OF if option in message)
    return message + "".join(
        f" In place of {own}, COCOeval has {IN_PLACE_OF[own]}." for own in named
    )
