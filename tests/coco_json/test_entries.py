"""Long lists of images and categories are scanned. They must read as the parsed lists do."""

import json
import random

import pytest

import boxscore
from boxscore import InputError
from boxscore.formats.coco.catalogs import IMAGE_KEYS
from boxscore.formats.coco.entries import SectionTexts, entries_of
from boxscore.tables import Origin

VALUES = [None, 7, -1.5, 2**70, "a.jpg", '猫 "1"\\', True, [], [1, 2], {"id": 3}]
NEAR_MISSES = ["not_exhaustive_category", "not_exhaustive_category_idz", "neg_category_ids_", "i"]


def entries(seed, count=600):
    rng = random.Random(seed)
    keys = [*IMAGE_KEYS[1:], *NEAR_MISSES]
    return [
        {"id": row} | {key: rng.choice(VALUES) for key in rng.sample(keys, rng.randint(0, 6))}
        for row in range(count)
    ]


def sections_of(text):
    sections = SectionTexts("test.json")
    sections.add("images", text.encode())
    return sections


@pytest.mark.parametrize("seed", range(8))
def test_scanned_entries_equal_parsed_ones(seed):
    listed = entries(seed)
    text = json.dumps(listed, indent=[None, 1][seed % 2], ensure_ascii=seed < 4)
    expected = {key: [entry.get(key) for entry in listed] for key in IMAGE_KEYS}
    assert sections_of(text).scanned_entries("images", IMAGE_KEYS) == expected


@pytest.mark.parametrize(
    ("last", "name"),
    [(r'{"\u0069d": 0, "file_n\u0061me": "x"}', "x"), ('{"id": 1, "id": 0}', None)],
)
def test_escaped_and_repeated_keys(last, name):
    text = f"{json.dumps(entries(0))[:-1]}, {last}]"
    found = entries_of(sections_of(text), "images", IMAGE_KEYS, Origin("test.json"))
    assert (len(found["id"]), found["id"][-1], found["file_name"][-1]) == (601, 0, name)


@pytest.mark.parametrize("bad", [{"file_name": "a.jpg"}, 5, None, {"id": None}, {"id": 1.5}])
def test_a_bad_entry_in_a_long_list_is_named(tmp_path, bad):
    images = [{"id": row, "file_name": f"{row}.jpg"} for row in range(2000)]
    images[1500] = bad
    path = tmp_path / "truth.json"
    path.write_text(json.dumps({"images": images, "annotations": []}))
    with pytest.raises(InputError, match="image 1501"):
        boxscore.read_truth(path)


def test_a_section_that_is_never_parsed_must_still_be_text(tmp_path):
    path = tmp_path / "truth.json"
    path.write_bytes(b'{"info": "caf\xe9", "images": [{"id": 1}], "annotations": []}')
    with pytest.raises(InputError, match="Save it as UTF-8"):
        boxscore.read_truth(path)


def test_one_unusable_size_leaves_the_others():
    images = [{"id": 1, "width": "wide", "height": 3}, {"id": 2, "width": 4, "height": "3"}]
    truth = boxscore.read_truth({"images": images, "annotations": []})
    assert str(truth.images.sizes.tolist()) == "[[nan, nan], [4.0, 3.0]]"
