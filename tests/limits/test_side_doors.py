"""Less usual ways in: encoded columns, Parquet, and options of the wrong type."""

import numpy as np
import pytest

import boxscore
from boxscore import Images, InputError
from boxscore.formats.federation.joining import find_written
from boxscore.tables import Encoded
from tests.helpers.cases import base_case


@pytest.mark.parametrize("code", [-1, 1])
def test_codes_outside_their_values(code):
    image_ids = Encoded(np.array([code], np.int32), [7])
    with pytest.raises(InputError, match="point outside"):
        boxscore.Truth(image_ids=image_ids, labels=[1], boxes=[[0, 0, 1, 1]], layout="xyxy")


def test_a_parquet_bomb(tmp_path):
    pa, parquet = pytest.importorskip("pyarrow"), pytest.importorskip("pyarrow.parquet")
    parquet.write_table(pa.table({"image": np.zeros(3_000_000, np.int8)}), tmp_path / "a.parquet")
    with pytest.raises(InputError, match="3,000,000 rows"):
        boxscore.read_predictions(tmp_path / "a.parquet")


@pytest.mark.parametrize("options", [{"hierarchy": 5}, {"image_labels": {}}])
def test_a_file_option_that_is_no_path(options):
    with pytest.raises(InputError, match="path of a file"):
        boxscore.evaluate(*base_case(), protocol="openimages", **options)


def test_a_side_file_never_picks_between_namesakes():
    images = Images.of([1, 2], ["day/a.jpg", "night/a.jpg"])
    assert find_written(["night/a.jpg", "1", "b"], images).tolist() == [1, 0, -1]
    with pytest.raises(InputError, match="fits several"):
        find_written(["a"], images)
