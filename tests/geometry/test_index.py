"""The index of a crowded cell finds exactly the pairs that trying them all finds, in order."""

import numpy as np
import pytest

import boxscore
from boxscore.geometry import Cells, OverlapRules
from boxscore.geometry.box import BoxGeometry


def scattered(rng, count):
    return np.hstack([rng.integers(900, size=(count, 2)), rng.integers(40, size=(count, 2))])


def with_giants_and_strays(rng, count):
    boxes = scattered(rng, count).astype(float)
    boxes[::97, 2:] *= 50
    boxes[::131, :2] *= -1e9
    return boxes


def on_one_line(rng, count):
    return scattered(rng, count) * [0, 1, 1, 1]


def piled_up(rng, count):
    return scattered(rng, 5)[rng.integers(5, size=count)]


@pytest.mark.parametrize("draw", [scattered, with_giants_and_strays, on_one_line, piled_up])
@pytest.mark.parametrize("count", [64, 512, 513, 2100])
@pytest.mark.parametrize(("inclusive", "floor"), [(False, 0.5), (True, 0.5), (True, 1e-300)])
def test_pairs(draw, count, inclusive, floor):
    rng = np.random.default_rng(count)
    objects = draw(rng, count + 20)
    found = objects[rng.integers(len(objects), size=300)] + rng.integers(3, size=(300, 4))
    truth, predictions = (
        boxscore.Truth(image_ids=[1] * len(b), labels=[1] * len(b), boxes=b, layout="xywh")
        for b in (objects, found)
    )
    # A small cell follows the large one, and reuses its index.
    rows = range(len(objects)), [0, count, len(objects)], range(300), [0, 280, 300]
    cells = Cells(*(np.array(each, np.int32) for each in rows))
    rules = OverlapRules(np.zeros(len(objects), bool), inclusive_pixels=inclusive)
    batches = BoxGeometry(truth, predictions, rules).pairs(cells, floor)
    pairs = np.hstack([np.array(batch) for batch in batches])

    iou = boxscore.iou(found, objects, "xywh", inclusive_pixels=inclusive)
    iou[:280, count:] = iou[280:, :count] = 0
    expected = np.nonzero(iou >= floor)
    assert len(expected[0]) > 100
    np.testing.assert_array_equal(pairs, [*expected, iou[expected]])
