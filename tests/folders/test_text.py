"""Lines of text, as programs write them and as people save them."""

import pickle

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from boxscore import InputError, evaluate, read_predictions, read_truth
from boxscore.formats import load_predictions
from boxscore.formats.common import lines, regular
from tests.helpers.folders import rows

CLEAN = "0 0.5 0.25 0.125 0.25\n1 0.75 0.5 0.25 0.5\n"
SAVED = {
    "bom": CLEAN.encode("utf-8-sig"),
    "utf-16": CLEAN.encode("utf-16"),
    "crlf": CLEAN.replace("\n", "\r\n"),
    "cr": CLEAN.replace("\n", "\r"),
    "blank lines": "\n" + CLEAN.replace("\n", "\n \n"),
    "no last newline": CLEAN.strip(),
    "tabs": CLEAN.replace(" ", "\t"),
    "padding": CLEAN.replace(" ", "   ").replace("\n", " \n "),
    "commas": CLEAN.replace(" ", ","),
    "commas and spaces": CLEAN.replace(" ", ", "),
    "decimal commas": CLEAN.replace(".", ","),
    "semicolons": CLEAN.replace(".", ",").replace(" ", ";"),
    "titles": "Exported labels\n\nclass x y w h\n" + CLEAN,
    "comments": "# made in 2024\n" + CLEAN + "# 2 boxes\n",
    "float ids": CLEAN.replace("0 0", "0.0 0").replace("1 0", "1.0 0"),
    "savetxt": "\n".join(
        " ".join(f"{float(x):.18e}" for x in r.split()) for r in CLEAN.splitlines()
    ),
}


@pytest.mark.parametrize("content", SAVED.values(), ids=SAVED)
def test_saved_in_other_ways(tree, content):
    folder = tree({"a.rf.1.TXT": content, "b.txt": CLEAN, "c.txt": "", "._b.txt": b"\0\5\xff"})
    truth = read_truth(folder)
    boxes = [("0", [0.5, 0.25, 0.125, 0.25]), ("1", [0.75, 0.5, 0.25, 0.5])]
    assert rows(truth) == [(image, *box) for image in ("a.rf.1", "b") for box in boxes]
    assert (len(truth.images), truth.layout) == (3, "cxcywh-norm")


@pytest.mark.parametrize("name", ["traffic light", "红绿灯", "class 2", "C#", "tv, monitor"])
def test_class_names(tree, name):
    root = tree({"t/a.txt": f"{name} 1 2 30 40\n", "p/a.txt": f"{name} .9 1 2 30 40\n"})
    result = evaluate(root / "t", root / "p", truth_boxes="xywh", pred_boxes="xywh")
    assert result.classes[name]["AP"] == pytest.approx(1)


def test_difficult(tree):
    truth = read_truth(tree({"a.txt": "cat 1 2 3 4 difficult\ncat 5 6 7 8\n"}), truth_boxes="xyxy")
    assert truth.difficult.tolist() == [True, False]


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ("cat .9 1 2 3 4\n\ncat .9 1 2 3\n", "line 3: expected a class, a score and four numbers"),
        ("cat .9 1 2 3 4\nthe end\n", "line 2: expected"),
        ("Nothing but a title\n", "line 1: expected"),
        ("\n\ncat nan 1 2 3 4\n", "line 3: scores must be finite"),
        ("cat .9 1 2 3 4\ncat .9 1 2 -3 4\n", "line 2: .*negative"),
        ("cat .9 1 2 3 4 5\n", "line 1: .*more numbers"),
        ("cat 0.9 1,200 2 3 4\n", "line 1: in 1,200, the mark may be for thousands"),
        ("cat;0,9;1.200;2;3;4\n", "line 1: in 1.200, the mark may be for thousands"),
        ("cat .9 1 2 3 4\n红 .9 1 2 3 4\n".encode("gbk"), "line 2: the text is not UTF-8"),
    ],
)
def test_a_fault_is_named(tree, content, message):
    folder = tree({"a.txt": "cat .9 1 2 3 4\n", "b.txt": content, "c.txt": "cat .9 1 2 3 4\n"})
    with pytest.raises(InputError, match=r"b\.txt, " + message):
        read_predictions(folder, pred_boxes="xywh")


def test_predictions_are_not_taken_for_truth(tree):
    with pytest.raises(InputError, match="Truth comes first"):
        read_truth(tree({"a.txt": "cat .9 1 2 3 4\n"}), truth_boxes="xywh")


@pytest.mark.parametrize(
    ("line", "layout"),
    [("10 20 50 80", "xyxy"), ("60 20 50 80", "xywh"), ("0.8 0.5 0.4 0.2", "cxcywh-norm")],
)
def test_an_open_layout_is_refused_with_the_likeliest(tree, line, layout):
    with pytest.raises(InputError, match=r"a\.txt, line 1") as refusal:
        read_truth(tree({"a.txt": f"cat {line}"}))
    assert refusal.value.fix == ["--truth-boxes", layout]


def test_a_companion_is_told_from_an_image_of_that_name(tree):
    files = {"test.txt": CLEAN, "train.txt": "a.jpg\n", "README.dataset.txt": "Hi"}
    assert read_truth(tree(files)).images.ids.tolist() == ["test"]


def test_a_table_can_be_pickled_with_its_places(tree):
    truth = pickle.loads(pickle.dumps(read_truth(tree({"a.txt": "", "b.txt": "\n" + CLEAN}))))
    assert truth.origin.where(1).endswith("b.txt, line 3")


NUMBERS = st.lists(st.floats(0, 1e4), min_size=5, max_size=5)
FILES = st.lists(
    st.lists(st.tuples(st.sampled_from(["a", "007", "猫"]), NUMBERS), max_size=3),
    min_size=4,
    max_size=4,
)


@pytest.mark.parametrize("parser", ["numpy", "pyarrow", "by line"])
def test_every_parser_gives_the_same_bits_and_places(tmp_path, monkeypatch, parser):
    monkeypatch.setattr(lines, "BATCH_BYTES", 150)
    if parser == "pyarrow":
        pytest.importorskip("pyarrow")
        monkeypatch.setattr(regular, "ARROW_BYTES", 0)
        monkeypatch.setattr(regular, "_by_numpy", None)
    else:
        monkeypatch.setattr(lines, "LOOSE_MARKS", [b" "] * (parser == "by line"))

    @settings(max_examples=30)
    @given(FILES)
    def check(files):
        for number, file in enumerate(files):
            text = "".join(f"{word} {' '.join(map(repr, values))}\n" for word, values in file)
            (tmp_path / f"comp4_det_test_{number}.txt").write_bytes(text.encode())
        wanted = [
            (word, values, f"{number}.txt, line {line}")
            for number, file in enumerate(files)
            for line, (word, values) in enumerate(file, 1)
        ]
        table = load_predictions(tmp_path, {"pred_format": "voc"})
        numbers = np.column_stack([table.scores, table.boxes]).tolist()
        places = [table.origin.where(row).rpartition("_")[2] for row in range(len(table))]
        assert list(zip(table.images.ids[table.image], numbers, places, strict=True)) == wanted

    check()
