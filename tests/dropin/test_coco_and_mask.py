"""The dataset's queries and the mask functions."""

import contextlib
import http.server
import json
import threading
from collections import OrderedDict
from functools import partial

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from hypothesis.extra.numpy import array_shapes, arrays

from boxscore import InputError
from boxscore.tables import Masks
from tests.dropin.both import IOU_TYPES, agree, assert_same, indexed, ours, saved, shaped_case
from tests.helpers.shapes import uncompressed

INDEX = "dataset", "anns", "imgs", "cats", "imgToAnns", "catToImgs"
stacks = arrays(
    np.uint8, array_shapes(min_dims=3, max_dims=3, max_side=7), elements=st.integers(0, 1)
)
polygons = st.lists(st.tuples(st.floats(-5, 30), st.floats(-5, 30)), min_size=3, max_size=7).map(
    lambda points: np.ravel(points).tolist()
)


@pytest.mark.parametrize("from_file", [False, True])
@pytest.mark.parametrize("iou_type", IOU_TYPES)
def test_the_index_of_a_dataset_and_of_its_results(tmp_path, iou_type, from_file):
    def caller(api, path, results):
        known = api.COCO(path)
        found = known.loadRes(results)
        assert known.imgs[image] is found.imgs[image] is known.dataset["images"][0]
        assert found.anns[1] is found.dataset["annotations"][0]
        known.info(), found.info()
        return [[getattr(coco, name) for name in INDEX] for coco in (known, found)]

    truth, results = shaped_case(0, iou_type)
    truth["info"], image = {"year": 2017}, truth["images"][0]["id"]
    results = saved(tmp_path, "dt.json", results) if from_file else results
    agree(caller, saved(tmp_path, "gt.json", truth), results)


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
@pytest.mark.parametrize(
    "value",
    [
        f"[{2**64}, {-(2**63) - 1}, {10**40}, -0, -0.0, 1.0, 1e2]",
        json.dumps((np.random.default_rng(0).random(300) * 10.0 ** np.arange(-150, 150)).tolist()),
        "[9007199254740993.0000000000000001, 4.9e-324, 1e-999]",
        "[1e999]",
        "[NaN, -Infinity]",
        r'["\ud800", "\udc00a"]',
        r'["\ud83d\ude00", "\u0000", "猫"]',
        '{"a": 1, "b": 2, "a": 3}',
    ],
    ids=range(8),
)
def test_the_dicts_are_those_of_json(tmp_path, value, encoding):
    text = f'{{"annotations": [{{"image_id": 1, "extra": {value}}}]}}'
    (tmp_path / "gt.json").write_text(text, encoding)
    assert repr(ours.COCO(tmp_path / "gt.json").dataset) == repr(json.loads(text))


def test_queries(tmp_path):
    def caller(api, path):
        coco = api.COCO(path)
        images, categories = coco.getImgIds(), coco.getCatIds()
        names = [category["name"] for category in coco.loadCats(categories)]
        return [
            coco.getCatIds(names[1:]),
            coco.getCatIds(supNms=["odd"], catIds=categories[:2]),
            coco.getCatIds(catIds=categories[0]),
            coco.getImgIds(images[:3], categories[0]),
            coco.getImgIds(catIds=categories[:2]),
            coco.getImgIds(imgIds=images[1]),
            coco.getAnnIds(),
            coco.getAnnIds(images[::-1], categories[1:], [500, 9216], False),
            coco.getAnnIds(np.array(images[:2]), iscrowd=1),
            coco.getAnnIds(catIds=np.int64(categories[0])),
            coco.getAnnIds(99999),
            coco.loadAnns(3),
            coco.loadAnns(np.array([4, 2])),
            coco.loadImgs(images[0]),
            coco.loadImgs(),
            [
                (coco.annToRLE(record), coco.annToMask(record))
                for record in coco.loadAnns(range(1, 9))
            ],
            coco.showAnns([]),
            coco.download(),
        ]

    truth = shaped_case(1, "bbox")[0]
    for number, category in enumerate(truth["categories"]):
        category["supercategory"] = "odd" if number % 2 else "even"
    truth["annotations"][0]["segmentation"] = {"size": [480, 640], "counts": [7, 93, 307100]}
    truth["annotations"][1]["segmentation"] = [[1, 1, 9, 1, 9, 9], [5, 5, 30, 5, 30, 30]]
    agree(caller, saved(tmp_path, "gt.json", truth))


def test_one_string_is_one_name_and_one_numpy_number_is_one_id():
    categories = [{"id": 1, "name": "car"}, {"id": 2, "name": "carrot"}]
    coco = indexed(ours, {"categories": categories, "images": [{"id": "ab"}]})
    assert coco.getCatIds("carrot") == [2]
    assert coco.loadImgs("ab") == [{"id": "ab"}]
    assert coco.loadCats(np.int64(1)) == categories[:1]


def test_captions(tmp_path):
    def caller(api, truth, results):
        known = api.COCO(truth)
        found = known.loadRes(results)
        known.showAnns(known.loadAnns(known.getAnnIds(1)))
        return [[getattr(coco, name) for name in INDEX] for coco in (known, found)]

    captions = [{"id": 7, "image_id": 1, "caption": "A cat."}]
    truth = {"images": [{"id": 1}, {"id": 2}], "annotations": captions}
    agree(caller, saved(tmp_path, "gt.json", truth), saved(tmp_path, "dt.json", captions))


def test_show_anns_draws_every_kind_of_shape():
    pytest.importorskip("matplotlib").use("agg")
    import matplotlib.pyplot as plt

    truth = shaped_case(0, "bbox")[0]
    for category in truth["categories"]:
        category["skeleton"] = [[1, 2], [2, 3]]
    records, figure = truth["annotations"], plt.figure()
    indexed(ours, truth).showAnns(records, draw_bbox=True)
    axes, crowds = figure.gca(), sum(record["iscrowd"] for record in records)
    figure.canvas.draw()
    plt.close(figure)
    assert len(axes.images) == crowds > 0
    assert len(axes.collections[0].get_paths()) == 2 * len(records) - crowds
    assert len(axes.lines) > 2 * len(records)


def test_download(tmp_path, monkeypatch):
    monkeypatch.setenv("no_proxy", "127.0.0.1")
    (tmp_path / "source.jpg").write_bytes(b"pixels")
    handler = partial(http.server.SimpleHTTPRequestHandler, directory=tmp_path)
    with http.server.HTTPServer(("127.0.0.1", 0), handler) as server:
        url = f"http://127.0.0.1:{server.server_port}/source.jpg"
        images = [
            {"id": 1, "file_name": "a.jpg", "coco_url": url},
            {"id": 2, "file_name": "../b.jpg", "coco_url": url},
            {"id": 3, "file_name": "c.jpg", "coco_url": (tmp_path / "source.jpg").as_uri()},
        ]
        coco = indexed(ours, {"images": images})
        threading.Thread(target=server.handle_request, daemon=True).start()
        coco.download(tmp_path / "images", [1])
    coco.download(tmp_path / "images", [1])  # It is there, so nothing is fetched.
    for image, problem in (2, "leads out"), (3, "web address"):
        with pytest.raises(InputError, match=problem):
            coco.download(tmp_path / "images", [image])
    assert [path.read_bytes() for path in (tmp_path / "images").iterdir()] == [b"pixels"]


@given(stacks, st.data())
def test_mask_functions(pixels, data):
    def caller(api, pixels, crowds):
        mask = api.mask
        rles, one = mask.encode(pixels), mask.encode(np.asfortranarray(pixels[..., 0]))
        assert mask.decode(rles).flags.f_contiguous
        measured = [
            f(given) for f in (mask.decode, mask.area, mask.toBbox) for given in (rles, one)
        ]
        boxes = mask.toBbox(rles)
        ious = [
            mask.iou(a, b, crowds) for a, b in ((rles, rles), (boxes.tolist(), boxes), ([], rles))
        ]
        return rles, one, measured, ious, mask.merge(rles), mask.merge(rles, intersect=True)

    crowds = data.draw(arrays(np.uint8, pixels.shape[2], elements=st.integers(0, 1))).tolist()
    agree(caller, np.asfortranarray(pixels), crowds)


@given(st.lists(polygons, min_size=1, max_size=3), arrays(float, (2, 4), elements=st.floats(0, 20)))
def test_from_python_objects(outlines, boxes):
    runs = {"size": [4, 5], "counts": [3, 4, 13]}
    agree(lambda api: [api.mask.frPyObjects(x, 21, 17) for x in (outlines, boxes, runs, [runs])])


def test_an_area_past_32_bits():
    whole = ours.mask.frPyObjects({"size": [1 << 17] * 2, "counts": [5, (1 << 34) - 5]}, 0, 0)
    assert ours.mask.area(whole) == ours.mask.area([whole])[0] == (1 << 34) - 5


@pytest.mark.parametrize(
    "respell",
    [
        lambda rle: rle | {"counts": rle["counts"].decode()},
        lambda rle: rle | {"counts": bytearray(rle["counts"])},
        lambda rle: rle | {"size": np.array(rle["size"], float)},
        uncompressed,
        OrderedDict,
    ],
)
def test_every_spelling_of_an_rle_gives_the_same(respell):
    def measured(rles):
        each = [f(x) for f in (mask.area, mask.toBbox, mask.decode) for x in (rles, rles[0])]
        return each, mask.merge(rles), mask.merge(rles[:1]), mask.iou(rles, rles[:2], (0, 1))

    mask = ours.mask
    rles = mask.encode(np.random.default_rng(0).random((9, 14, 3)) < 0.5)
    assert_same(measured(list(map(respell, rles))), measured(rles))


@pytest.mark.parametrize("density", [0, 0.0005, 0.3, 1])
def test_large_masks(density):
    def caller(api, pixels):
        rles = api.mask.encode(np.asfortranarray(pixels, np.uint8))
        merged = [api.mask.merge(rles[:count], both) for count in (2, 7) for both in (0, 1)]
        return rles, merged, api.mask.decode(rles), api.mask.iou(rles, merged, [0, 1, 0, 1])

    agree(caller, np.random.default_rng(0).random((130, 101, 7)) < density)


@given(stacks, st.integers(0, 99), st.integers(0, 255))
def test_the_functions_refuse_the_same_damaged_strings(pixels, place, character):
    def accepts(function):
        with contextlib.suppress(InputError):
            return function([rle | {"counts": bytes(counts)}]) is not None
        return False

    rle, mask = ours.mask.encode(pixels)[0], ours.mask
    counts = bytearray(rle["counts"])
    counts[place % len(counts)] = character
    assert len(set(map(accepts, [Masks.of, mask.area, mask.toBbox, mask.decode, mask.merge]))) == 1


def test_empty_lists():
    agree(lambda api: [f([]) for f in (api.mask.area, api.mask.toBbox, api.mask.merge)])


def test_masks_need_not_be_fortran_ordered_bytes():
    pixels = np.eye(3, 4, dtype=bool)
    assert np.array_equal(ours.mask.decode(ours.mask.encode(pixels)), pixels)


@pytest.mark.parametrize(
    "call",
    [
        lambda m: m.decode({"size": [4, 5], "counts": b"99999"}),
        lambda m: m.merge([m.encode(np.ones((2, 2))), m.encode(np.ones((3, 3)))]),
        lambda m: m.iou([m.encode(np.ones((2, 2)))], [m.encode(np.ones((3, 3)))], [0]),
        lambda m: m.iou([[0, 0, 1, 1]], [m.encode(np.ones((2, 2)))], [0]),
        lambda m: m.iou([[0, 0, 1, 1]], [[0, 0, 1, 1]], [0, 0]),
        lambda m: m.area([[[0, 0, 1, 1, 0, 1]]]),
        lambda m: m.frPyObjects([[0, 0, 1, 1]], 5, 5),
        lambda m: m.encode(np.ones(3)),
        lambda m: m.area({"size": [4, 5], "counts": None}),
        lambda m: m.area(None),
        lambda m: m.toBbox([None]),
        lambda m: m.iou(m.encode(np.ones((2, 2))), m.encode(np.ones((2, 2))), [0, 0]),
        lambda m: m.iou(np.full((1, 4), np.nan), np.ones((1, 4)), [0]),
        lambda m: m.frPyObjects([[0, 0, 1, 1, 2]], 5, 5),
        lambda m: m.frPyObjects([[0, 0, 1, 1, 2, 1e300]], 5, 5),
        lambda m: m.frPyObjects([[0, 0, 1, 1, 2, 0]], 5.5, 5),
        lambda m: m.frPyObjects([[0, 0, 1, 1, 2, 0]], None, 5),
        lambda m: m.frPyObjects({"size": [2, 2], "counts": [5, -1]}, 2, 2),
    ],
)
def test_unusable_masks_are_refused(call):
    with pytest.raises(InputError):
        call(ours.mask)
