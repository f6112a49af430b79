import csv
from dataclasses import replace

import numpy as np
import pytest

from boxscore import InputError
from boxscore.analysis.figures.slicing import slices
from boxscore.presentation.export import Table, to_table
from boxscore.protocols.registry import COCO
from tests.helpers.analysed import EVERY_PROTOCOL, mixed_case, score, without_boxes
from tests.helpers.cases import STRAY, A, B, annotation, base_case, dataset, detection


def assert_same_figures(part, alone):
    np.testing.assert_equal(dict(part.metrics), dict(alone.metrics))
    assert part.classes == {name: own.AP for name, own in alone.classes.items() if own.objects}
    assert (part.images, part.objects) == (len(alone.image_catalog), alone.tally.objects.sum())


@pytest.mark.parametrize("rules", EVERY_PROTOCOL, ids=lambda rules: rules.name)
def test_each_slice_equals_scoring_it_alone(rules):
    truth, found = mixed_case(1, images=9, coarse=True)
    result = score(truth, found, protocol=rules)
    value = {image["id"]: "abc"[place % 3] for place, image in enumerate(truth["images"])}
    parts = slices(result, value).parts
    assert list(parts) == ["a", "b", "c"]
    for name, part in parts.items():
        images = [image for image in value if value[image] == name]
        assert_same_figures(part, score(truth, found, protocol=rules, image_set=images))
    for size in COCO.size_ranges[1:]:
        alone = score(truth, found, protocol=replace(rules, size_ranges=(size,)))
        assert_same_figures(slices(result, "size").parts[size.name], alone)


@pytest.fixture(scope="module")
def three_images():
    truth = dataset([annotation(i, A) for i in (1, 2, 3)], images=(1, 2, 3))
    for image in truth["images"]:
        image["file_name"] = f"val/{image['id']:04}.jpg"
    return score(truth, [detection(1, A)])


@pytest.mark.parametrize(
    "text",
    [
        "image_id,Time of day\n1,dawn\n2,夜\n3,\n99,noon\n",
        "\ufefftime_of_day;file_name\r\ndawn;0001.jpg\r\n夜;0002.jpg\r\n",
        "image\ttime of day\n0001\tdawn\n0002\t夜\n0002\t夜\n",
    ],
)
def test_image_tables_as_people_save_them(three_images, tmp_path, text):
    (tmp_path / "images.csv").write_bytes(text.encode())
    parts = slices(three_images, "time of day", image_table=tmp_path / "images.csv").parts
    found = {name: round(part.metrics["mAP"]) for name, part in parts.items()}
    assert found == {"dawn": 1, "夜": 0, "(no value)": 0}


@pytest.mark.parametrize("library", ["pandas", "polars"])
def test_a_frame_with_numbers_and_gaps(three_images, library):
    frame = pytest.importorskip(library).DataFrame({"image_id": [1, 2, 3], "camera": [10, 2, None]})
    assert list(slices(three_images, "camera", image_table=frame).parts) == [
        "2",
        "10",
        "(no value)",
    ]


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("image,site\n1,a\n1,b\n", "line 3.*both 'a' and 'b'"),
        ("image,site\n7,a\n", "none of the scored images"),
        ("image,place\n1,a\n", "no column 'site'"),
    ],
)
def test_bad_image_tables_are_refused(three_images, tmp_path, text, message):
    (tmp_path / "images.csv").write_text(text)
    with pytest.raises(InputError, match=message):
        slices(three_images, "site", image_table=tmp_path / "images.csv")


def test_the_detection_table_says_what_became_of_each():
    truth = dataset([annotation(1, A), annotation(2, B, iscrowd=1)], categories=(1, 2, 3))
    found = [detection(1, A), detection(1, A, 0.8, 2), detection(2, B), detection(1, STRAY, 0.1)]
    result = score(truth, [*found, detection(1, A, category=3)], max_detections=1, classes=[1, 2])
    columns = {key: own.tolist() for key, own in to_table(result, "detections").columns.items()}
    assert columns["outcome"] == ["hit", "false alarm", "ignored", "over the cap", "not scored"]
    assert columns["error"] == [None, "classification", None, None, None]
    assert columns["object_class"] == ["class1", "class1", None, None, None]
    assert (columns["overlap"][:2], columns["left"][2]) == ([1, 1], B[0])
    assert list(to_table(without_boxes(result), "detections").columns)[-1] == "outcome"


@pytest.mark.parametrize("rows", ["classes", "images", "detections"])
@pytest.mark.parametrize("case", [mixed_case(1), (base_case()[0], [])], ids=["full", "empty"])
def test_every_form_holds_the_same_values(tmp_path, rows, case):
    pandas, polars = pytest.importorskip("pandas"), pytest.importorskip("polars")
    pytest.importorskip("pyarrow")
    table = to_table(score(*case), rows)
    for name in "table.csv", "table.parquet":
        table.save(tmp_path / name)
    expected = table.to_polars()
    assert len(expected) == len(table) and polars.read_parquet(tmp_path / "table.parquet").equals(
        expected
    )
    assert polars.read_csv(tmp_path / "table.csv", schema=expected.schema).equals(expected)
    for name, column in table.to_pandas().items():
        assert [None if pandas.isna(cell) else cell for cell in column] == expected[name].to_list()


def test_class_names_stay_text_in_a_spreadsheet(tmp_path):
    guarded = ["=1+1", "+x", "-x", "@SUM(A1)", "\t=x", " =x", "007", "1e5", "3-4", "1.0"]
    plain = ["猫", 'a,"b";=c', "two\nlines", "7", "7-up"]
    truth = dataset([annotation(1, A, 0)], categories=range(len(guarded + plain)))
    for category, name in zip(truth["categories"], guarded + plain, strict=True):
        category["name"] = name
    table = to_table(score(truth, []))
    table.save(tmp_path / "classes.csv")
    assert (tmp_path / "classes.csv").read_bytes().startswith(b"\xef\xbb\xbf")
    with (tmp_path / "classes.csv").open(encoding="utf-8-sig", newline="") as file:
        assert [row["class"] for row in csv.DictReader(file)] == ["'" + n for n in guarded] + plain
    assert table.columns["class"].tolist() == guarded + plain
    with pytest.raises(InputError, match=r"\.csv, \.parquet"):
        table.save(tmp_path / "classes.xlsx")


@pytest.mark.parametrize("last", [1, np.inf])
def test_csv_floats_read_back_exactly(tmp_path, last):
    rng = np.random.default_rng(0)
    spread = 10 ** rng.uniform(-5, 17, 20_000) * rng.choice([-1, 1], 20_000)
    edges = np.append(10.0 ** np.arange(-6, 18), 2.0 ** np.arange(-14, 56))
    kinds = spread, spread.astype(np.float32), spread.round(2), edges, [last, np.nan, 5e-324, 0]
    values = np.concatenate([*kinds, np.nextafter(edges, 0), np.nextafter(edges, np.inf)]) + 0.0
    Table({"x": values.astype(">f8")[::-1]}).save(tmp_path / "x.csv")
    written = (tmp_path / "x.csv").read_text().splitlines()[:0:-1]
    assert written.count("") == 1
    np.testing.assert_array_equal([float(cell or "nan") for cell in written], values)


def test_slices_with_fewer_detections_than_classes():
    truth, found = mixed_case(2, images=4)
    truth["categories"] += [{"id": k, "name": f"unused{k}"} for k in range(-50, 0)]
    result = score(truth, found)
    for image, part in slices(
        result, {own["id"]: own["id"] for own in truth["images"]}
    ).parts.items():
        assert_same_figures(part, score(truth, found, image_set=[int(image)]))
