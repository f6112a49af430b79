"""YOLO's polygons, poses and oriented boxes, and DOTA's files."""

import numpy as np
import pytest

from boxscore import InputError, evaluate, read_predictions, read_truth
from boxscore.formats.common import regular
from tests.helpers.folders import rows

SIZES = {"a.jpg": (200, 100)}
LOWER, UPPER = "0 .25 .25 .75 .75 .25 .75", "0 .25 .25 .75 .25 .75 .75"
DIAMOND, SQUARE = "0 .5 .25 .75 .5 .5 .75 .25 .5", "0 .25 .25 .75 .25 .75 .75 .25 .75"
BOX = [0.5, 0.5, 0.5, 0.5]


def score(tree, truth, found, **options):
    root = tree({"t/a.txt": truth, "p/a.txt": f"{found} 0.9"})
    return evaluate(root / "t", root / "p", images=SIZES, as_is=True, **options).metrics["mAP"]


def test_polygons_among_boxes_are_their_hulls(tree):
    lines = [LOWER, "0 .5 .5 .5 .5", DIAMOND]
    root = tree({"t/a.txt": "\n".join(lines), "p/a.txt": "".join(f"{x} .5\n" for x in [*lines, 0])})
    assert read_truth(root / "t").boxes.tolist() == [BOX] * 3
    assert read_predictions(root / "p").boxes.tolist() == [BOX] * 3 + [[0] * 4]  # An empty mask.
    with pytest.raises(InputError, match="line 2: found a box"):
        read_truth(root / "t", geometry="mask")
    with pytest.raises(InputError, match="line 1: found 6 coordinates"):
        read_truth(root / "t", geometry="oriented")


@pytest.mark.parametrize("arrow_bytes", [0, 1 << 30])
@pytest.mark.parametrize("end", ["\n", "\r\n", " \n", "\n\n", "\t\n", "\r"])
def test_lines_of_different_lengths(tree, monkeypatch, arrow_bytes, end):
    monkeypatch.setattr(regular, "ARROW_BYTES", arrow_bytes)
    text = end.join([LOWER, "12 .1 .2 .3 .4", DIAMOND.replace(" ", "\t", end == "\r")])
    truth = read_truth(tree({"a.txt": text, "b.txt": "", "c.txt": UPPER}))
    boxes = [("0", BOX), ("12", [0.1, 0.2, 0.3, 0.4]), ("0", BOX)]
    assert rows(truth) == [*(("a", *box) for box in boxes), ("c", "0", BOX)]
    assert truth.origin.where(2).endswith(f"a.txt, line {5 if end == chr(10) * 2 else 3}")


@pytest.mark.parametrize("arrow_bytes", [0, 1 << 30])
def test_lines_that_end_in_a_lone_carriage_return_stay_apart(tree, monkeypatch, arrow_bytes):
    monkeypatch.setattr(regular, "ARROW_BYTES", arrow_bytes)
    truth = read_truth(tree({"a.txt": f"{LOWER}\r{DIAMOND}\r{UPPER}"}))
    assert rows(truth) == [("a", "0", BOX)] * 3


@pytest.mark.parametrize("arrow_bytes", [0, 1 << 30])
@pytest.mark.parametrize("form", ["r", ".6g", ".18e"])
def test_yolos_numbers_are_read_to_the_last_bit(tree, monkeypatch, arrow_bytes, form):
    monkeypatch.setattr(regular, "ARROW_BYTES", arrow_bytes)
    numbers = (np.random.default_rng(0).random((500, 4)) ** 9).tolist()
    written = [[repr(x) if form == "r" else format(x, form) for x in row] for row in numbers]
    truth = read_truth(tree({"a.txt": "".join(f"3 {' '.join(row)}\n" for row in written)}))
    assert rows(truth) == [("a", "3", list(map(float, row))) for row in written]


def test_masks(tree):
    assert score(tree, LOWER, UPPER) == pytest.approx(1)
    assert score(tree, LOWER, UPPER, geometry="mask") == 0
    assert score(tree, LOWER, f"0 0.1\n{LOWER}", geometry="mask") == pytest.approx(1)


def test_oriented_boxes(tree):
    """The diamond is half of the square."""
    assert score(tree, DIAMOND, SQUARE) == pytest.approx(1)
    assert score(tree, DIAMOND, SQUARE, geometry="oriented", iou=0.49) == pytest.approx(1)
    assert score(tree, DIAMOND, SQUARE, geometry="oriented", iou=0.51) == 0


def pose(count, third, shift=0.0):
    points = np.random.default_rng(0).uniform([0.1, 0.55], [0.3, 0.85], (count, 2))
    points[:, 0] += shift
    numbers = np.column_stack([points, *[[third] * count] * (third is not None)])
    return "0 .2 .7 .25 .35 " + " ".join(map(str, numbers.ravel()))


@pytest.mark.parametrize("count", [17, 4, 6])
def test_poses_need_no_description(tree, count):
    options = {"geometry": "keypoints", "sigmas": [0.05] * count}
    truth, near, far = pose(count, 2), pose(count, 0.8), pose(count, 0.8, shift=0.1)
    assert score(tree, truth, near, **options) == pytest.approx(1)
    assert score(tree, truth, far, **options) == 0
    assert score(tree, truth, near) == pytest.approx(1)
    assert read_truth(tree({}) / "t").boxes.tolist() == [[0.2, 0.7, 0.25, 0.35]]


def test_poses_with_two_numbers_per_point(tree):
    folder = tree({"labels/a.txt": f"{pose(5, None)} 0 0\n" * 5}) / "labels"
    with pytest.raises(InputError, match="poses or polygons") as refusal:
        read_truth(folder)
    assert refusal.value.fix == ["--truth-format", "yolo-pose"]
    assert read_truth(folder, truth_format="yolo-pose").boxes[0].tolist() == [0.2, 0.7, 0.25, 0.35]
    assert read_truth(folder, truth_format="yolo-seg").boxes[0, 2] > 0.25
    tree({"data.yaml": "kpt_shape: [6, 2]"})
    points = read_truth(folder, geometry="keypoints").shapes.points
    assert points[0, :, 2].tolist() == [2, 2, 2, 2, 2, 0]
    tree({"data.yaml": "kpt_shape: [17, 3]"})
    with pytest.raises(InputError, match=r"line 1: kpt_shape \[17, 3\] needs 55 coordinates"):
        read_truth(folder)


@pytest.mark.parametrize("count", [17, 4])
def test_poses_without_scores(tree, count):
    with pytest.raises(InputError, match="--save-conf"):
        read_predictions(tree({"a.txt": pose(count, 0.95)}))


@pytest.mark.parametrize("geometry", ["mask", "oriented", "keypoints"])
def test_no_predictions(tree, geometry):
    truth = pose(17, 2) if geometry == "keypoints" else SQUARE
    root = tree({"t/a.txt": truth, "p/a.txt": ""})
    assert evaluate(root / "t", root / "p", images=SIZES, geometry=geometry).metrics["mAP"] == 0


HEADER = "imagesource:GoogleEarth\r\ngsd:0.146\r\n"
DOTA = {
    "val/labelTxt/P1.txt": HEADER
    + "10 0 20 10 10 20 0 10 small-vehicle 0\r\n"
    + "50 50 60 50 60 60 50 60 small-vehicle 2\r\n"
    + "80 80 90 80 90 90 80 90 storage tank\r\n",
    "val/labelTxt/P2.txt": HEADER,
    "results/Task1_small-vehicle.txt": "P2 0.9 0 0 9 0 9 9 0 9\nP1 0.8 0 10 10 20 20 10 10 0\n",
    "results/Task1_storage tank.txt": "",
    "upright/Task2_small-vehicle.txt": "P1 0.8 0 0 20 20\n",
}


@pytest.mark.parametrize("entry", ["", "val", "val/labelTxt"])
def test_dota_labels(tree, entry):
    truth = read_truth(tree(DOTA) / entry)
    assert rows(truth)[::2] == [
        ("P1", "small-vehicle", [0, 0, 20, 20]),
        ("P1", "storage tank", [80, 80, 90, 90]),
    ]
    assert (truth.difficult.tolist(), len(truth.images)) == ([False, True, False], 2)


def test_dota_results(tree):
    root = tree(DOTA)
    result = evaluate(root / "val", root / "results", protocol="dota")
    assert [scores["AP"] for scores in result.classes.values()] == pytest.approx([0.5, 0])
    assert evaluate(root / "val", root / "upright", protocol="voc12").metrics["mAP"] == 0.5


@pytest.mark.parametrize("line", ["1 2 3 4 5 6 7 ship 0", "1 2 3 4 5 6 7 8 9", "1 2 3 4"])
def test_a_broken_dota_line_is_not_skipped(tree, line):
    root = tree(DOTA | {"val/labelTxt/P2.txt": HEADER + line})
    with pytest.raises(InputError, match=r"P2\.txt, line 3: expected four corners"):
        read_truth(root / "val")


@pytest.mark.parametrize("arrow_bytes", [0, 1 << 30])
def test_dotas_headers_count_as_lines(tree, monkeypatch, arrow_bytes):
    monkeypatch.setattr(regular, "ARROW_BYTES", arrow_bytes)
    header, line = "imagesource:GoogleEarth\r\ngsd:0.1\r\n", "1 2 9 2 9 8 1 8 ship 1\r\n"
    truth = read_truth(tree({"a.txt": line, "b.txt": header, "c.txt": header + 2 * line}))
    assert rows(truth) == [(image, "ship", [1, 2, 9, 8]) for image in "acc"]
    assert truth.difficult.all()
    assert truth.origin.where(2).endswith("c.txt, line 4")


@pytest.mark.parametrize(
    ("read", "third", "score"), [(read_truth, 2, ""), (read_predictions, 0.9, " 0.5")]
)
def test_one_short_pose_does_not_make_polygons_of_the_rest(tree, read, third, score):
    lines = [pose(4, third)] * 6 + [pose(2, third)]
    with pytest.raises(InputError, match="line 7: found 10 coordinates, where the poses have 16"):
        read(tree({"a.txt": "".join(f"{line}{score}\n" for line in lines)}))
