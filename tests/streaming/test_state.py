"""Merging, repeated images, pickles and the state file."""

import copy
import io
import json
import pickle
import zipfile
from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest

from boxscore import PROTOCOLS, Evaluator, InputError
from tests.helpers.cases import random_case
from tests.helpers.streams import feed, figures, one_shot, per_image

CASE = random_case(7, images=21, objects=60, detections=300)
IMAGES = per_image(*CASE)
VERSION_1 = Path(__file__).with_name("state-version-1.npz")


def evaluator(images=(), **options):
    usual = {"layout": "xywh", "categories": CASE[0]["categories"], "as_is": True}
    return feed(Evaluator(**usual | options), images, size=4)


def without_ids(images):
    return [(target | {"image_id": None}, prediction) for target, prediction in images]


@pytest.mark.parametrize("protocol", ["coco", "voc07"])
def test_merging_in_any_order(protocol):
    expected = figures(one_shot(*CASE, protocol=protocol, as_is=True))
    parts = [evaluator(part, protocol=protocol) for part in (IMAGES[:3], [], IMAGES[3:])]
    before = figures(parts[0].compute())
    for order in (0, 1, 2), (2, 0, 1):
        merged = evaluator(protocol=protocol)
        for index in order:
            merged.merge(parts[index])
        assert figures(merged.compute()) == expected
    assert figures(parts[0].compute()) == before


def test_images_without_ids_merge_in_order():
    images = without_ids(IMAGES)
    merged = evaluator(images[:9]).merge(evaluator(images[9:]))
    assert figures(merged.compute()) == figures(evaluator(images).compute())


def test_an_image_that_a_sampler_repeats_counts_once():
    padded = [*IMAGES, IMAGES[0]]
    for result in (
        evaluator(padded[0::2]).merge(evaluator(padded[1::2])).compute(),
        evaluator(padded).compute(),
    ):
        assert figures(result) == figures(one_shot(*CASE, as_is=True))
        assert "Repeats of an image id: 1." in result.findings[0].message
    assert evaluator(without_ids(padded)).compute().metrics != result.metrics


def test_a_forgotten_reset_scores_the_last_epoch():
    first_epoch = evaluator([(target, {}) for target, _ in IMAGES])
    assert first_epoch.compute().metrics["mAP"] == 0
    assert figures(feed(first_epoch, IMAGES).compute()) == figures(evaluator(IMAGES).compute())


@pytest.mark.parametrize(
    ("other", "message"),
    [
        (lambda: evaluator(protocol="voc07"), "differ in 'protocol'"),
        (lambda: evaluator(max_detections=5), "differ in 'caps'"),
        (lambda: evaluator(class_agnostic=True), "differ in 'class_agnostic'"),
        (lambda: evaluator(categories=None), "differ in 'names'"),
        (lambda: evaluator(without_ids(IMAGES)), "does not have an image_id"),
        (lambda: evaluator([(IMAGES[0][0] | {"image_id": IMAGES[1][0]["image_id"]}, {})]), "twice"),
        (lambda: {}, "Only an Evaluator"),
    ],
)
def test_refused_merges(other, message):
    ours = evaluator(IMAGES)
    with pytest.raises(InputError, match=message):
        ours.merge(other())
    assert ours.compute().to_dict() == evaluator(IMAGES).compute().to_dict()


def reloaded(original, folder, **options):
    original.save(folder / "state")
    return Evaluator.load(folder / "state", **options)


@pytest.mark.parametrize("how", ["pickle", "copy", "deepcopy", "file"])
@pytest.mark.parametrize("images", [IMAGES, without_ids(IMAGES)], ids=["ids", "no ids"])
@pytest.mark.parametrize("done", [0, 10])
def test_a_copy_carries_on_by_itself(how, images, done, tmp_path):
    options = {"iou": np.linspace(0.1, 0.9, 20), "size_ranges": {"big": (900, np.inf)}}
    options |= {"max_detections": None, "classes": [CASE[0]["categories"][0]["name"]]}
    original = evaluator(images[:done], **options)
    duplicate = {
        "pickle": lambda one: pickle.loads(pickle.dumps(one)),
        "copy": copy.copy,
        "deepcopy": copy.deepcopy,
        "file": lambda one: reloaded(one, tmp_path),
    }[how](original)
    expected = evaluator(images, **options).compute().to_dict()
    assert feed(duplicate, images[done:]).compute().to_dict() == expected
    assert original.compute().to_dict()["images"] == done


def test_a_custom_protocol_is_given_again(tmp_path):
    protocol = replace(PROTOCOLS["coco"], strict=True)
    original = evaluator(IMAGES, protocol=protocol)
    with pytest.raises(InputError, match="Give it again"):
        reloaded(original, tmp_path)
    with pytest.raises(InputError, match="differ in 'strict'"):
        reloaded(original, tmp_path, protocol="coco")
    result = reloaded(original, tmp_path, protocol=protocol).compute()
    assert figures(result) == figures(original.compute())


def test_version_1_still_opens():
    """The file holds two images with a cat each: one found, and one false alarm ranked first."""
    loaded = Evaluator.load(VERSION_1)
    result = loaded.compute()
    assert result.metrics["mAP"] == pytest.approx(51 / 202)
    assert (result.classes["cat"].hits, result.image_catalog.ids.tolist()) == (1, [7, "猫.jpg"])
    target = {"boxes": [[300, 200, 360, 260]], "labels": ["cat"], "image_id": "猫.jpg"}
    loaded.update(target, target | {"scores": [0.5]})
    assert loaded.compute().metrics["mAP"] == pytest.approx(1)


def rewritten(path, change, compression=zipfile.ZIP_STORED):
    """The version-1 file with other contents, and checksums that fit them."""
    with np.load(VERSION_1) as stored:
        members = dict(stored)
    header = json.loads(members.pop("header.json"))
    for key, value in change.items():
        holder = header if key in header else members
        holder[key] = value(holder[key]) if callable(value) else value
    with zipfile.ZipFile(path, "w", compression) as archive:
        archive.writestr("header.json", json.dumps(header))
        for name, column in members.items():
            if column is not None:
                np.save(stream := io.BytesIO(), column)
                archive.writestr(f"{name}.npy", stream.getvalue())
    return path


def test_rewriting_alone_does_no_harm(tmp_path):
    result = Evaluator.load(rewritten(tmp_path / "state", {})).compute()
    assert figures(result) == figures(Evaluator.load(VERSION_1).compute())


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"version": 2}, "Upgrade boxscore"),
        ({"format": "other"}, "its format is"),
        ({"image": lambda c: c + 1}, "image is out of range"),
        ({"label": lambda c: c - 1}, "label is out of range"),
        ({"object_image": lambda c: c + 9}, "object_image is out of range"),
        ({"object_label": lambda c: c + 2}, "object_label is out of range"),
        ({"rank": lambda c: c - 1}, "rank is out of range"),
        ({"score": lambda c: c * np.nan}, "not finite"),
        ({"score": lambda c: c[:1]}, "score is float64 of shape"),
        ({"score": lambda c: c.astype(np.float32)}, "score is float32"),
        ({"score": lambda c: c.astype(object)}, "allow_pickle"),
        ({"score": None}, "score.npy"),
        ({"outcomes": lambda c: c[..., :1]}, "outcomes is uint64 of shape"),
        ({"outcomes": np.asfortranarray}, "wrong order"),
        ({"object_counted": lambda c: c[:2]}, "object_counted is bool of shape"),
        ({"object_counted": np.zeros_like}, "more hits than objects"),
        ({"class_ids": []}, "out of range"),
        ({"image_ids": [7]}, "damaged"),
        ({"image_ids": [7, 7]}, "not distinct"),
        ({"image_ids": []}, "contradicts itself"),
        ({"options": {"iou": 0.5}}, "other rules"),
        ({"options": 3}, "damaged"),
    ],
)
def test_wrong_contents_are_refused(tmp_path, change, message):
    with pytest.raises(InputError, match=message):
        Evaluator.load(rewritten(tmp_path / "state", change))


def test_other_files_are_refused(tmp_path):
    with pytest.raises(InputError, match="compressed"):
        Evaluator.load(rewritten(tmp_path / "state", {}, zipfile.ZIP_DEFLATED))
    (tmp_path / "pickle").write_bytes(pickle.dumps(evaluator()))
    for name in "pickle", "absent", ".":
        with pytest.raises(InputError):
            Evaluator.load(tmp_path / name)


def test_a_changed_byte_is_refused_or_harmless(tmp_path):
    whole, path = VERSION_1.read_bytes(), tmp_path / "state"
    expected, refused = figures(Evaluator.load(VERSION_1).compute()), 0
    for place in range(0, len(whole), 29):
        path.write_bytes(whole[:place])
        with pytest.raises(InputError):
            Evaluator.load(path)
        path.write_bytes(whole[:place] + bytes([whole[place] ^ 0x55]) + whole[place + 1 :])
        try:
            assert figures(Evaluator.load(path).compute()) == expected
        except InputError:
            refused += 1
    assert refused > len(whole) / 29 / 2
