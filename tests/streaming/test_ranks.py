"""Two real processes, joined by gloo on loopback. Each runs this file as a script."""

import os
import pickle
import subprocess
import sys
from datetime import timedelta
from pathlib import Path

import pytest

from boxscore import Evaluator, InputError
from tests.helpers.cases import random_case
from tests.helpers.shapes import mask_case
from tests.helpers.streams import as_tensors, feed, figures, one_shot, per_image

torch = pytest.importorskip("torch")
pytest.importorskip("torchmetrics")

CASE, MASK_CASE = random_case(7, images=21, objects=60, detections=300), mask_case(1, images=5)
IMAGES = per_image(*CASE)
SHARES = {
    "uneven": lambda rank: IMAGES[17:] if rank else IMAGES[:17],
    "empty rank": lambda rank: IMAGES if rank else [],
    "padded": lambda rank: [
        IMAGES[index] for index in torch.utils.data.DistributedSampler(IMAGES, 2, rank)
    ],
}


def evaluator(images):
    return feed(Evaluator(layout="xywh", categories=CASE[0]["categories"], as_is=True), images, 4)


def metric_figures(images, **arguments):
    from boxscore.compat.torchmetrics import MeanAveragePrecision

    metric = MeanAveragePrecision("xywh", class_metrics=True, **arguments)
    metric.update([], [])
    for target, prediction in images:
        metric.update([prediction], [target])
    return {key: value.tolist() for key, value in metric.compute().items()}


def tensor_images():
    return [tuple(map(as_tensors, image)) for image in IMAGES]


def mask_images():
    from boxscore.tables import Masks

    images = per_image(*MASK_CASE)
    for target, _ in images:
        size = target["height"], target["width"]
        target["masks"] = Masks.of(target["masks"]).rasterised(size).decoded()
    return images


def run_rank(rank, folder):
    store = (folder / "store").as_uri()
    torch.distributed.init_process_group(
        "gloo", store, timedelta(seconds=120), world_size=2, rank=rank
    )
    seen = {name: evaluator(share(rank)).compute() for name, share in SHARES.items()}
    twice = evaluator(SHARES["uneven"](rank))
    twice.compute()
    seen |= {"again": twice.compute(), "own": twice.compute(gather=False)}
    alone = [torch.distributed.new_group([member]) for member in range(2)][rank]
    seen["group"] = twice.compute(group=alone)
    try:
        evaluator([(IMAGES[rank][0] | {"image_id": 0}, {})]).compute()
    except InputError as error:
        seen["clash"] = str(error)
    seen["metric, dealt"] = metric_figures(tensor_images()[rank::2])
    seen["metric, empty rank"] = metric_figures(tensor_images() if rank else [])
    seen["metric, masks"] = metric_figures(mask_images()[rank::2], iou_type="segm")
    seen["metric, own"] = metric_figures(tensor_images()[rank::2], sync_on_compute=False)
    (folder / f"rank{rank}").write_bytes(pickle.dumps(seen))
    torch.distributed.barrier()
    torch.distributed.destroy_process_group()


@pytest.fixture(scope="module")
def ranks(tmp_path_factory):
    folder = tmp_path_factory.mktemp("ranks")
    environment = os.environ | {"GLOO_SOCKET_IFNAME": "lo0" if sys.platform == "darwin" else "lo"}
    command = [sys.executable, "-m", "tests.streaming.test_ranks", folder]
    root = Path(__file__).parents[2]
    running = [subprocess.Popen([*command, rank], cwd=root, env=environment) for rank in "01"]
    try:
        assert [process.wait(240) for process in running] == [0, 0]
    finally:
        for process in running:
            process.kill()
    return [pickle.loads((folder / f"rank{rank}").read_bytes()) for rank in range(2)]


@pytest.mark.parametrize("name", [*SHARES, "again"])
def test_every_rank_gets_the_whole_result(ranks, name):
    for seen in ranks:
        assert figures(seen[name]) == figures(one_shot(*CASE, as_is=True))
        repeated = "repeated-images" in [finding.code for finding in seen[name].findings]
        assert repeated == (name == "padded")


@pytest.mark.parametrize("name", ["own", "group"])
def test_a_rank_on_its_own(ranks, name):
    for rank, seen in enumerate(ranks):
        assert figures(seen[name]) == figures(evaluator(SHARES["uneven"](rank)).compute())


def test_ids_that_restart_on_each_rank_are_refused_on_each(ranks):
    assert all("Image 0 was given twice" in seen["clash"] for seen in ranks)


def test_the_metric_synchronises(ranks):
    boxes = metric_figures(tensor_images())
    masks = metric_figures(mask_images(), iou_type="segm")
    for rank, seen in enumerate(ranks):
        assert seen["metric, dealt"] == seen["metric, empty rank"] == boxes
        assert seen["metric, masks"] == masks
        assert seen["metric, own"] == metric_figures(tensor_images()[rank::2]) != boxes


if __name__ == "__main__":
    run_rank(int(sys.argv[2]), Path(sys.argv[1]))
