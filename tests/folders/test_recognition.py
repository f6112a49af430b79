"""What a path is taken for, and the limits on what it may hold."""

import gzip
import json

import pytest
from hypothesis import given
from hypothesis import strategies as st

from boxscore import InputError, read_predictions, read_truth
from boxscore.formats import FORMATS
from boxscore.formats.common import folder
from tests.helpers.folders import image, voc, voc_object

COCO = {
    "images": [{"id": 1, "file_name": "a.jpg"}],
    "annotations": [{"image_id": 1, "category_id": 0, "bbox": [1, 2, 3, 4]}],
}


@pytest.mark.parametrize(
    ("name", "content"),
    [
        ("_annotations.coco.json", json.dumps(COCO)),
        ("a.xml", voc(voc_object())),
        ("a.txt", "0 .5 .5 .1 .1"),
    ],
)
def test_an_export_with_a_folder_per_split(tree, name, content):
    files = {f"{split}/{name}": content for split in ("train", "valid", "test")}
    root = tree(files | {"README.roboflow.txt": "29 images"})
    assert "valid" in read_truth(root).origin.where(0).removeprefix(str(root))
    assert "train" in read_truth(root, split="train").origin.where(0).removeprefix(str(root))


@pytest.mark.parametrize(
    ("files", "path", "message"),
    [
        ({"a.jpg": image()}, "", "images with --images"),
        ({"gt.json": json.dumps(COCO), "val.json": ""}, "", r"Give one file, such as .*gt\.json"),
        ({"x/y/a.txt": ""}, "", "the folders 'x'"),
        ({}, "", "nothing was loaded"),
        ({"a.json": " \n"}, "a.json", "nothing was loaded"),
        ({"a.zip": b"PK\3\4"}, "a.zip", "Unpack it"),
        ({"a.pkl": b"\x80\4"}, "a.pkl", "may run code"),
        ({"a.json": "version https://git-lfs.github.com/spec/v1"}, "a.json", "git lfs pull"),
        ({"a.dat": "hello"}, "a.dat", "It starts with 'hello'"),
        ({"a.yaml": "val: gone/images"}, "a.yaml", "It points at .*gone/images"),
        ({"a.yaml": "- 1"}, "a.yaml", "expected keys"),
        ({"comp4_det_test_a.txt": ""}, "", "truth comes first"),
        ({"Task1_a.txt": ""}, "", "Truth comes first"),
        ({}, "absent", "Cannot read"),
    ],
)
def test_refusals_say_what_to_do(tree, files, path, message):
    with pytest.raises(InputError, match=message):
        read_truth(tree(files) / path)


def test_an_unknown_format_name(tree):
    with pytest.raises(InputError, match=r"Choose from: .*yolo"):
        read_truth(tree({}), truth_format="darknet")


@pytest.mark.parametrize("start", [b'[{"category_id": 1, "note": "', b"<annotation>"])
def test_a_gzip_bomb(tree, start):
    bomb = gzip.compress(start) + gzip.compress(b" " * (1 << 24)) * 500
    with pytest.raises(InputError, match="expands more than 250 times"):
        read_predictions(tree({"a.gz": bomb}) / "a.gz")


LAUGHS = "".join(f'<!ENTITY e{n + 1} "{f"&e{n};" * 10}">' for n in range(12))


@pytest.mark.parametrize(
    "content",
    [
        f'<!DOCTYPE annotation [<!ENTITY e0 "ha">{LAUGHS}]>' + voc(voc_object("&e12;")),
        '<!DOCTYPE annotation [<!ENTITY e SYSTEM "secret.txt">]>' + voc(voc_object("a&e;")),
        '<!DOCTYPE annotation SYSTEM "secret.txt">' + voc(voc_object("a&e;")),
        voc("<a>" * 5000 + "</a>" * 5000),
    ],
    ids=["laughs", "entity", "dtd", "depth"],
)
def test_hostile_xml(tree, monkeypatch, content):
    root = tree({"t/a.xml": content, "secret.txt": '<!ENTITY e "hidden">'})
    monkeypatch.chdir(root)
    with pytest.raises(InputError, match=r"a\.xml (is not well-formed|uses XML entities)"):
        read_truth(root / "t")


ALIASES = "a0: &a0 [x]\n" + "".join(f"a{n + 1}: &a{n + 1} [{f'*a{n},' * 9}]\n" for n in range(20))


@pytest.mark.parametrize(
    ("content", "message"),
    [
        (ALIASES + "val: *a20\npath: *a20\nnames: *a20", "expected class names"),
        ("names: " + "[" * 2000, "nested too deeply"),
        ("#" * (3 << 20), "larger than 2 MiB"),
        ("names: !!python/object/apply:os.getpid []", "lists no class names"),
    ],
    ids=["aliases", "depth", "size", "code"],
)
def test_hostile_yaml(tree, content, message):
    with pytest.raises(InputError, match=message):
        read_truth(tree({"data.yaml": content, "labels/a.txt": "0 .5 .5 .1 .1"}) / "data.yaml")


def test_a_huge_file_among_labels(tree, monkeypatch):
    monkeypatch.setattr(folder, "MOST_WHOLE_BYTES", 1 << 20)
    with pytest.raises(InputError, match=r"b\.txt is larger than 1 MiB"):
        read_truth(tree({"a.txt": "0 .5 .5 .1 .1", "b.txt": "0 .5 .5 .1 .1\n" * 100_000}))


FIELD = st.sampled_from(
    [*["0", "1", "2", ".5", "0.25"] * 4, "-3", "40", "1e999", "nan", "cat", ",", ";"]
)
TEXT = st.lists(st.lists(FIELD, max_size=13).map(" ".join), max_size=3).map("\n".join)
OPTIONS = st.fixed_dictionaries(
    {
        "geometry": st.sampled_from(["box", "mask", "keypoints", "oriented"]),
        "truth_format": st.sampled_from([None, "yolo", "yolo-pose", "text", "dota"]),
        "pred_format": st.sampled_from([None, "yolo", "yolo-pose", "text", "dota", "voc"]),
        "truth_boxes": st.sampled_from([None, "xywh"]),
        "pred_boxes": st.sampled_from([None, "xyxy-norm"]),
    }
)


@pytest.mark.filterwarnings("error")
def test_any_text_is_read_whole_or_refused(tree):
    @given(TEXT, OPTIONS, st.sampled_from([read_truth, read_predictions]))
    def check(text, options, reader):
        try:
            table = reader(tree({"a.txt": text}), **options)
        except InputError:
            return
        assert len(table) == sum(any(map(str.isdigit, x)) or "nan" in x for x in text.split("\n"))

    check()


def test_a_new_format_is_one_module_and_one_line(tree, monkeypatch, cli):
    module = """
from boxscore import Truth

def recognises(source):
    return source.head.startswith(b"BOX ")

def read_truth(source, options):
    _, image, label, *box = source.read().decode().split()
    return Truth(image_ids=[image], labels=[label], boxes=[box], layout="xyxy")
"""
    found = "image,class,score,xmin,ymin,xmax,ymax\na,cat,1,1,2,30,40\n"
    root = tree({"one_box.py": module, "truth.box": "BOX a cat 1 2 30 40", "found.csv": found})
    monkeypatch.syspath_prepend(root)
    monkeypatch.setitem(FORMATS, "one-box", "one_box")
    for named in [], ["--truth-format", "one-box"]:
        _, out, _ = cli("eval", root / "truth.box", root / "found.csv", "--json", *named)
        assert json.loads(out)["metrics"]["mAP"] == pytest.approx(1)
    assert cli("convert", root / "truth.box", root / "truth.json")[0] == 0


@pytest.mark.parametrize("path", ["", "a\0b"])
def test_what_is_no_path(tree, monkeypatch, path):
    monkeypatch.chdir(tree({"a.txt": "0 .5 .5 .1 .1"}))
    with pytest.raises(InputError, match="Expected the path of a file"):
        read_truth(path)
