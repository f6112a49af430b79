"""What the numbers after a YOLO class are: a box, a polygon, an oriented box or a pose."""

from typing import Any, NamedTuple

import numpy as np

from boxscore.formats.common.guessing import sample
from boxscore.support.arrays import Array, Floats
from boxscore.support.errors import InputError
from boxscore.tables import Masks, Origin

BOX, QUAD = 4, 8
# Keypoints lie in their box, or a little outside it: this share of them, within this many
# half-sides of its centre.
MOST_POINTS, REACH = 0.75, 1.2
CLEAR_LEAD = 0.1
ENOUGH_ROWS = 5
ADD_SCORES = (
    "YOLO writes scores only with --save-conf (save_conf=True): predict again with it. "
    "If these are labels, truth comes first."
)


class Rows(NamedTuple):
    """Rows of different lengths. Row `r` is `numbers[starts[r]:starts[r] + counts[r]]`."""

    numbers: Floats
    starts: Array
    counts: Array
    origin: Origin

    @property
    def width(self) -> int | None:
        """The length of every row, if they have one."""
        return int(self.counts[0]) if len(self.counts) and np.ptp(self.counts) == 0 else None

    def table(self, width: int) -> Floats:
        """Rows that all have one length, each cut to `width`."""
        return self.numbers.reshape(len(self.counts), -1 if len(self.counts) else width)[:, :width]

    def points(self) -> Floats:
        """[P, 2] the numbers of all the rows, in pairs."""
        ends = self.starts + self.counts
        gaps = ends[np.append(self.starts[1:], len(self.numbers)) > ends]  # Where the scores are.
        return np.delete(self.numbers, gaps).reshape(-1, 2)

    def refuse(self, bad: Array, problem: str) -> None:
        """Refuse the first row that is `bad`."""
        if bad.any():
            row = int(np.argmax(bad))
            raise self.origin.error(row, problem.format(count=self.counts[row]))


def keypoint_numbers(rows: Rows, shape: tuple[int, int] | None, must_be_poses: bool) -> int | None:
    """How many numbers each keypoint has, or None where the rows are not poses."""
    if shape and (must_be_poses or (rows.counts != BOX).any()):
        expected = BOX + shape[0] * shape[1]
        problem = f"kpt_shape {list(shape)} needs {expected} coordinates, but found {{count}}."
        rows.refuse(rows.counts != expected, problem)
        return shape[1]
    if must_be_poses and len(rows.counts):
        rows.refuse(rows.counts <= BOX, "expected a box and keypoints, but found {count} numbers.")
        problem = f"found {{count}} coordinates, where the first pose has {rows.counts[0]}."
        rows.refuse(rows.counts != rows.counts[0], problem)
    if rows.width is None or rows.width <= BOX:
        _refuse_damaged_poses(rows)
        return 3 if must_be_poses else None
    table = sample(rows.table(rows.width))
    if _has_triples(table):
        return 3
    if must_be_poses:
        pairs, triples = share_in_box(table, 2), share_in_box(table, 3)
        if max(pairs, triples) < 0:
            raise rows.origin.error(0, f"{rows.width} coordinates are not a box and keypoints.")
        return 3 if triples > pairs else 2
    return None


def _has_triples(table: Floats) -> bool:
    pairs, triples = share_in_box(table, 2), share_in_box(table, 3)
    flags = table[:, BOX + 2 :: 3]  # A polygon can have 0 and 1 there too, but not 2.
    has_flags = triples >= 0 and np.isin(flags, (0, 1, 2)).all() and (pairs < 0 or 2 in flags)
    return bool(has_flags or triples >= max(MOST_POINTS, pairs + CLEAR_LEAD))


def _refuse_damaged_poses(rows: Rows) -> None:
    """One line of another length must not make polygons of all the poses."""
    usual = int(np.median(rows.counts)) if len(rows.counts) and not rows.width else 0
    starts = rows.starts[rows.counts == usual]
    is_most = len(starts) >= max(ENOUGH_ROWS, len(rows.counts) / 2)
    if (
        usual > BOX
        and is_most
        and _has_triples(rows.numbers[sample(starts)[:, None] + np.arange(usual)])
    ):
        rows.refuse(
            rows.counts != usual, f"found {{count}} coordinates, where the poses have {usual}."
        )


def are_unscored_poses(rows: Rows) -> bool:
    """Whether what was taken for each row's score is the last number of its last keypoint."""
    if rows.width is None or rows.width <= QUAD:
        return False
    whole = sample(rows.table(rows.width + 1))
    scored = max(share_in_box(whole[:, :-1], numbers) for numbers in (2, 3))
    return share_in_box(whole, 3) >= max(MOST_POINTS, scored + CLEAR_LEAD)


def may_be_poses(rows: Rows) -> bool:
    """Whether rows that pass as polygons are as good as poses with two numbers per keypoint."""
    if rows.width is None or rows.width <= QUAD or len(rows.counts) < ENOUGH_ROWS:
        return False
    return share_in_box(sample(rows.table(rows.width)), 2) >= MOST_POINTS


def share_in_box(table: Floats, numbers_per_point: int) -> float:
    """The share of points that lie in the box that starts their row. -1 if they do not divide."""
    if table.shape[1] <= BOX or (table.shape[1] - BOX) % numbers_per_point:
        return -1
    points = table[:, BOX:].reshape(len(table), -1, numbers_per_point)[..., :2]
    with np.errstate(all="ignore"):
        near = np.abs(points - table[:, None, :2]) <= REACH / 2 * table[:, None, 2:BOX]
    placed = points.any(axis=-1)  # A keypoint that is not labelled is at 0, 0.
    return float(np.mean(near[placed].all(axis=-1))) if placed.any() else 1


def poses(rows: Rows, numbers_per_point: int, geometry: str) -> dict[str, Any]:
    """The table's arguments for rows of a box and keypoints."""
    table = rows.table(rows.width or BOX + numbers_per_point)
    if geometry in ("mask", "oriented"):
        raise InputError(f"{rows.origin.name} has poses, which cannot be scored as {geometry}.")
    if geometry != "keypoints":
        return {"boxes": table[:, :BOX]}
    points = table[:, BOX:].reshape(
        -1, (table.shape[1] - BOX) // numbers_per_point, numbers_per_point
    )
    if numbers_per_point == 2:  # Such labels leave a keypoint out by putting it at or below 0, 0.
        labelled = (points >= 0).all(axis=-1) & points.any(axis=-1)
        points = np.dstack([points, 2.0 * labelled])
    return {"boxes": table[:, :BOX], "keypoints": points}


def outlines(rows: Rows, geometry: str) -> dict[str, Any]:
    """The table's arguments for rows that are each a box or a polygon."""
    is_box = rows.counts == BOX
    if geometry == "mask":
        rows.refuse(is_box, "found a box, where --geometry mask needs a polygon.")
    if geometry == "oriented":
        problem = "found {count} coordinates, where --geometry oriented needs four corners."
        rows.refuse(rows.counts != QUAD, problem)
    if geometry == "box" and is_box.all():
        return {"boxes": rows.table(BOX)}
    points = rows.points()
    boxes = _hulls(rows, points)
    boxes[is_box] = rows.numbers[rows.starts[is_box, None] + np.arange(BOX)]
    if geometry == "mask":
        lengths = rows.counts // 2
        is_area = lengths > 2
        points = points if is_area.all() else points[np.repeat(is_area, lengths)]
        return {"boxes": boxes, "masks": Masks.of_outlines(points, lengths * is_area, rows.origin)}
    return (
        {"boxes": boxes, "corners": rows.table(QUAD)}
        if geometry == "oriented"
        else {"boxes": boxes}
    )


def _hulls(rows: Rows, points: Floats) -> Floats:
    """The box around each polygon, as centre and size. A row without points gets an empty one."""
    drawn = rows.counts > 0
    firsts = (np.cumsum(rows.counts) - rows.counts)[drawn] // 2
    boxes = np.zeros((len(drawn), BOX))
    if drawn.any():
        low, high = np.minimum.reduceat(points, firsts), np.maximum.reduceat(points, firsts)
        with np.errstate(all="ignore"):
            boxes[drawn] = np.hstack([(low + high) / 2, high - low])
    return boxes
