"""A file that is cut short is refused, wherever its format lets that be seen."""

import gzip
import json

import pytest

from boxscore import Evaluator, InputError, convert, read_predictions, read_truth

RECORD = {"image_id": 1, "category_id": 1, "bbox": [1, 1, 20, 20]}
COCO = {"images": [{"id": 1}], "categories": [{"id": 1}], "annotations": [RECORD] * 2}
RESULTS = json.dumps([RECORD | {"score": 0.5}] * 2)
SHAPE = {"label": "cat", "shape_type": "rectangle", "points": [[0, 0], [9, 9]]}
LABELME = {"shapes": [SHAPE], "imagePath": "a.jpg", "imageWidth": 99, "imageHeight": 99}
VALUE = {"x": 1, "y": 1, "width": 9, "height": 9, "rectanglelabels": ["cat"]}
REGION = {"type": "rectanglelabels", "original_width": 99, "original_height": 99, "value": VALUE}
TASKS = [{"id": 1, "data": {"image": "a.jpg"}, "annotations": [{"result": [REGION]}]}]
CVAT = (
    '<annotations><version>1.1</version><image id="0" name="a.jpg" width="99" height="99">'
    '<box label="cat" xtl="1" ytl="1" xbr="5" ybr="5"/></image></annotations>'
)
VOC = (
    "<annotation><object><name>cat</name><bndbox><xmin>1</xmin><ymin>1</ymin>"
    "<xmax>5</xmax><ymax>5</ymax></bndbox></object></annotation>"
)
HEADER = "image,label,xmin,ymin,xmax,ymax,score\n"


def readable_lengths(read, path, whole, start=0, step=1):
    """The lengths at which a file is read without a refusal."""
    lengths = []
    for length in [*range(start, len(whole), step), len(whole)]:
        path.write_bytes(whole[:length])
        try:
            read(path)
        except InputError:
            continue
        lengths.append(length)
    return lengths


def in_folder(read):
    return lambda path: read(path.parent)


CLOSED = {
    "truth.json": (read_truth, json.dumps(COCO).encode()),
    "results.json": (read_predictions, RESULTS.encode()),
    "results.json.gz": (read_predictions, gzip.compress(RESULTS.encode())),
    "table.csv.gz": (read_predictions, gzip.compress(f"{HEADER}a,cat,1,1,5,5,0.75\n".encode())),
    "labelme.json": (in_folder(read_truth), json.dumps(LABELME).encode()),
    "label-studio.json": (read_truth, json.dumps(TASKS).encode()),
    "cvat.xml": (read_truth, CVAT.encode()),
    "voc.xml": (in_folder(read_truth), VOC.encode()),
}


@pytest.mark.parametrize("name", CLOSED)
def test_a_format_with_an_end_mark_is_read_only_whole(tmp_path, name):
    read, whole = CLOSED[name]
    if name in ("labelme.json", "voc.xml"):
        (tmp_path / f"intact-{name}").write_bytes(whole.replace(b"a.jpg", b"b.jpg"))
    assert readable_lengths(read, tmp_path / name, whole) == [len(whole)]


def test_parquet_is_read_only_whole(tmp_path):
    pytest.importorskip("pyarrow")
    convert(COCO, path := tmp_path / "truth.parquet")
    whole = path.read_bytes()
    assert readable_lengths(read_truth, path, whole, step=37) == [len(whole)]


def test_a_saved_evaluator_is_read_only_whole(tmp_path):
    evaluator, image = Evaluator(), {"boxes": [[0, 0, 9, 9]], "labels": [1]}
    evaluator.update([image], [image | {"scores": [0.5]}])
    evaluator.save(path := tmp_path / "state.npz")
    whole = path.read_bytes()
    assert readable_lengths(Evaluator.load, path, whole, step=37) == [len(whole)]


# Lines have no end mark, so a cut between two, or within the last value, leaves a valid file.
LINES = {
    "table.csv": (read_predictions, HEADER, "b.jpg,cat,10,10,50,50,", "0.75"),
    "yolo.txt": (in_folder(read_predictions), "", "1 0.5 0.5 0.25 0.25 ", "0.75"),
    "text.txt": (
        in_folder(lambda folder: read_truth(folder, truth_boxes="xywh")),
        "",
        "cat 10 10 50 ",
        "50",
    ),
    "comp4_det_test_cat.txt": (in_folder(read_predictions), "", "a 0.5 1 1 50 ", "50"),
    "dota.txt": (in_folder(read_truth), "", "10 10 50 10 50 50 10 50 ", "plane"),
}


@pytest.mark.parametrize("name", LINES)
def test_a_line_that_is_cut_before_its_last_value_is_refused(tmp_path, name):
    read, header, front, last = LINES[name]
    before = f"{header}{front}{last}\n"
    whole = f"{before}{front}{last}".encode()
    lengths = readable_lengths(read, tmp_path / name, whole, start=len(before) + 1)
    assert lengths[-1] == len(whole)
    assert lengths[0] >= len(before + front)
