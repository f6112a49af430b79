"""Plausible mistakes get a message, never a figure that answers another question."""

import numpy as np
import pytest

from boxscore import InputError, evaluate, read_truth


def test_a_split_of_a_format_that_has_none_is_refused(example):
    with pytest.raises(InputError, match="no splits"):
        evaluate(*example, split="test")


def test_a_split_is_harmless_once_the_truth_is_read(example):
    truth, found = example
    assert evaluate(read_truth(truth), found, split="test").metrics == evaluate(*example).metrics


@pytest.mark.parametrize("given", [np.ones((2, 7)), {"boxes": np.ones((2, 4)), "scores": [1, 1]}])
def test_bare_arrays_are_pointed_to_the_constructor(example, given):
    with pytest.raises(InputError, match=r"boxscore\.Predictions\("):
        evaluate(example[0], given)
