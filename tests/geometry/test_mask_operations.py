"""Every operation on masks gives pycocotools' own bytes."""

import pickle

import numpy as np
import pytest
from pycocotools import mask as reference

from boxscore import InputError
from boxscore.geometry.mask import mask_iou
from boxscore.tables import Masks, Origin
from tests.helpers.shapes import as_text, random_polygons, reference_rle, uncompressed

pytestmark = pytest.mark.filterwarnings("ignore:__array__ implementation")


def random_pixels(seed, count=6):
    rng = np.random.default_rng(seed)
    height, width = rng.choice([1, 2, 7, 8, 9, 33, 70], 2)
    density = rng.choice([0, 0.02, 0.5, 0.98, 1], (count, 1, 1))
    return rng.random((count, height, width)) < density


def encoded(pixels):
    return reference.encode(np.asfortranarray(pixels.transpose(1, 2, 0), np.uint8))


@pytest.mark.parametrize("seed", range(8))
def test_polygons_rasterise_to_cocos_pixels(seed):
    rng = np.random.default_rng(seed)
    sizes = rng.choice([1, 2, 5, 30, 100, 640], (700, 2)).tolist()
    polygons = [random_polygons(rng, *size) for size in sizes]
    expected = [reference_rle(each, *size) for each, size in zip(polygons, sizes, strict=True)]
    masks = Masks.of(polygons).rasterised(sizes)
    assert masks.segmentations() == list(map(as_text, expected))
    assert masks.areas.tolist() == [reference.area(rle) for rle in expected]
    assert masks.boxes.tolist() == reference.toBbox(expected).tolist()


def test_a_polygon_far_outside_the_image_and_one_with_many_sides():
    rng = np.random.default_rng(0)
    for polygon in [-9e4, -8e4, 9e4, 8.1e4, 3.3, 9e4], rng.uniform(0, 60, 4000).tolist():
        found = Masks.of([[polygon]]).rasterised((50, 60)).segmentations()
        assert found == [as_text(reference_rle([polygon], 50, 60))]


def test_polygons_without_area_are_empty_masks():
    masks = Masks.of([[], [[]], [[3, 3]], [[1, 1, 8, 8]]]).rasterised((10, 10))
    assert masks.areas.tolist() == [0, 0, 0, 0]


@pytest.mark.parametrize("seed", range(40))
def test_every_form_of_a_mask_gives_the_same_string(seed):
    pixels = random_pixels(seed)
    rles = encoded(pixels)
    expected = list(map(as_text, rles))
    for form in (
        pixels,
        pixels[:, None],
        list(pixels),
        pixels.astype(">i4"),
        pixels.astype(np.float16),
        pixels * np.random.default_rng(seed).integers(1, 256, pixels.shape, np.uint8),
        np.asfortranarray(pixels),
        np.ascontiguousarray(pixels.transpose(0, 2, 1)).transpose(0, 2, 1),
        pixels[:, ::-1].copy()[:, ::-1],
        rles,
        expected,
        list(map(uncompressed, rles)),
    ):
        assert Masks.of(form).segmentations() == expected
    masks = Masks.of(rles)
    assert np.array_equal(masks.decoded(), pixels)
    assert masks.areas.tolist() == pixels.sum(axis=(1, 2)).tolist()
    assert masks.boxes.tolist() == reference.toBbox(rles).tolist()


@pytest.mark.parametrize("seed", range(40))
def test_merging_and_iou(seed):
    pixels = random_pixels(seed)
    rles, crowd = encoded(pixels), [0, 1, 0, 1]
    for count in 1, 2, 6:
        for intersect in False, True:
            merged = Masks.of(rles[:count]).merged(intersect).segmentations()
            assert merged == [as_text(reference.merge(rles[:count], intersect))]
    found = mask_iou(pixels[:3], rles[2:], crowd=crowd)
    assert np.array_equal(found, reference.iou(rles[:3], rles[2:], crowd))


def test_runs_of_no_length_are_allowed():
    masks = Masks.of([{"size": [3, 3], "counts": [1, 0, 3, 1, 0, 1, 3, 0]}])
    assert masks.areas.tolist() == [2]
    assert masks.boxes.tolist() == [[1, 1, 1, 2]]
    assert masks.merged().segmentations() == [as_text(encoded(masks.decoded())[0])]


def test_nested_lists_of_pixels_are_not_taken_for_polygons():
    pixels = np.eye(6, dtype=int)[None]
    assert np.array_equal(Masks.of(pixels.tolist()).decoded(), pixels)


def test_tensors():
    torch = pytest.importorskip("torch")
    pixels = random_pixels(3)
    for dtype in torch.bool, torch.uint8, torch.bfloat16:
        tensor = torch.from_numpy(pixels).to(dtype)
        assert np.array_equal(Masks.of(tensor).decoded(), pixels)
        assert np.array_equal(Masks.of(list(tensor)).decoded(), pixels)


def test_a_mixed_column_can_be_selected_joined_moved_and_pickled():
    rle = as_text(encoded(np.eye(4, dtype=bool)[None])[0])
    one, two = [[0, 0, 1, 0, 1, 2]], [[1, 1, 2, 1, 2, 2], [3, 3, 4, 3, 4, 4]]
    masks = Masks.concatenate([Masks.of([one, rle]), Masks.of([rle, two])])[np.array([3, 1, 0, 0])]
    assert pickle.loads(pickle.dumps(masks)).segmentations() == [two, rle, one, one]
    moved = masks.moved([[1, 1], [5, 5], [2, 3], [1, 1]], [10, 0])
    assert moved.segmentations()[1:] == [rle, [[10, 0, 12, 0, 12, 6]], [[10, 0, 11, 0, 11, 2]]]
    assert moved.hulls()[2].tolist() == [10, 0, 2, 6]


@pytest.mark.parametrize("seed", range(5))
def test_outlines_in_bulk_equal_lists_of_polygons(seed):
    rng = np.random.default_rng(seed)
    lengths = rng.choice([0, 0, 1, 3, 9], 4 * seed)
    points = rng.uniform(-5, 50, (lengths.sum(), 2))
    ends = np.cumsum(lengths)
    lists = [
        [points[end - length : end].ravel().tolist()] * int(length > 0)
        for end, length in zip(ends, lengths, strict=True)
    ]
    masks = Masks.of_outlines(points, lengths, Origin("outlines"))
    assert masks.segmentations() == lists
    assert masks.hulls().tolist() == Masks.of(lists).hulls().tolist()


@pytest.mark.parametrize("bad", [np.nan, np.inf, 1e9])
@pytest.mark.parametrize("axis", [0, 1])
def test_an_outline_with_an_unusable_number_is_named(bad, axis):
    points = np.ones((6, 2))
    points[3, axis] = bad
    with pytest.raises(InputError, match="record 3: polygon coordinates must"):
        Masks.of_outlines(points, np.array([3, 0, 3]), Origin("outlines"))


def test_a_small_selection_leaves_the_rest_behind():
    masks = Masks.of(np.random.default_rng(0).random((50, 60, 60)) < 0.5)
    assert masks[7:9].segmentations() == masks.segmentations()[7:9]
    assert len(pickle.dumps(masks[7:9])) < len(pickle.dumps(masks)) / 10


def test_iou_needs_one_size():
    square = [[0, 0, 4, 0, 4, 4, 0, 4]]
    assert mask_iou([square], np.ones((1, 8, 4), bool)).tolist() == [[0.5]]
    assert mask_iou([], np.ones((2, 8, 4), bool)).shape == (0, 2)
    with pytest.raises(InputError, match="size="):
        mask_iou([square], [square])
    with pytest.raises(InputError, match=r"\[4, 4\] and \[5, 4\]"):
        mask_iou(np.ones((1, 4, 4)), np.ones((1, 5, 4)))


def test_a_damaged_string_is_refused_or_consistent():
    rng = np.random.default_rng(0)
    pixels = random_pixels(1)
    refused = 0
    for rle in encoded(pixels) * 300:
        counts = bytearray(rle["counts"])
        counts[rng.integers(len(counts))] = rng.integers(40, 120)
        try:
            masks = Masks.of([{**rle, "counts": bytes(counts)}])
        except InputError:
            refused += 1
        else:
            assert masks.decoded().sum() == masks.areas[0]
    assert refused > 1500
