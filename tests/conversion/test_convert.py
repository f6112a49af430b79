import json

import numpy as np
import pyarrow.parquet as pq
import pytest
from pycocotools.coco import COCO
from pycocotools.cocoeval import COCOeval

import boxscore
from boxscore import InputError, convert, read_truth
from tests.helpers.cases import base_case, random_case
from tests.helpers.tabular import figures

each_target = pytest.mark.parametrize("suffix", [".json", ".parquet"])


def round_trip(folder, suffix, truth, found, **options):
    paths = folder / f"truth{suffix}", folder / f"found{suffix}"
    done = [convert(*pair, **options) for pair in zip((truth, found), paths, strict=True)]
    assert [conversion.side for conversion in done] == ["truth", "predictions"]
    return paths


@each_target
@pytest.mark.parametrize("seed", range(4))
def test_round_trips_score_the_same(tmp_path, suffix, seed):
    truth, found = random_case(seed, images=12, classes=9, objects=15, coarse=seed % 2)
    paths = round_trip(tmp_path, suffix, truth, found)
    for protocol in "coco", "voc12":
        options = {"protocol": protocol, "as_is": True}
        assert figures(boxscore.evaluate(*paths, **options)) == figures(
            boxscore.evaluate(truth, found, **options)
        )
    again = read_truth(paths[0])
    assert (len(again.images), len(again.classes)) == (12, 9)
    assert again.images.sizes.tolist() == [[640, 480]] * 12


@each_target
@pytest.mark.parametrize(
    ("folder", "names", "geometry"),
    [
        (
            "coco-val2014-fake100",
            ["instances_val2014_100.json", "instances_val2014_fakesegm100_results.json"],
            "mask",
        ),
        ("coco-val2017-keypoints-openpose", ["val_subset.json", "detections.json"], "keypoints"),
    ],
)
def test_shapes_survive_unasked(data, tmp_path, suffix, folder, names, geometry):
    sources = [data / folder / name for name in names]
    paths = round_trip(tmp_path, suffix, *sources)
    for scored in geometry, "box":
        assert figures(boxscore.evaluate(*paths, geometry=scored)) == figures(
            boxscore.evaluate(*sources, geometry=scored)
        )


@each_target
def test_oriented_boxes_and_mixed_ids_survive(tmp_path, suffix):
    columns = {"image_ids": [1, "b"], "labels": ["ship", "ship"]}
    truth = boxscore.Truth(rotated=[[50, 50, 40, 20, 0.5]] * 2, **columns)
    found = boxscore.Predictions(rotated=[[50, 50, 40, 20, 0.7]] * 2, scores=[1, 0.5], **columns)
    paths = round_trip(tmp_path, suffix, truth, found)
    expected = boxscore.evaluate(truth, found, geometry="oriented").metrics
    assert 0 < expected["mAP"] < 1
    assert boxscore.evaluate(*paths, geometry="oriented").metrics == pytest.approx(
        expected, nan_ok=True
    )


@each_target
def test_verified_labels_survive(tmp_path, suffix):
    truth, found = random_case(1, images=8, objects=8)
    ids = [category["id"] for category in truth["categories"]]
    for number, image in enumerate(truth["images"]):
        image["neg_category_ids"], image["not_exhaustive_category_ids"] = ids[: number % 2], ids[2:]
    for category, letter in zip(truth["categories"], "rcf", strict=True):
        category["frequency"] = letter
    paths = round_trip(tmp_path, suffix, truth, found)
    assert figures(boxscore.evaluate(*paths, protocol="lvis", as_is=True)) == figures(
        boxscore.evaluate(truth, found, protocol="lvis", as_is=True)
    )


def test_pycocotools_scores_converted_folders(data, tmp_path):
    folder = data / "padilla-voc100-multiformat/data"
    truth, found = folder / "gts/cvat_format", folder / "dets/abs_xywh"
    options = {"pred_boxes": "xywh", "names": folder / "voc.names"}
    convert(truth, tmp_path / "truth.json")
    convert(found, tmp_path / "found.json", truth=tmp_path / "truth.json", **options)
    reference = COCO(tmp_path / "truth.json")
    scorer = COCOeval(reference, reference.loadRes(str(tmp_path / "found.json")), "bbox")
    scorer.evaluate(), scorer.accumulate(), scorer.summarize()
    assert list(boxscore.evaluate(truth, found, **options).metrics.values()) == list(scorer.stats)


def test_normalised_tables_with_unlisted_images(tmp_path):
    truth, found = tmp_path / "truth.csv", tmp_path / "found.csv"
    truth.write_text("image,class,cx,cy,w,h\na,cat,.5,.5,.2,.2\n")
    found.write_text("image,class,cx,cy,w,h,score\na,cat,.5,.5,.2,.2,.5\nb,cat,.5,.5,.2,.2,.9\n")
    with pytest.raises(InputError, match=r"COCO JSON is in pixels.*--images"):
        convert(truth, tmp_path / "truth.json")
    assert sorted(path.suffix for path in tmp_path.iterdir()) == [".csv", ".csv"]
    for suffix, sizes in (".parquet", None), (".json", {"a": [100, 50], "b": [100, 50]}):
        paths = round_trip(tmp_path, suffix, truth, found, images=sizes)
        assert boxscore.evaluate(*paths).metrics["mAP"] == pytest.approx(0.5)


def test_the_command_says_what_coco_cannot_hold(tmp_path, cli):
    source = tmp_path / "truth.csv"
    source.write_text("file,class,xmin,ymin,xmax,ymax,difficult\n000139.jpg,cat,1,2,11,22,1\n")
    status, out, _ = cli("convert", source, tmp_path / "out.json")
    assert status == 0
    assert "no mark for difficult objects" in out
    assert "no width and height" in out
    written = json.loads((tmp_path / "out.json").read_text())
    assert written["images"] == [{"id": 139, "file_name": "000139.jpg"}]
    assert written["annotations"][0]["bbox"] == [1, 2, 10, 20]
    status, out, _ = cli("convert", source, tmp_path / "out.parquet", "--json")
    assert (status, json.loads(out)["rows"], json.loads(out)["notes"]) == (0, 1, [])


def test_nothing_is_replaced_unasked_and_the_source_never(tmp_path):
    source, other, link = (tmp_path / f"{name}.json" for name in ("source", "other", "link"))
    source.write_text(original := json.dumps(base_case()[0]))
    other.write_text("precious")
    link.symlink_to(source)
    for target in source, link:
        with pytest.raises(InputError, match="is the source itself"):
            convert(source, target, overwrite=True)
    with pytest.raises(InputError, match="among the files of"):
        convert(tmp_path, other, overwrite=True)
    with pytest.raises(InputError, match="add --overwrite"):
        convert(source, other)
    with pytest.raises(InputError, match="class_map needs --truth"):
        convert(source, other, class_map="+1")
    with pytest.raises(InputError, match="must end in"):
        convert(source, tmp_path / "out.csv")
    assert (source.read_text(), other.read_text()) == (original, "precious")
    assert convert(source, other, overwrite=True).rows == 2


def test_one_missing_score_does_not_turn_predictions_into_truth(tmp_path):
    source = tmp_path / "found.csv"
    source.write_text("image,class,score,x,y,w,h\n1,1,0.5,1,2,3,4\n1,1,,1,2,3,4\n")
    with pytest.raises(InputError, match=r"line 3: scores must be finite.*--side truth"):
        convert(source, tmp_path / "out.parquet")


def test_a_source_with_both_sides_needs_a_choice(tmp_path):
    def drawn(x):
        value = {"x": x, "y": 0, "width": 9, "height": 9, "rectanglelabels": ["cat"]}
        return [{"result": [{"value": value, "score": 0.5}]}]

    task = {"data": {"image": "a.jpg"}, "annotations": drawn(1), "predictions": drawn(2)}
    (source := tmp_path / "tasks.json").write_text(json.dumps([task]))
    with pytest.raises(InputError, match="Choose with --side"):
        convert(source, tmp_path / "out.parquet")
    assert convert(source, tmp_path / "out.parquet", side="truth").side == "truth"


@each_target
def test_no_detections(tmp_path, suffix):
    assert boxscore.evaluate(*round_trip(tmp_path, suffix, base_case()[0], [])).metrics["mAP"] == 0


def test_parquet_is_versioned(tmp_path):
    convert(base_case()[0], path := tmp_path / "truth.parquet")
    table = pq.read_table(path)
    assert np.array_equal(table["w"], [50, 60])
    for stored, message in ('{"version": 2}', "Upgrade boxscore"), ('{"version": 1}', "damaged"):
        pq.write_table(table.replace_schema_metadata({"boxscore": stored}), path)
        with pytest.raises(InputError, match=message):
            read_truth(path)


def test_the_command_takes_the_fix_that_it_advises(tmp_path, cli):
    record = {"image_id": 1, "category_id": 1, "bbox": [0, 0, 9, 9], "score": 1}
    for name in "truth", "found":
        document = {"images": [{"id": 1, "file_name": f"{name}.jpg"}], "annotations": [record]}
        (tmp_path / f"{name}.json").write_text(json.dumps(document))
    paths = [tmp_path / f"{name}.json" for name in ("found", "out", "truth")]
    command = "convert", *paths[:2], "--truth", paths[2], "--json"
    fix = json.loads(cli(*command)[1])["fix"]
    assert (fix, cli(*command, *fix)[0]) == (["--image-join", "id"], 0)


def test_shapes_that_a_flaw_leaves_out_are_noted(tmp_path):
    truth = base_case()[0]
    truth["annotations"][0]["segmentation"] = [[0, 0, 9, 0, 9, 9]]
    truth["annotations"][1]["segmentation"] = "broken"
    done = convert(truth, tmp_path / "out.json")
    assert done.geometries == ("box",)
    assert [note for note in done.notes if "mask shapes were left out" in note and "2" in note]
