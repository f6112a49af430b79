import gzip

import numpy as np
import pytest

from boxscore import InputError, evaluate, read_predictions, read_truth
from tests.helpers.folders import rows, voc, voc_object

CAT = [10, 20, 50, 80]
ONE = voc(voc_object())


def test_parts_are_not_objects(tree):
    part = voc_object("head", (1, 2, 3, 4)).replace("object>", "part>")
    truth = read_truth(tree({"a.xml": voc(voc_object(extra=part))}))
    assert rows(truth) == [("a", "cat", CAT)]


def test_fields_that_only_some_objects_have_stay_with_them(tree):
    hard = voc_object("dog", extra="<difficult>1</difficult>")
    shuffled = "<object><bndbox><ymax>4</ymax><xmax>3</xmax><ymin>2</ymin><xmin>1</xmin></bndbox>"
    files = {
        "a.xml": voc(voc_object(), hard),
        "b.xml": "<annotation/>",
        "c.xml": voc(f"<objects>{shuffled}<name>cow</name></object></objects>", size=(0, 0)),
    }
    truth = read_truth(tree(files))
    assert rows(truth) == [("a", "cat", CAT), ("a", "dog", CAT), ("c", "cow", [1, 2, 3, 4])]
    assert truth.difficult.tolist() == [False, True, False]
    assert np.array_equal(truth.images.sizes, [[200, 100], *[[np.nan] * 2] * 2], equal_nan=True)


NAMED = voc(voc_object("红 绿灯"))


@pytest.mark.parametrize(
    "content",
    [
        NAMED.encode("utf-8-sig"),
        NAMED.encode("utf-16"),
        f'<?xml version="1.0" encoding="GBK"?>\r\n{NAMED}'.encode("gbk"),
        f"\n<?xml version='1.0' encoding='UTF-8'?>\n{NAMED}\n\n",
        f"<!DOCTYPE annotation><!-- <a> -->{NAMED}",
        voc(voc_object("\n 红 绿灯 ", ("10.0", " 20 ", "50,0", "8e1"))),
        voc(voc_object("红<!-- x --> <![CDATA[绿灯]]>")),
    ],
)
def test_saved_in_other_ways(tree, content):
    folder = tree({"a.b.XML": content, "c.xml": ONE, "._c.xml": b"\0\5", ".DS_Store": b"\0"})
    assert rows(read_truth(folder)) == [("a.b", "红 绿灯", CAT), ("c", "cat", CAT)]


@pytest.mark.parametrize(
    ("content", "message"),
    [
        (ONE[:-5], r"b\.xml is not well-formed XML"),
        (ONE + ONE, r"b\.xml is not well-formed XML"),
        ("", r"b\.xml is not well-formed XML"),
        (NAMED.encode("gbk"), r"b\.xml is not well-formed XML"),
        ("<project/>", r"b\.xml is not a VOC annotation"),
        (voc(voc_object(), voc_object("")), r"b\.xml, object 2: .* no <name>"),
        (voc("<object><name>a</name></object>"), r"b\.xml, object 1: <bndbox><xmin> is missing"),
        (voc(voc_object(box=(1, "x", 3, 4))), r"object 1: <bndbox><ymin> must be a number"),
        (voc(voc_object(box=(1, 2, "1,200", 4))), r"<xmax> must be a number, but is '1,200'"),
        (voc(voc_object(box=(9, 2, 3, 4))), r"b\.xml, object 1: .*negative"),
        (voc(voc_object(extra="<difficult>very</difficult>")), "must be 0 or 1"),
    ],
)
def test_a_fault_is_named(tree, content, message):
    with pytest.raises(InputError, match=message):
        read_truth(tree({"a.xml": ONE, "b.xml": content, "c.xml": ONE}))


def test_one_file_even_packed(tree):
    assert rows(read_truth(tree({"a.xml.gz": gzip.compress(ONE.encode())}) / "a.xml.gz")) == [
        ("a", "cat", CAT)
    ]


@pytest.mark.parametrize(
    ("written", "names"),
    [
        (["a.jpg", "b.png"], ["a.jpg", "b.png"]),
        (["b.jpg", "old.jpg"], ["a", "b"]),
        (["x.jpg", "y.jpg"], ["x.jpg", "y.jpg"]),
        (["x.jpg", "x.jpg"], ["a", "b"]),
    ],
)
def test_a_stale_filename_yields_to_the_file(tree, written, names):
    folder = tree({"a.xml": voc(filename=written[0]), "b.xml": voc(filename=written[1])})
    assert read_truth(folder).images.titles() == names


@pytest.fixture
def root(tree):
    sets = {"train": "a\n", "test": "b\r\nc\r\n\r\n", "cat_test": "b  1\nc -1\n", "bad": "b\nz\n"}
    return tree(
        {f"Annotations/{name}.xml": ONE for name in "abc"}
        | {f"ImageSets/Main/{name}.txt": text for name, text in sets.items()}
    )


def test_splits(root):
    with pytest.raises(InputError, match="'bad', 'test', 'train'") as refusal:
        read_truth(root)
    assert refusal.value.fix == ["--split", "test"]
    for path, split in (root, "test"), (root, "cat_test"), (root / "Annotations", "test"):
        assert read_truth(path, split=split).images.ids.tolist() == ["b", "c"]
    assert len(read_truth(root / "Annotations")) == 3
    with pytest.raises(InputError, match="Unknown split 'val'"):
        read_truth(root, split="val")
    with pytest.raises(InputError, match="no XML file: 'z'"):
        read_truth(root, split="bad")


@pytest.mark.parametrize("name", ["test", "cat_test"])
def test_an_image_set_limits_the_images(root, tree, name):
    tree({"results/comp4_det_test_cat.txt": "a 0.9 1 1 2 2\nb 0.8 10 20 50 80\n"})
    image_set = root / "ImageSets" / "Main" / f"{name}.txt"
    result = evaluate(root, root / "results", protocol="voc12", image_set=image_set)
    assert result.metrics["mAP"] == 0.5


@pytest.mark.parametrize(
    ("stem", "name"),
    [
        ("comp4_det_test_traffic_light", "traffic_light"),
        ("comp3_det_val_test_tube", "test_tube"),
        ("comp4_det_2007_test_toy_train", "toy_train"),
        ("comp4_det_mine_toy_train", "toy_train"),
        ("comp4_0b1e-77aa_det_test_cat", "cat"),
        ("comp4-27463_det_trainval_no helmet", "no helmet"),
        ("det_test_cat", "cat"),
    ],
)
def test_the_class_in_a_result_files_name(tree, stem, name):
    found = read_predictions(tree({f"{stem}.txt": "my photo 0.5 10 20 50 80\n"}))
    assert (rows(found), found.scores.tolist()) == ([("my photo", name, CAT)], [0.5])


def test_results_of_two_runs_are_not_pooled(tree):
    line = "a 0.5 1 2 3 4\n"
    folder = tree({"comp4_det_test_cat.txt": line, "comp4_det_val_cat.txt": line * 2})
    with pytest.raises(InputError, match="both for the class 'cat'"):
        read_predictions(folder)
    assert len(read_predictions(folder, split="val")) == 2


def test_a_split_may_be_meant_for_the_results_alone(tree):
    root = tree(
        {
            "truth.csv": "image,class,xmin,ymin,xmax,ymax\na,cat,10,20,50,80\n",
            "runs/comp4_det_test_cat.txt": "a 0.5 10 20 50 80\n",
            "runs/comp4_det_val_cat.txt": "a 0.5 1 2 3 4\n",
        }
    )
    sides = root / "truth.csv", root / "runs"
    assert evaluate(*sides, split="test").metrics["mAP"] == pytest.approx(1)
    with pytest.raises(InputError, match="has no splits"):
        evaluate(*sides, split="train")


def test_results_named_by_class_alone(tree):
    found = read_predictions(
        tree({"cat.txt": "7 0.5 10 20 50 80", "dog.txt": ""}), pred_format="voc"
    )
    assert (rows(found), found.classes.titles()) == ([("7", "cat", CAT)], ["cat", "dog"])


@pytest.mark.parametrize("written", ["000139", "139", "139.0", "000139.jpg", "data/000139.JPG"])
def test_spellings_of_an_image(tree, written):
    root = tree({"t/000139.xml": ONE, "p/comp4_det_test_cat.txt": f"{written} 1 10 20 50 80"})
    assert evaluate(root / "t", root / "p", protocol="voc12").metrics["mAP"] == 1


def test_xml_as_predictions_needs_scores(tree):
    root = tree({"t/a.xml": ONE, "p/a.xml": voc(voc_object(extra="<confidence>.7</confidence>"))})
    assert read_predictions(root / "p").scores.tolist() == [0.7]
    with pytest.raises(InputError, match=r"a\.xml, object 1: <score> is missing"):
        read_predictions(root / "t")
