"""Which column holds what."""

import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pyarrow.parquet as pq
import pytest

import boxscore
from boxscore import InputError, read_predictions, read_truth
from tests.helpers.cases import random_case
from tests.helpers.tabular import figures, rows_of, table_of


def frame(header, *rows):
    return pd.DataFrame(rows, columns=header.split())


@pytest.mark.parametrize(
    ("names", "layout"),
    [
        ("xmin ymin xmax ymax", "xyxy"),
        ("X1 Y1 X2 Y2", "xyxy"),
        ("x_min y_min x_max y_max", "xyxy"),
        ("left top right bottom", "xyxy"),
        ("x y w h", "xywh"),
        ("bbox_x bbox_y bbox_width bbox_height", "xywh"),
        ("Left Top Width Height", "xywh"),
        ("x_center y_center width height", "cxcywh"),
        ("cx_norm cy_norm w_norm h_norm", "cxcywh-norm"),
    ],
)
def test_names_give_the_layout(names, layout):
    table = read_predictions(frame(f"Image Label Conf {names}", ("a", "cat", 0.5, 1, 2, 30, 40)))
    assert (table.layout, rows_of(table)) == (layout, [("a", "cat", [1, 2, 30, 40])])


@pytest.mark.parametrize(
    ("names", "numbers"),
    [
        ("x y width height", (50, 60, 20, 10)),
        ("x y w h", (0.5, 0.6, 0.2, 0.1)),
        ("box", ([50, 60, 20, 10],)),
    ],
)
def test_an_open_layout_is_refused_until_it_is_named(names, numbers):
    given = frame(f"image class {names}", ("a", "cat", *numbers))
    with pytest.raises(InputError, match="does not say what the four numbers") as refusal:
        read_truth(given)
    assert refusal.value.fix[0] == "--truth-boxes"
    assert read_truth(given, truth_boxes="cxcywh").layout == "cxcywh"


def test_fractions_are_normalised_but_padding_is_not():
    header = "image class xmin ymin xmax ymax"
    assert read_truth(frame(header, (1, 1, 0.1, 0.2, 0.5, 1.01))).normalised
    assert not read_truth(
        frame(header, *[(1, 1, 0, 0, 0, 0)] * 500, (1, 1, 0.5, 0, 9, 9))
    ).normalised


def test_a_mapping_wins_over_usual_names_and_serves_both_sides():
    truth = frame("image class xmin ymin xmax ymax", ("a", "cat", 0, 0, 9, 9))
    found = frame("pic class kind score p xmin ymin xmax ymax", ("a", 3, "cat", 7, 0.5, 0, 0, 9, 9))
    columns = {"image": "pic", "label": "kind", "score": "P"}
    assert read_predictions(found, columns=columns).scores.tolist() == [0.5]
    assert boxscore.evaluate(truth, found, columns=columns).metrics["mAP"] == pytest.approx(1)


@pytest.mark.parametrize(
    ("header", "columns", "message"),
    [
        ("image class a xmin ymin xmax ymax", {}, "no column for the score"),
        ("image class score xmin ymin xmax ymax", {"score": "p"}, "no column 'p'"),
        ("image class score xmin ymin xmax ymax", {"p": "score"}, "Unknown field 'p'"),
        ("image class score conf ymin xmax ymax", {}, "'score', 'conf' could each be"),
        ("image class score a ymin xmax ymax", {}, "no column for one of the box's"),
        ("a class score xmin ymin xmax ymax", {}, "no column for the image"),
    ],
)
def test_missing_and_rival_columns_are_refused(header, columns, message):
    with pytest.raises(InputError, match=message):
        read_predictions(frame(header, (1, 1, 1, 1, 1, 5, 5)), columns=columns)


def test_second_columns_name_images_and_classes():
    header = "image_id file_name class name xmin ymin xmax ymax"
    truth = read_truth(frame(header, (7, "a.jpg", 3, "cat", 0, 0, 9, 9)))
    assert (truth.images.ids.tolist(), truth.classes.ids.tolist()) == ([7], [3])
    assert rows_of(truth) == [("a.jpg", "cat", [0, 0, 9, 9])]
    rows = (7, "a.jpg", 3, "cat", 0, 0, 9, 9), (7, "a.jpg", 3, "dog", 0, 0, 9, 9)
    with pytest.raises(InputError, match="row 2: class 3 is called both 'cat' and 'dog'"):
        read_truth(frame(header, *rows))


def test_width_and_height_are_the_images_unless_they_are_the_boxes():
    header = "filename width height class xmin ymin xmax ymax"
    roboflow = read_truth(frame(header, ("a.jpg", 640, 480, "cat", 10, 10, 30, 50)))
    assert roboflow.images.sizes.tolist() == [[640, 480]]
    assert read_truth(frame(header, ("a.jpg", 20, 40, "cat", 10, 10, 30, 50))).images.sizes is None


@pytest.mark.parametrize(
    "kind",
    [
        lambda table: table,
        lambda table: table.to_batches()[0],
        lambda table: table.to_pandas(),
        lambda table: table.to_pandas().convert_dtypes(),
        lambda table: table.to_pandas(types_mapper=pd.ArrowDtype),
        lambda table: table.to_pandas().astype({"category_id": "category"}).set_index("image_id"),
        lambda table: table.to_pandas().astype({"image_id": str, "category_id": float}),
        pl.from_arrow,
        lambda table: pl.from_arrow(table).lazy().cast({"image_id": pl.String}),
    ],
)
def test_frames_score_like_coco(kind):
    truth, found = random_case(3, coarse=False)
    assert figures(boxscore.evaluate(truth, kind(table_of(found)))) == figures(
        boxscore.evaluate(truth, found)
    )


@pytest.mark.parametrize("kind", [pd.DataFrame, pl.DataFrame, pa.Table.from_pylist])
def test_coco_records_in_a_frame(kind):
    truth, found = random_case(4, coarse=False)
    result = boxscore.evaluate(kind(truth["annotations"]), kind(found))
    assert result.metrics == pytest.approx(boxscore.evaluate(truth, found).metrics, nan_ok=True)


def test_a_frame_is_not_shared_with_the_table():
    given = frame("image class score xmin ymin xmax ymax", (1, 1, 0.5, 0.0, 0.0, 9.0, 9.0))
    table = read_predictions(given)
    assert not any(np.shares_memory(given[name].to_numpy(), table.scores) for name in given)


def test_missing_cells_name_their_row():
    given = pa.table({"image": [1, 2], "class": [1, 1], "score": [0.5, None]})
    for name in "xywh":
        given = given.append_column(name, [[5, 5]])
    with pytest.raises(InputError, match="row 2: scores must be finite"):
        read_predictions(given)


def test_shards_are_one_table(tmp_path):
    truth, found = random_case(5, coarse=False)
    table = table_of(found)
    pq.write_table(table[:20], tmp_path / "part-0.parquet")
    pq.write_table(table[20:].select(table.schema.names[::-1]), tmp_path / "part-1.PARQUET")
    (tmp_path / "_SUCCESS").touch()
    expected = figures(boxscore.evaluate(truth, found))
    assert figures(boxscore.evaluate(truth, tmp_path)) == expected
    pq.write_to_dataset(table, tmp_path / "hive", partition_cols=["category_id"])
    assert figures(boxscore.evaluate(truth, tmp_path / "hive")) == expected
    (tmp_path / "part-2.parquet").write_bytes(b"PAR1 cut short")
    with pytest.raises(InputError, match=r"Cannot read .*part-2\.parquet as Parquet"):
        read_predictions(tmp_path)


SQUARE = [10, 10, 30, 10, 30, 30, 10, 30]


@pytest.mark.parametrize("kind", [pd.DataFrame, pl.DataFrame, pa.table])
@pytest.mark.parametrize(
    ("geometry", "columns"),
    [
        ("mask", {"segmentation": [[SQUARE]]}),
        ("mask", {"polygon": [SQUARE]}),
        ("mask", {"mask": [str([SQUARE])]}),
        ("keypoints", {"keypoints": [[10, 10, 2, 30, 30, 1]]}),
        ("keypoints", {"keypoints": [[[10, 10], [30, 30]]]}),
        ("oriented", {"corners": [SQUARE]}),
        ("oriented", {f"{'xy'[k % 2]}{k // 2 + 1}": [value] for k, value in enumerate(SQUARE)}),
        ("oriented", {"cx": [20], "cy": [20], "w": [20], "h": [20], "angle_deg": [90]}),
    ],
)
def test_shapes(kind, geometry, columns):
    given = kind({"image": [1], "class": [1]} | columns)
    assert geometry == read_truth(given, geometry=geometry).shapes.GEOMETRY
    for asked in geometry, "box":
        assert read_truth(given, geometry=asked).boxes[0] == pytest.approx([10, 10, 20, 20])


def test_degrees_are_not_taken_for_radians():
    with pytest.raises(InputError, match="call it angle_deg"):
        read_truth(
            frame("image class cx cy w h angle", (1, 1, 9, 9, 4, 2, 45)), geometry="oriented"
        )
