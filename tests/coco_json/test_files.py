"""COCO files as people really save them, and as they get broken."""

import copy
import gzip
import json
import subprocess
import sys

import numpy as np
import pytest

import boxscore
from boxscore import InputError
from tests.helpers.cases import base_case, random_case

SAVED_AS = {
    "plain": lambda text: text.encode(),
    "byte-order mark": lambda text: text.encode("utf-8-sig"),
    "UTF-16": lambda text: text.encode("utf-16"),
    "CRLF": lambda text: text.replace("\n", "\r\n").encode(),
    "gzip": lambda text: gzip.compress(text.encode()),
}


def write(folder, truth, results, encode=SAVED_AS["plain"]):
    paths = folder / "truth.json", folder / "results.json"
    for path, document in zip(paths, (truth, results), strict=True):
        path.write_bytes(encode(json.dumps(document, indent=1, ensure_ascii=False)))
    return paths


@pytest.fixture(params=["files", "objects"])
def evaluate(request, tmp_path):
    if request.param == "objects":
        return boxscore.evaluate
    return lambda *case: boxscore.evaluate(*write(tmp_path, *case))


@pytest.mark.parametrize("form", SAVED_AS)
def test_saved_forms(tmp_path, form):
    truth, results = random_case(0, coarse=False)
    truth["categories"][0]["name"] = "自行车"
    from_files = boxscore.evaluate(*write(tmp_path, truth, results, SAVED_AS[form]))
    assert from_files.to_dict()["classes"] == boxscore.evaluate(truth, results).to_dict()["classes"]
    assert "自行车" in from_files.classes


def test_gzip_through_a_pipe(tmp_path):
    truth, results = write(tmp_path, *base_case(), SAVED_AS["gzip"])
    command = [sys.executable, "-m", "boxscore", "eval", truth, "-", "--json"]
    done = subprocess.run(command, input=results.read_bytes(), capture_output=True, check=True)
    assert json.loads(done.stdout)["metrics"]["mAP"] == pytest.approx(1)


def test_a_cut_gzip_file_is_refused(tmp_path):
    truth, results = write(tmp_path, *base_case(), SAVED_AS["gzip"])
    results.write_bytes(results.read_bytes()[:-6])
    with pytest.raises(InputError, match=r"results\.json"):
        boxscore.evaluate(truth, results)


@pytest.mark.parametrize(
    "new_id", [str, float, lambda i: i - 1, lambda i: 2**70 + i, "图{}".format]
)
def test_kinds_of_id(evaluate, new_id):
    truth, results = base_case()
    for image in truth["images"]:
        image["id"] = new_id(image["id"])
    for record in truth["annotations"] + results:
        record["image_id"] = new_id(record["image_id"])
    assert evaluate(truth, results).metrics["mAP"] == pytest.approx(1)


@pytest.mark.parametrize("extra", [{}, {"area": None, "iscrowd": None}, {"iscrowd": False}])
def test_optional_keys(evaluate, extra):
    truth, results = base_case()
    for record in truth["annotations"]:
        del record["area"], record["iscrowd"], record["id"]
        record.update(extra)
    assert evaluate(truth, results).metrics["mAP_medium"] == pytest.approx(1)


def test_numbers_written_as_strings(evaluate):
    truth, results = base_case()
    results[1].update(score="0.8", bbox=list(map(str, results[1]["bbox"])))
    assert evaluate(truth, results).metrics["mAP"] == pytest.approx(1)


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"score": float("nan")}, "finite"),
        ({"score": None}, "score"),
        ({"bbox": [1, 2, float("inf"), 4]}, "finite"),
        ({"bbox": [1, 2, 3]}, "list of 4"),
        ({"bbox": "1234"}, "list of 4"),
        ({"bbox": [1, 2, -3, 4]}, "negative"),
        ({"image_id": 3}, "image 3 is not in"),
        ({"image_id": None}, "whole number or a string"),
        ({"category_id": 1.5}, "whole number or a string"),
        ({"category_id": [1]}, "whole number or a string"),
    ],
)
def test_a_bad_detection_is_named(evaluate, change, message):
    truth, results = base_case()
    results[1].update(change)
    with pytest.raises(InputError, match=f"record 2: .*{message}"):
        evaluate(truth, results)


@pytest.mark.parametrize(
    ("spoil", "message"),
    [
        (lambda truth, results: results[1].pop("score"), 'record 2: "score" is missing'),
        (lambda truth, results: results.append([1] * 7), "record 3: expected an object"),
        (lambda truth, results: truth.pop("annotations"), "nothing was loaded"),
        (lambda truth, results: truth["images"].clear(), 'no "images"'),
        (lambda truth, results: truth["images"].pop(), "annotation 2: image id 2 is not among"),
        (lambda truth, results: truth["images"][1].pop("id"), "image 2: expected an object with"),
        (lambda truth, results: truth["annotations"][0].update(category_id=5), "class 5 is not"),
        (lambda truth, results: truth["annotations"][0].update(area=-1), "must not be negative"),
    ],
)
def test_a_bad_document_is_explained(evaluate, spoil, message):
    truth, results = base_case()
    spoil(truth, results)
    with pytest.raises(InputError, match=message):
        evaluate(truth, results)


def test_swapped_arguments(evaluate):
    with pytest.raises(InputError, match="Truth comes first"):
        evaluate(*base_case()[::-1])


def test_dicts_may_hold_numpy_values_and_are_left_unchanged():
    truth, results = base_case()
    for record in results:
        record.update(image_id=np.int32(record["image_id"]), bbox=list(np.float16(record["bbox"])))
    before = copy.deepcopy((truth, results))
    assert boxscore.evaluate(truth, results).metrics["mAP"] == pytest.approx(1)
    assert (truth, results) == before
