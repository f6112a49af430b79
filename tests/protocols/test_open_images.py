"""Open Images, against a literal reference and by hand."""

import csv
import json

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

import boxscore
from tests.helpers import open_images_reference as reference
from tests.helpers.cases import cases

BOX, INSIDE, ALSO_INSIDE, FAR = (0, 0, 90, 90), (5, 5, 20, 20), (50, 50, 70, 70), (200, 0, 220, 9)


def node(name, *children):
    return {"LabelName": name, "Subcategory": list(children)}


# A dog has two parents, and a tail is only a part.
DOG = {"LabelName": "dog", "Part": [node("tail")]}
TREE = node("entity", node("animal", node("mammal", DOG, node("cat"))), node("pet", DOG))


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    return tmp_path_factory.mktemp("openimages")


def tables(objects, detections):
    def columns(rows):
        image_ids, labels, boxes, last = map(list, zip(*rows, strict=True)) if rows else [[]] * 4
        return last, {"image_ids": image_ids, "labels": labels, "boxes": boxes, "layout": "xyxy"}

    (groups, known), (scores, found) = columns(objects), columns(detections)
    images = boxscore.Images.of(sorted({row[0] for row in objects + detections}))
    return boxscore.Truth(**known, crowd=groups, images=images), boxscore.Predictions(
        **found, scores=scores
    )


def side_files(folder, labels, tree=None):
    lines = [f"{image},verification,{name},{int(sign)}" for image, name, sign in labels]
    (folder / "labels.csv").write_text("\n".join(["ImageID,Source,LabelName,Confidence", *lines]))
    (folder / "tree.json").write_text(json.dumps(tree))
    return {"image_labels": folder / "labels.csv", "hierarchy": tree and folder / "tree.json"}


def score(folder, objects, detections, labels=(), tree=None):
    options = side_files(folder, [(*objects[0][:2], True), *labels], tree)
    return boxscore.evaluate(
        *tables(objects, detections), protocol="openimages", as_is=True, **options
    )


def class_aps(result):
    return {name: scores.AP for name, scores in result.classes.items() if scores.objects}


@given(case=cases, seed=st.integers(0, 2**32), tree=st.sampled_from([None, TREE]))
def test_random_cases(folder, case, seed, tree):
    rng, names = np.random.default_rng(seed), ["dog", "cat", "mammal", "animal", "pet"]

    def row(record, last):
        x, y, w, h = record["bbox"]
        name = names[record["category_id"] % 3 if rng.random() < 0.7 else rng.integers(5)]
        return f"i{record['image_id']}", name, (x, y, x + w, y + h), record[last]

    objects = [("i0", "dog", BOX, 0)] + [row(r, "iscrowd") for r in case[0]["annotations"]]
    detections = [row(record, "score") for record in case[1]]
    images = [f"i{image['id']}" for image in case[0]["images"]]
    labels = [(i, name, rng.random() < 0.5) for i in images for name in names if rng.random() < 0.2]
    expanded = reference.expand(objects, labels, tree or {})
    expected = reference.class_aps(*expanded, detections)
    assert class_aps(score(folder, objects, detections, labels, tree)) == pytest.approx(
        expected, abs=1e-12
    )


def test_real_annotations(data, tmp_path, cli):
    boxes_file = data / "openimages-val5k" / "detection_validation_5k_bbox.csv"
    labels_file = boxes_file.with_name("detection_validation_labels_5k.csv")
    box_rows, label_rows = (
        list(csv.reader(f.read_text().splitlines()))[1:] for f in (boxes_file, labels_file)
    )
    objects = [
        (i, c, tuple(map(float, (x0, y0, x1, y1))), g == "1")
        for i, c, x0, x1, y0, y1, g in box_rows
    ]
    labels = [(image, name, sign == "1") for image, name, sign in label_rows]
    rng, names = np.random.default_rng(0), sorted({row[1] for row in objects})
    detections = []
    for image, name, box, *_ in objects * 2 + [
        (*label[:2], (0.2, 0.2, 0.6, 0.6)) for label in labels
    ]:
        corners = np.sort(np.reshape(box + rng.normal(0, 0.03, 4), (2, 2)), axis=0).ravel()
        label = name if rng.random() < 0.8 else names[rng.integers(len(names))]
        detections.append((image, label, tuple(corners.tolist()), rng.random()))
    lines = [f"{i},{c},{s},{x0},{x1},{y0},{y1}" for i, c, (x0, y0, x1, y1), s in detections]
    found = tmp_path / "found.csv"
    found.write_text("\n".join(["ImageID,LabelName,Score,XMin,XMax,YMin,YMax", *lines]))

    options = "--protocol", "openimages", "--image-labels", labels_file, "--json"
    status, printed, _ = cli("eval", boxes_file, found, *options)
    assert status == 0, printed
    result, expected = json.loads(printed), reference.class_aps(objects, labels, detections)
    ours = {name: scores["AP"] for name, scores in result["classes"].items() if scores["objects"]}
    assert ours == pytest.approx(expected, abs=1e-12)
    assert result["metrics"]["mAP"] == pytest.approx(np.mean(list(expected.values())), abs=1e-12)

    tree = boxes_file.with_name("bbox_labels_600_hierarchy.json")  # Of ids, where these are names.
    status, printed, _ = cli("eval", boxes_file, found, *options, "--hierarchy", tree)
    assert (status, "shares no class" in printed) == (2, True)


def test_the_real_hierarchy(data, folder):
    tree = json.loads((data / "openimages-val5k" / "bbox_labels_600_hierarchy.json").read_text())
    dog, animal = "/m/0bt9lr", "/m/0jbk"
    objects, labels = [("a", dog, BOX, False)], [("b", animal, False)]
    detections = [("b", dog, BOX, 0.9), ("a", dog, BOX, 0.8), ("a", animal, BOX, 0.8)]
    aps = class_aps(score(folder, objects, detections, labels, tree))
    assert aps == reference.class_aps(*reference.expand(objects, labels, tree), detections)
    assert (aps[dog], aps[animal]) == (0.5, 1)


def test_a_group_is_one_object_and_absorbs_the_rest(folder):
    objects = [("a", "dog", BOX, True), ("b", "dog", BOX, True)]
    boxes = {INSIDE: 0.9, FAR: 0.95, ALSO_INSIDE: 0.7}
    result = score(folder, objects, [("a", "dog", *entry) for entry in boxes.items()])
    assert (result.counts.hits, result.counts.false_alarms, result.counts.misses) == (1, 1, 1)
    assert result.metrics["mAP"] == 0.25


def test_a_duplicate_falls_to_the_group_around_it(folder):
    objects = [("a", "dog", BOX, True), ("a", "dog", INSIDE, False)]
    assert score(folder, objects, [("a", "dog", INSIDE, 0.9)]).metrics["mAP"] == 0.5
    assert score(folder, objects, [("a", "dog", INSIDE, 0.9)] * 2).metrics["mAP"] == 1


@pytest.mark.parametrize(
    ("labels", "expected"),
    [
        ([], 1),
        ([("b", "cat", False)], 1),
        ([("b", "dog", False)], 0.5),
        ([("b", "dog", True)], 0.5),
    ],
)
def test_only_verified_classes_are_scored(folder, labels, expected):
    detections = [("b", "dog", BOX, 0.9), ("a", "dog", BOX, 0.8)]
    assert score(folder, [("a", "dog", BOX, False)], detections, labels).metrics["mAP"] == expected


def test_the_hierarchy_copies_objects_up_and_absence_down(folder):
    detections = [("b", "dog", BOX, 0.9), ("a", "dog", BOX, 0.8), ("a", "animal", BOX, 0.8)]
    result = score(folder, [("a", "dog", BOX, False)], detections, [("b", "pet", False)], TREE)
    assert class_aps(result) == {"dog": 0.5, "animal": 1, "mammal": 0, "pet": 0}
    assert "hierarchy-not-predicted" in [finding.code for finding in result.findings]


def test_expanded_truth_is_not_expanded_again(folder):
    options = side_files(folder, [("a", "dog", True)], TREE)
    once = boxscore.read_truth(tables([("a", "dog", BOX, False)], [])[0], **options)
    assert len(once) == len(boxscore.read_truth(once, **options)) == 4


def test_labels_as_a_spreadsheet_saves_them(tmp_path):
    path = tmp_path / "labels.csv"
    path.write_bytes(b'\xef\xbb\xbfconfidence,imageid,labelname\r\n\r\n0,"b",dog\r\n,,\r\n')
    case = tables([("a", "dog", BOX, False)], [("b", "dog", BOX, 0.9), ("a", "dog", BOX, 0.8)])
    assert boxscore.evaluate(*case, protocol="openimages", image_labels=path).metrics["mAP"] == 0.5


@pytest.mark.parametrize(
    ("option", "content", "message"),
    [
        ("image_labels", "ImageID,LabelName\na,dog", "Confidence"),
        ("image_labels", "ImageID,LabelName,Confidence\n", "nothing was loaded"),
        ("image_labels", "ImageID,LabelName,Confidence\na,dog,1\na,cat,0.7", "line 3"),
        ("image_labels", "ImageID,LabelName,Confidence\nz,dog,1", "no images in common"),
        ("image_labels", "ImageID,LabelName,Confidence\na,/m/0bt9lr,1", "no classes in common"),
        ("hierarchy", "{", "not valid JSON"),
        ("hierarchy", "[]", "must nest"),
        ("hierarchy", '{"Subcategory": [{"name": "dog"}]}', "must nest"),
        ("hierarchy", "{}", "has no classes"),
        ("hierarchy", '{"LabelName": "dog", "Subcategory": [' * 40 + "]}" * 40, "32 levels"),
    ],
    ids=lambda value: value[:20],
)
def test_bad_side_files_are_refused(tmp_path, option, content, message):
    (tmp_path / "side").write_text(content)
    with pytest.raises(boxscore.InputError, match=message):
        boxscore.read_truth(
            tables([("a", "dog", BOX, False)], [])[0], **{option: tmp_path / "side"}
        )
