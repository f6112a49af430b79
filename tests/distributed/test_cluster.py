"""The figures from shards must equal those of one process, bit for bit."""

import json
import os
import socket

import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq
import pytest

import boxscore
import boxscore.distributed
from boxscore import InputError
from boxscore.tables import Masks
from tests.helpers.cases import random_case
from tests.helpers.tabular import figures, table_of

distributed = pytest.importorskip("distributed")


def write_shards(table, folder, count=3):
    """Rows are not grouped by image, and one shard is empty."""
    folder.mkdir(exist_ok=True)
    size = -(-len(table) // count)
    for number in range(count + 1):
        part = table[number * size : (number + 1) * size]
        pq.write_table(part, folder / f"part-{number}.parquet", row_group_size=40)
    return folder


def assert_same(truth, shards, scheduler=None, **options):
    options = {"as_is": True} | options
    expected = boxscore.evaluate(truth, shards, **options)
    result = boxscore.distributed.evaluate(
        truth, shards, scheduler=scheduler, rows_per_task=90, **options
    )
    assert figures(result) == figures(expected)
    for ours, theirs in zip(result.totals, expected.totals, strict=True):
        assert np.array_equal(ours.samples, theirs.samples)
    return result


@pytest.fixture
def case(tmp_path):
    truth, found = random_case(0, images=15, classes=5, objects=80, detections=300)
    return truth, write_shards(table_of(found), tmp_path / "shards")


@pytest.fixture(scope="module")
def cluster():
    settings = {"host": "127.0.0.1", "dashboard_address": None, "threads_per_worker": 1}
    http = {"dashboard_address": "127.0.0.1:0"}  # Dask opens a port even without a dashboard.
    with distributed.LocalCluster(n_workers=2, scheduler_kwargs=http, **settings) as started:
        yield started


@pytest.mark.parametrize("protocol", sorted(boxscore.PROTOCOLS.keys() - {"dota"}))
def test_every_protocol(case, protocol):
    assert assert_same(*case, protocol=protocol).metrics["mAP"] > 0


@pytest.mark.parametrize("protocol", ["coco", "voc12", "lvis"])
def test_options(case, protocol):
    truth, shards = case
    images, classes = ([entry["id"] for entry in truth[key]] for key in ("images", "categories"))
    truth["images"][0]["neg_category_ids"] = classes
    for options in (
        {"max_detections": 2, "score_cutoff": 0.5, "iou": np.linspace(0.1, 0.9, 20)},
        {"classes": classes[:3], "image_set": images[2:]},
        {"class_agnostic": True},
        {"class_agnostic": True, "classes": classes[1:]},
        {"class_map": {classes[0]: classes[1]}, "pred_resize": "letterbox:600x600"},
    ):
        assert_same(truth, shards, protocol=protocol, **options)


def test_names_fractions_and_things_that_the_truth_lacks(tmp_path):
    truth, found = random_case(1, images=30, classes=8, objects=14, detections=250)

    def named(records):
        table = table_of(records).to_pandas()
        table[["xmin", "ymin", "w", "h"]] /= 640
        return table.astype({"image_id": str}).assign(
            category_id=lambda t: "c" + t.category_id.astype(str)
        )

    objects = named(truth["annotations"])
    shards = write_shards(pa.table(named(found)), tmp_path / "shards")
    assert_same(objects, shards)
    one_size = np.where(objects.image_id == objects.image_id[0], 640, np.nan)
    assert_same(objects.assign(image_width=one_size, image_height=one_size), shards)
    assert_same(objects, shards, images=dict.fromkeys(map(str, range(1500)), (640, 640)))


@pytest.mark.parametrize("geometry", ["mask", "keypoints", "oriented"])
def test_shapes(tmp_path, geometry):
    truth, found = random_case(2, images=9, objects=60, detections=200, coarse=False)
    for record in truth["annotations"] + found:
        x, y, w, h = record["bbox"]
        corners = [x, y + h / 4, x + w, y, x + w, y + h, x, y + h]
        record["segmentation"], record["keypoints"] = [corners], [x, y, 2, x + w, y + h, 2]
    for record in found:
        drawn = Masks.of([record["segmentation"]]).rasterised((480, 640))
        record["segmentation"] = (
            drawn.segmentations()[0] if geometry == "mask" else record["segmentation"]
        )
    boxscore.convert(found, tmp_path / "all.parquet", geometry=geometry)
    shards = write_shards(pq.read_table(tmp_path / "all.parquet"), tmp_path / "shards")
    sigmas = [0.2, 0.2] if geometry == "keypoints" else None
    assert assert_same(truth, shards, geometry=geometry, sigmas=sigmas).metrics["mAP"] > 0
    if geometry == "oriented":
        assert_same(truth, shards, protocol="dota")


def test_no_detections(case, tmp_path):
    pq.write_table(table_of([]), tmp_path / "none.parquet")
    assert assert_same(case[0], tmp_path / "none.parquet").metrics["mAP"] == 0


def test_patterns_lists_and_partition_folders(case, tmp_path):
    truth, shards = case
    expected = figures(assert_same(truth, shards))
    for given in str(shards / "part-*.parquet"), sorted(shards.iterdir()):
        assert figures(boxscore.distributed.evaluate(truth, given, as_is=True)) == expected
    pq.write_to_dataset(pq.read_table(shards), tmp_path / "hive", partition_cols=["category_id"])
    assert_same(truth, tmp_path / "hive")


def test_findings_from_a_sample_say_so(tmp_path):
    truth, found = random_case(4, images=1100, objects=2000, detections=3000, coarse=False)
    shards = write_shards(table_of(found + found), tmp_path / "shards")
    result = boxscore.distributed.evaluate(truth, shards)
    messages = {finding.code: finding.message for finding in result.findings}
    assert messages["duplicate-detections"].startswith("In the first 1,000 images: ")


def test_refusals(case):
    truth, shards = case
    for given, message in (
        ([shards, shards], "names a shard twice"),
        (shards / "absent.parquet", "Cannot read"),
        (table_of([]), "predictions are Parquet files"),
    ):
        with pytest.raises(InputError, match=message):
            boxscore.distributed.evaluate(truth, given)
    with pytest.raises(InputError, match="A scheduler is an address"):
        boxscore.distributed.evaluate(truth, shards, scheduler="")
    truth["images"].pop()
    truth["annotations"] = []
    with pytest.raises(
        InputError, match=r"part-0\.parquet, row \d+: .* 1 of 15 images are unknown"
    ):
        boxscore.distributed.evaluate(truth, shards)


@pytest.mark.parametrize("rows", [np.int64(500), 10**30])
def test_rows_per_task_is_any_whole_number(case, rows):
    result = boxscore.distributed.evaluate(*case, rows_per_task=rows, as_is=True)
    assert figures(result) == figures(boxscore.evaluate(*case, as_is=True))


def test_a_scheduler_that_does_not_answer(case, monkeypatch):
    monkeypatch.setattr("boxscore.distributed.cluster.CONNECT_SECONDS", 0.2)
    with socket.socket() as silent:
        silent.bind(("127.0.0.1", 0))
        with pytest.raises(InputError, match="Cannot reach the Dask scheduler"):
            boxscore.distributed.evaluate(*case, scheduler=f"127.0.0.1:{silent.getsockname()[1]}")


def test_the_command_on_a_cluster(case, cluster, cli, tmp_path):
    truth, shards = case
    (path := tmp_path / "truth.json").write_text(json.dumps(truth))
    arguments = "eval", path, shards, "--json", "--as-is"
    status, out, _ = cli(*arguments, "--scheduler", cluster.scheduler_address)
    remote, local = json.loads(out), json.loads(cli(*arguments)[1])
    assert (status, remote) == (0, local)


def test_a_workers_refusal_names_the_shard_and_row(case, cluster):
    truth, shards = case
    table = pq.read_table(shards / "part-1.parquet").to_pandas()
    table.loc[41, "score"] = np.nan
    table.to_parquet(shards / "part-1.parquet")
    with pytest.raises(InputError, match=r"part-1\.parquet, row 42: scores must be finite"):
        boxscore.distributed.evaluate(truth, shards, scheduler=cluster)


def test_a_misreading_is_refused_with_its_fix(tmp_path, cluster):
    truth, _ = random_case(3, images=40, objects=300, coarse=False)
    found = [
        {"image_id": r["image_id"], "category_id": r["category_id"], "score": 1 - n / 999}
        | {"bbox": [x + w / 2, y + h / 2, w, h]}
        for n, r in enumerate(truth["annotations"])
        for x, y, w, h in [r["bbox"]]
    ]
    shards = write_shards(table_of(found), tmp_path / "shards")
    with pytest.raises(InputError) as refusal:
        boxscore.distributed.evaluate(truth, shards, scheduler=cluster)
    assert refusal.value.fix == ["--pred-boxes", "cxcywh"]


def test_a_worker_that_dies_changes_nothing(case, cluster, tmp_path):
    marker = tmp_path / "died"

    class DieOnce(distributed.WorkerPlugin):
        """Ends the first worker to finish matching some images, with all that it holds."""

        def transition(self, key, start, finish, **details):
            if (start, finish) == ("executing", "memory") and "match_images" in str(key):
                try:
                    marker.touch(exist_ok=False)
                except FileExistsError:
                    return
                os._exit(1)

    with distributed.Client(cluster) as client:
        client.register_plugin(DieOnce(), name="die once")
        assert_same(*case, scheduler=client)
    assert marker.exists()
