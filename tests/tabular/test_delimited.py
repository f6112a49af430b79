"""CSV files as people save them. Each is read by all three readers."""

import gzip
import sys

import pytest

import boxscore
from boxscore import InputError, read_predictions, read_truth
from boxscore.formats.common import regular
from boxscore.formats.tabular import delimited
from tests.helpers.tabular import rows_of

HEADER = "image,class,score,xmin,ymin,xmax,ymax\n"
CLEAN = HEADER + "a.1.jpg,红绿 灯,0.5,1.5,2,30.25,1040\nb.jpg,cat,0.125,5,6,7,8\n"
ROWS = [("a.1.jpg", "红绿 灯", [1.5, 2, 30.25, 1040]), ("b.jpg", "cat", [5, 6, 7, 8])]
EUROPEAN = CLEAN.replace(",", ";").replace(".5", ",5").replace(".25", ",25").replace(".125", ",125")
NOTED = CLEAN.replace("\n", ",note\n").removesuffix("note\n")
VARIANTS = {
    "clean": CLEAN,
    "byte-order mark": "\ufeff" + CLEAN,
    "CRLF": CLEAN.replace("\n", "\r\n"),
    "CR": CLEAN.replace("\n", "\r"),
    "no last newline": CLEAN.rstrip(),
    "blank lines": "\n" + CLEAN.replace("\n", "\n\n"),
    "empty rows": CLEAN + ",,,,,,\n",
    "tabs": CLEAN.replace(",", "\t"),
    "spaces": CLEAN.replace(",", " , "),
    "quotes": "\n".join('"' + line.replace(",", '", "') + '"' for line in CLEAN.splitlines()),
    "padded quotes": CLEAN.replace("cat", ' "cat" '),
    "decimal commas": EUROPEAN,
    "semicolons with points": CLEAN.replace(",", ";"),
    "separator line": "sep=;\n" + EUROPEAN,
    "title rows": "Results for each image,,\nMarch\n\n" + CLEAN,
    "upper case": CLEAN.replace(HEADER, HEADER.upper()),
    "trailing delimiters": CLEAN.replace("\n", ",\n"),
    "files joined by cat": CLEAN.replace("b.jpg", HEADER + "b.jpg"),
    "percentages": CLEAN.replace("0.5,", "50%,"),
    "a note below": CLEAN + "Exported on Monday\n",
    "spaced thousands": EUROPEAN.replace("1040", "1\u00a0040"),
    "full-width digits": CLEAN.replace("1040", "１０４０"),
    "UTF-16": CLEAN.encode("utf-16"),
    "gzip": gzip.compress(CLEAN.encode()),
}


@pytest.fixture(params=["Python", "NumPy", "PyArrow"])
def saved(request, tmp_path, monkeypatch):
    if request.param != "Python":
        monkeypatch.setattr(delimited, "LEAST_REGULAR_ROWS", 1)
    if request.param == "PyArrow":
        monkeypatch.setattr(regular, "ARROW_BYTES", 0)

    def save(content, name="boxes.CSV"):
        (tmp_path / name).write_bytes(content.encode() if isinstance(content, str) else content)
        return tmp_path / name

    return save


@pytest.mark.parametrize("variant", VARIANTS)
@pytest.mark.parametrize("name", ["boxes.CSV", "boxes.txt"])
def test_variants_read_like_the_clean_file(saved, variant, name):
    table = read_predictions(saved(VARIANTS[variant], name))
    assert (rows_of(table), table.scores.tolist()) == (ROWS, [0.5, 0.125])


@pytest.mark.parametrize(
    ("content", "message"),
    [
        (CLEAN.replace("1040", '"1,040"'), "line 2: column 'ymax' .* thousands .* '1,040'"),
        (EUROPEAN.replace("1040", "1.040"), "line 2: column 'ymax' .* thousands"),
        (CLEAN.replace("0.125", "high"), "line 3: column 'score' must hold a number"),
        ("Title\n" + CLEAN.replace("0.125", ""), "line 4: scores must be finite"),
        (CLEAN.replace("cat", ""), "line 3: column 'class' must hold a name"),
        (CLEAN.replace("b.jpg", ""), "line 3: column 'image' must hold a name"),
        (CLEAN + "c.jpg\tcat\t0.5\t1\t2\t3\t4", "line 4: found 1 cell under 7"),
        (CLEAN.replace("cat", "cat, black"), "line 3: found 8 cells under 7"),
        (CLEAN[:-5], "line 3: the file stops after 5 of 7 cells"),
        (CLEAN[:-5] + "\n", "line 3: boxes must be finite"),
        (NOTED + '"cut', "line 3: unexpected end of data"),
        (NOTED + '"open\nc.jpg,cat,0.5,1,2,3,4,\n', "line 4: unexpected end of data"),
        (NOTED + '"open\nc.jpg,cat,0.5,1,2,3,4,"x"\n', "line 4: .* close every quote"),
        (CLEAN.encode("gbk"), "line 2: the text is not UTF-8"),
        (CLEAN.removeprefix(HEADER), "no header"),
        ("", "is empty"),
    ],
)
def test_refusals_name_the_line(saved, content, message):
    with pytest.raises(InputError, match=message):
        read_predictions(saved(content))


def test_columns_by_number(saved):
    columns = dict(zip(HEADER.strip().split(","), "1234567", strict=True))
    assert rows_of(read_predictions(saved(CLEAN.removeprefix(HEADER)), columns=columns)) == ROWS


@pytest.mark.parametrize("image", ["139", "139.0", "000139", "val/000139.jpg"])
@pytest.mark.parametrize("label", ["1", "1.0", "01"])
def test_spellings_of_ids(saved, image, label):
    truth = boxscore.Truth(image_ids=[139], labels=[1], boxes=[[0, 0, 9, 9]], layout="xyxy")
    found = saved(f"{HEADER}{image},{label},0.9,0,0,9,9\n")
    assert boxscore.evaluate(truth, found).metrics["mAP"] == pytest.approx(1)


def test_a_header_alone_is_no_detections_but_no_truth(saved):
    assert boxscore.evaluate(saved(CLEAN, "truth.csv"), saved(HEADER)).metrics["mAP"] == 0
    with pytest.raises(InputError, match="nothing was loaded"):
        read_truth(saved(HEADER))


def test_a_row_without_a_box_lists_an_image(saved):
    truth = read_truth(saved(CLEAN + "c.jpg,,,,,,\n"))
    assert (rows_of(truth), truth.images.titles()[-1]) == (ROWS, "c.jpg")


def test_csv_needs_no_extra_but_parquet_says_that_it_does(saved, monkeypatch):
    monkeypatch.setitem(sys.modules, "pyarrow", None)
    assert rows_of(read_truth(saved(CLEAN))) == ROWS
    with pytest.raises(InputError, match=r"pip install 'boxscore\[tables\]'"):
        read_truth(saved(b"PAR1", "boxes.parquet"))


OPEN_IMAGES = (
    "ImageID,Source,LabelName,Confidence,XMin,XMax,YMin,YMax,IsOccluded,IsGroupOf\n"
    "00a1,xclick,/m/01,1,0.1,0.5,0.2,0.9,0,-1\n"
    "1e10,xclick,/m/02,1,0,1,0,1,0,1\n"
)


def test_open_images(saved):
    path = saved(OPEN_IMAGES)
    truth = read_truth(path)
    assert rows_of(truth) == [
        ("00a1", "/m/01", [0.1, 0.2, 0.5, 0.9]),
        ("1e10", "/m/02", [0, 0, 1, 1]),
    ]
    assert (truth.layout, truth.crowd.tolist()) == ("xyxy-norm", [False, True])
    with pytest.raises(InputError, match="Confidence is no score"):
        read_predictions(path)


def test_open_images_submission(saved):
    rows = "00a1,/m/01 0.9 0.1 0.2 0.5 0.9 /m/02 0.3 0 0 0.5 0.5\n1e10,\n"
    table = read_predictions(saved("ImageId,PredictionString\n" + rows))
    assert rows_of(table)[1] == ("00a1", "/m/02", [0, 0, 0.5, 0.5])
    assert (table.layout, table.scores.tolist()) == ("xyxy-norm", [0.9, 0.3])
    with pytest.raises(InputError, match="line 2: column 'PredictionString'"):
        read_predictions(saved("ImageId,PredictionString\n00a1,/m/01 0.9 0.1\n"))
