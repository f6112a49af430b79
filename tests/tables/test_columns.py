"""The tables take arrays as callers hold them, and never change them."""

import pickle

import numpy as np
import pytest

import boxscore
from boxscore import Classes, Images, InputError, Predictions, Truth
from boxscore.tables import VerifiedLabels

SQUARE = np.array([[0, 0], [300, 0], [300, 300], [0, 300]])
# Every number is exact in float16, and a box's area is not.
IDS = {"image_ids": np.array([7, 3, 7]), "labels": np.array([1, 2, 2])}
PLACES = {
    "boxes": ("box", np.array([[0, 0, 300, 300], [8, 8, 40, 40], [4, 4, 20, 10]])),
    "masks": ("mask", np.array([np.tri(9, 12, k) for k in range(3)])),
    "keypoints": ("keypoints", np.array([SQUARE, SQUARE + 8, SQUARE * 2])),
    "corners": ("oriented", np.array([SQUARE, SQUARE + 8, SQUARE * 2])),
    "rotated": ("oriented", np.array([[9, 9, 300, 300, 1], [5, 5, 8, 4, 0], [0, 0, 2, 2, -1]])),
}


def read_only(array):
    array = array.astype(np.float64)
    array.flags.writeable = False
    return array


def unaligned(array):
    return np.frombuffer(b"\0" + array.astype(float).tobytes(), offset=1).reshape(array.shape)


FORMS = {
    "float64": lambda array: array.astype(np.float64),
    "list": lambda array: array.tolist(),
    "strided": lambda array: np.repeat(array.astype(np.float64), 2, axis=-1)[..., ::2],
    "reversed": lambda array: array[::-1].astype(np.float64)[::-1],
    "fortran": lambda array: np.asfortranarray(array, np.float64),
    "big-endian float": lambda array: array.astype(">f8"),
    "big-endian int": lambda array: array.astype(">i8"),
    "float16": lambda array: array.astype(np.float16),
    "int16": lambda array: array.astype(np.int16),
    "read-only": read_only,
    "unaligned": unaligned,
}


def figures(keyword, columns, scores, **arguments):
    truth = Truth(**columns, layout="xywh", **arguments)
    predictions = Predictions(**columns, scores=scores, layout="xywh", **arguments)
    options = {"sigmas": [0.1] * 4} if keyword == "keypoints" else {}
    return dict(
        boxscore.evaluate(truth, predictions, geometry=PLACES[keyword][0], **options).metrics
    )


@pytest.mark.parametrize("keyword", PLACES)
@pytest.mark.parametrize("form", FORMS)
def test_any_array_gives_the_same_result_and_stays_unchanged(keyword, form):
    plain, scores = IDS | {keyword: PLACES[keyword][1]}, np.array([3, 2, 1])
    expected = figures(keyword, plain, scores)
    assert expected["mAP"] == pytest.approx(1)
    given = {name: FORMS[form](column) for name, column in plain.items()}
    for copy in True, False:
        np.testing.assert_equal(figures(keyword, given, FORMS[form](scores), copy=copy), expected)
    for name, column in plain.items():
        assert np.array_equal(given[name], column)


@pytest.mark.parametrize("keyword", PLACES)
def test_a_table_does_not_follow_later_changes_to_the_callers_array(keyword):
    given = PLACES[keyword][1].astype(np.float64)
    table = Truth(**IDS, **{keyword: given}, layout="xywh")
    before = pickle.dumps(table)
    given[:] = 0
    assert pickle.dumps(table) == before


@pytest.mark.parametrize("keyword", PLACES)
def test_empty_tables(keyword):
    geometry, places = PLACES[keyword]
    truth = Truth(**IDS, **{keyword: places}, layout="xywh")
    options = {"sigmas": [0.1] * 4} if keyword == "keypoints" else {}
    for nothing in [], np.empty(0), places[:0]:
        found = Predictions(image_ids=[], labels=[], scores=[], **{keyword: nothing}, layout="xywh")
        assert found.boxes.shape == (0, 4)
        assert boxscore.evaluate(truth, found, geometry=geometry, **options).metrics["mAP"] == 0


@pytest.mark.parametrize("keyword", [*PLACES][1:])
def test_rows_keep_their_shapes(keyword):
    table = Truth(**IDS, **{keyword: PLACES[keyword][1]})
    taken = table.take(np.array([2, 0]))
    assert taken.shapes.hulls().tolist() == taken.boxes.tolist() == table.boxes[[2, 0]].tolist()
    joined = table.shapes.concatenate([table.shapes.of([]), taken.shapes, table.shapes])
    assert joined.hulls().tolist() == table.boxes[[2, 0, 0, 1, 2]].tolist()


def test_points_move_row_by_row_and_visibility_stays():
    poses = Truth(**IDS, keypoints=[[[1, 2, 2], [3, 4, 0]]] * 3).shapes
    moved = poses.moved([[1, 1], [2, 3], [1, 1]], [10, 20])
    assert moved.points[1].tolist() == [[12, 26, 2], [16, 32, 0]]
    assert poses.points[1].tolist() == [[1, 2, 2], [3, 4, 0]]


def test_an_objects_box_holds_its_labelled_points_and_a_detections_holds_all():
    rows = {"image_ids": [1], "labels": [1], "keypoints": [[0, 0, 0, 5, 6, 2, 9, 8, 1]]}
    assert Truth(**rows).boxes.tolist() == [[5, 6, 4, 2]]
    assert Predictions(**rows, scores=[1]).boxes.tolist() == [[0, 0, 9, 8]]


@pytest.mark.parametrize(
    ("columns", "message"),
    [
        ({"boxes": None}, "give boxes, or masks"),
        ({"layout": None}, "say what the four numbers"),
        ({"layout": "corners"}, "Unknown box layout"),
        ({"boxes": np.zeros((3, 5))}, r"shape \[3, 4\], not \[3, 5\]"),
        ({"boxes": np.zeros((2, 4))}, r"shape \[3, 4\], not \[2, 4\]"),
        ({"boxes": [[0] * 4, [0] * 3, [0] * 4]}, "real numbers"),
        ({"boxes": np.zeros((3, 4), complex)}, "real numbers"),
        ({"boxes": [[0] * 4, [0, 0, np.nan, 0], [0] * 4]}, "row 2: boxes must be finite"),
        ({"labels": [1, 2]}, "3 image ids but 2 labels"),
        ({"labels": [1, 2.5, 2]}, "row 2: class must be a whole number or a string"),
        ({"image_ids": np.zeros((3, 2))}, r"shape \[N\]"),
        ({"images": Images.of([7])}, "row 2: image id 3 is not among"),
        ({"classes": Classes.of([1], ["cat"])}, "row 2: class 2 is not among"),
        ({"area": [1, -1, 1]}, "row 2: area must not be negative"),
        ({"crowd": [0, 1]}, r"shape \[3\]"),
        ({"masks": np.zeros((2, 4, 4))}, "3 labels but 2 rows of masks"),
        ({"masks": np.zeros((3, 4))}, r"\[N, H, W\]"),
        ({"masks": {"size": [1, 1], "counts": [1]}}, "one mask per row"),
        ({"keypoints": np.zeros((3, 17, 4))}, r"\[N, K, 3\]"),
        ({"keypoints": np.zeros((3, 0))}, r"\[N, K, 3\]"),
        ({"keypoints": 5}, "shape"),
        ({"corners": np.zeros((3, 2, 4))}, r"\[N, 4, 2\]"),
        ({"rotated": np.zeros((3, 4))}, r"\[N, 5\]"),
        ({"rotated": np.zeros((3, 5)), "layout": "xywh-norm"}, "ambiguous"),
        ({"rotated": np.zeros((3, 5)), "corners": np.zeros((3, 8))}, "one kind of shape"),
        (
            {"verified": VerifiedLabels([0], [2], [True], [True])},
            "label must be a position below 2",
        ),
    ],
)
def test_refusals(columns, message):
    with pytest.raises(InputError, match=message):
        Truth(**IDS | {"boxes": PLACES["boxes"][1], "layout": "xywh"} | columns)
