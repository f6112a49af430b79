import json
import math

import numpy as np
import pytest

from boxscore import InputError, evaluate, read_predictions, read_truth
from tests.helpers.folders import image, rows, voc, voc_object

LABEL, FOUND = "1 0.15 0.5 0.2 0.6\n", "1 0.15 0.5 0.2 0.6 0.9\n"
PIXELS = [10, 20, 40, 60]  # The same box as xywh, on an image of 200 x 100.


def dataset(pattern):
    """Each split has one labelled image, named after it, and one background image."""
    files = {}
    for split in "train", "val", "test":
        labels, images = (pattern.format(split=split, kind=kind) for kind in ("labels", "images"))
        files[f"{labels}/{split}1.txt"] = LABEL
        files |= {f"{images}/{split}{number}.JPG": image() for number in (1, 2)}
    return files


@pytest.mark.parametrize(
    ("pattern", "settings"),
    [
        ("{kind}/{split}", "path: .\nval: images/val\ntest: images/test"),
        ("{kind}/{split}", "path: ../datasets/gone\nval: [images/val]\ntest: images/test\ntrain:"),
        ("{split}/{kind}", "val: ../val/images\ntest: ../test/images"),
        ("{split}/{kind}", "val: /content/moved/val/images\ntest: C:\\data\\test\\images"),
        ("{split}/{kind}", "val: val\ntest: test"),
        ("{kind}/{split}2017", ""),
        ("sets/a/{kind}/{split}", "path: sets/a\nval: images/val\ntest: images/test"),
    ],
)
@pytest.mark.parametrize("entry", ["", "data.yaml"])
def test_dataset_layouts(tree, pattern, settings, entry):
    root = tree(dataset(pattern) | {"data.yaml": f"{settings}\nnames: [cat, dog]\n"})
    for split, stem in (None, "val"), ("test", "test"):
        truth = read_truth(root / entry, split=split)
        assert rows(truth) == [(f"{stem}1", "dog", [0.15, 0.5, 0.2, 0.6])]
        assert truth.images.ids.tolist() == [f"{stem}1", f"{stem}2"]
        assert truth.images.sizes.tolist() == [[200, 100]] * 2


@pytest.mark.parametrize("pattern", ["{kind}/{split}", "{split}/{kind}"])
def test_a_labels_folder_finds_its_names_and_images(tree, pattern):
    root = tree(dataset(pattern) | {"data.yaml": "names: {0: cat, 1: dog}"})
    truth = read_truth(root / pattern.format(kind="labels", split="val"))
    assert (truth.classes.titles(), len(truth.images)) == (["cat", "dog"], 2)


def test_a_split_that_lists_its_images(tree):
    listing = "./images/test/test1.JPG\r\n./images/val/val2.JPG\r\n"
    root = tree(dataset("{kind}/{split}") | {"a.yaml": "val: mine.txt", "mine.txt": listing})
    truth = read_truth(root / "a.yaml")
    assert (len(truth), truth.images.ids.tolist()) == (1, ["test1", "val2"])


@pytest.mark.parametrize("entry", ["images/val", "val.txt"])
def test_names_as_macos_stores_them(tree, entry):
    files = {f"labels/val/{name}.txt": LABEL for name in ("a", "e\u0301")}
    files |= {f"images/val/{name}.jpg": image() for name in ("a", "e\u0301")}
    files |= {"val.txt": "images/val/a.jpg\nimages/val/é.jpg", "results.txt": "1 .2 .3 .4 .5"}
    assert len(read_truth(tree(files | {"data.yaml": f"val: {entry}"}))) == 2


def test_a_split_is_its_images_but_a_folder_is_its_labels(tree):
    root = tree(dataset("{kind}/{split}") | {"labels/val/orphan.txt": LABEL})
    assert (len(read_truth(root)), len(read_truth(root / "labels" / "val"))) == (1, 2)


def test_a_missing_split_is_not_replaced_by_another(tree):
    root = tree({"labels/train/a.txt": LABEL, "labels/test/b.txt": LABEL})
    with pytest.raises(InputError, match="no labels for the split 'val'") as refusal:
        read_truth(root)
    assert refusal.value.fix == ["--split", "test"]
    with pytest.raises(InputError, match="no split named 'test'"):
        read_truth(root / "labels" / "train", split="test")
    tree({"one/labels/train/a.txt": LABEL, "one/data.yaml": "train: images/train\nval: images/val"})
    with pytest.raises(InputError, match="no labels for the split 'val'"):
        read_truth(root / "one" / "data.yaml")


@pytest.mark.parametrize(
    ("name", "content"),
    [
        ("labels/classes.txt", "no\r\n010\r\n\r\n".encode("utf-8-sig")),
        ("classes.txt", "no\n010"),
        ("obj.names", "no\n010\n"),
        ("data.yaml", "names: [no, 010]"),
        ("coins.yml", "names:\n  1: 010\n  0: no"),
    ],
)
def test_where_names_are_found(tree, name, content):
    root = tree({"labels/a.txt": LABEL + "0 .5 .5 .1 .1", name: content, "args.yaml": "{["})
    truth = read_truth(root / "labels")
    assert ([row[1] for row in rows(truth)], len(truth.images)) == (["010", "no"], 1)


def test_an_object_without_a_name_is_refused(tree):
    with pytest.raises(InputError, match=r"a\.txt, line 1: class 1 has no name in .*classes\.txt"):
        read_truth(tree({"a.txt": LABEL, "classes.txt": "cat"}))


def test_both_sides_normalised_need_no_sizes(tree):
    root = tree({"t/a.txt": LABEL, "run/labels/a.txt": FOUND, "run/labels/b.txt": FOUND[:-1] + "5"})
    metrics = evaluate(root / "t", root / "run").metrics
    assert metrics["mAP"] == pytest.approx(0.5)  # The background image has the top score.
    assert all(math.isnan(metrics[f"mAP_{size}"]) for size in ("small", "medium", "large"))
    with pytest.raises(InputError, match="--images"):
        evaluate(root / "t", root / "run", protocol="voc12")


def test_known_images_leave_no_room_for_unknown_ones(tree):
    root = tree(dataset("{kind}/{split}") | {"p/val1.txt": FOUND, "p/test1.txt": FOUND})
    with pytest.raises(InputError, match=r"test1\.txt, line 1: image 'test1' is not in"):
        evaluate(root, root / "p")


@pytest.mark.parametrize(("stem", "image_id"), [("000139", 139), ("a.b", "a.b"), ("e\u0301", "é")])
def test_ultralytics_json(tree, stem, image_id):
    found = [{"image_id": image_id, "category_id": 1, "bbox": PIXELS, "score": 0.5}]
    files = {f"labels/{stem}.txt": LABEL, f"images/{stem}.png": image(kind="PNG")}
    root = tree(files | {"run/predictions.json": json.dumps(found)})
    assert evaluate(root / "labels", root / "run").metrics["mAP_medium"] == pytest.approx(1)


@pytest.mark.parametrize("names", [["cat", "dog"], {1: "dog"}, "n.txt", "n.yaml", "n.json"])
def test_names_number_the_side_that_has_only_numbers(tree, names):
    root = tree(
        {"t/a.xml": voc(voc_object("dog")), "p/a.txt": FOUND, "n.txt": "cat\ndog"}
        | {"n.yaml": "names: [cat, dog]", "n.json": '{"0": "cat", "1": "dog"}'}
    )
    with pytest.raises(InputError, match="--names"):
        evaluate(root / "t", root / "p")
    result = evaluate(
        root / "t", root / "p", names=root / names if isinstance(names, str) else names
    )
    assert result.classes["dog"]["AP"] == pytest.approx(1)


def test_names_leave_digit_names_alone(tree):
    root = tree({"t/a.xml": voc(voc_object("2")), "p/a.txt": FOUND})
    assert evaluate(root / "t", root / "p", names=["1", "2", "3"]).classes["2"]["AP"] > 0.99


@pytest.mark.parametrize(
    ("reader", "line", "message"),
    [
        (read_truth, FOUND, "truth comes first"),
        (read_truth, "1 0.5 0.5 0.1", "found 3 numbers"),
        (read_truth, "-1 0.5 0.5 0.1 0.1", "class number"),
        (read_truth, "cat 0.5 0.5 0.1 0.1", "class number"),
        (read_truth, "1 30 50 40 60", "fractions of the image"),
        (read_predictions, LABEL, "--save-conf"),
        (read_predictions, "1 0.5", "too short"),
    ],
)
def test_a_fault_is_named(tree, reader, line, message):
    good = LABEL if reader is read_truth else FOUND
    with pytest.raises(InputError, match=rf"b\.txt, line 2: .*{message}"):
        reader(tree({"a.txt": good * 3, "b.txt": good + line}))


def test_track_ids_are_not_scores(tree):
    with pytest.raises(InputError, match="track"):
        read_predictions(tree({"a.txt": LABEL[:-1] + " 3"}))


def test_a_model_that_found_nothing(tree):
    root = tree({"t/a.txt": LABEL, "blank/a.txt": ""})
    (root / "none").mkdir()
    assert evaluate(root / "t", root / "blank").metrics["mAP"] == 0
    with pytest.raises(InputError, match="nothing was loaded") as refusal:
        evaluate(root / "t", root / "none")
    assert refusal.value.fix == ["--pred-format", "yolo"]
    assert evaluate(root / "t", root / "none", pred_format="yolo").metrics["mAP"] == 0


def text_of(*columns):
    return "\n".join("0 " + " ".join(map(str, row)) for row in np.column_stack(columns))


@pytest.mark.parametrize("count", [1, 3, 12, 200])
@pytest.mark.parametrize("seed", range(4))
def test_a_score_in_second_place_is_never_misread_in_silence(cli, tree, seed, count):
    rng = np.random.default_rng(seed)
    sides = rng.uniform(0.05, 0.4, (count, 2))
    boxes = np.hstack([sides / 2 + rng.random((count, 2)) * (1 - sides), sides])
    scores = rng.uniform(0.05, 1, count)
    files = {"t": text_of(boxes), "last": text_of(boxes, scores), "second": text_of(scores, boxes)}
    root = tree({f"{folder}/a.txt": text for folder, text in files.items()})
    command = "eval", "--json", "--max-detections", "none", root / "t"
    assert json.loads(cli(*command, root / "last")[1])["metrics"]["mAP"] == pytest.approx(1)
    answer = json.loads(cli(*command, root / "second")[1])
    fix = ["--pred-format", "text", "--pred-boxes", "cxcywh-norm"]
    if count < 10 and "findings" in answer:  # So few boxes could fit by chance.
        assert " ".join(fix) in str(answer["findings"])
    else:
        assert answer["fix"] == fix
    assert json.loads(cli(*command, root / "second", *fix)[1])["metrics"]["mAP"] == pytest.approx(1)


def test_a_score_after_pixels(tree):
    folder = tree({"a.txt": "cat 10 20 50 80 0.9\n"})
    with pytest.raises(InputError, match="score seems to come last") as refusal:
        read_predictions(folder)
    assert refusal.value.fix == ["--pred-format", "yolo", "--pred-boxes", "xyxy"]
    found = read_predictions(folder, pred_format="yolo", pred_boxes="xyxy")
    assert (rows(found), found.scores.tolist()) == ([("a", "cat", [10, 20, 50, 80])], [0.9])
