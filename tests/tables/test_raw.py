"""Columns and catalogs that a caller builds directly, without `of`."""

from dataclasses import replace

import numpy as np
import pytest

from boxscore import Classes, Images, InputError, Truth
from boxscore.tables import Poses, Quads


def test_catalogs_take_lists_and_odd_arrays():
    images = Images(np.array([7, 9], ">i2"), ["a.jpg", "b.jpg"], [[4, 3], [8, 6]], complete=False)
    assert (images.ids.dtype, images.ids.tolist()) == (np.int64, [7, 9])
    assert (images.sizes.tolist(), images.complete) == ([[4, 3], [8, 6]], False)
    classes = Classes([2, 1], ["dog", "cat"])
    truth = Truth(
        image_ids=[9],
        labels=[1],
        boxes=[[0, 0, 1, 1]],
        layout="xywh",
        images=images,
        classes=classes,
    )
    assert (truth.image[0], truth.classes.titles()[truth.label[0]]) == (1, "cat")


@pytest.mark.parametrize(
    "columns", [{"names": np.array(["a"])}, {"sizes": np.ones((3, 2))}, {"sizes": np.ones(2)}]
)
def test_catalog_columns_must_match_their_ids(columns):
    with pytest.raises(InputError):
        Images(np.arange(2), **columns)


@pytest.mark.parametrize(
    "array", [np.ones((2, 3, 1)), np.ones((2, 12)), np.ones((2, 4, 6))[..., ::2], [[[1, 1, 1]]]]
)
def test_shapes_refuse_arrays_that_kernels_would_misread(array):
    with pytest.raises(InputError, match=r"Poses\.of"):
        replace(Poses.of(np.ones((2, 4, 3))), points=array)
    with pytest.raises(InputError, match=r"Quads\.of"):
        Quads(array)


@pytest.mark.parametrize("complete", [0, 1, np.array(False)])
def test_complete_may_be_any_truth_value(complete):
    assert bool(Images.of([7], complete=complete).complete) == bool(complete)
