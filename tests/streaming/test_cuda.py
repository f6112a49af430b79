"""Tensors on a GPU give what the same tensors give on the CPU."""

import numpy as np
import pytest

import boxscore
from boxscore import Evaluator
from tests.helpers.cases import random_case
from tests.helpers.streams import as_tensors, feed, figures, per_image

torch = pytest.importorskip("torch")
if not torch.cuda.is_available():
    pytest.skip("needs a CUDA device", allow_module_level=True)

CASE = random_case(3, images=12, objects=50, detections=200, coarse=False)
IMAGES = [tuple(map(as_tensors, image)) for image in per_image(*CASE)]


def moved(images, device, dtype=torch.float32):
    def move(tensor):
        if not tensor.is_floating_point():
            return tensor.to(device)
        return tensor.to(device, dtype).detach().requires_grad_() * 1

    return [[{key: move(value) for key, value in side.items()} for side in two] for two in images]


def scored(images, size=4, **options):
    return figures(feed(Evaluator(layout="xywh", as_is=True, **options), images, size).compute())


@pytest.mark.parametrize("size", [1, 5])
@pytest.mark.parametrize("dtype", [torch.float16, torch.bfloat16, torch.float32, torch.float64])
def test_boxes(dtype, size):
    expected = scored(moved(IMAGES, "cpu", dtype))
    assert expected[0][1]["mAP"] > 0
    assert scored(moved(IMAGES, "cuda", dtype), size) == expected


def test_a_batch_may_mix_devices_and_types():
    mixed = [
        moved([image], device, dtype)[0]
        for image, device, dtype in zip(
            IMAGES, ["cuda", "cuda", "cpu"] * 4, [torch.float32, torch.float64] * 6, strict=True
        )
    ]
    assert scored(mixed) == scored(IMAGES)


def test_work_still_queued_on_a_side_stream_is_waited_for():
    images, busy = moved(IMAGES, "cuda"), torch.ones(4096, 4096, device="cuda")
    torch.cuda.synchronize()
    with torch.cuda.stream(torch.cuda.Stream()):
        late = (busy @ busy @ busy)[0, 0] / 4096**2
        images = [(target, found | {"boxes": found["boxes"] * late}) for target, found in images]
        assert scored(images) == scored(IMAGES)


@pytest.mark.parametrize("geometry", ["mask", "keypoints", "oriented"])
def test_shapes(geometry):
    torch.manual_seed(0)
    key, true = {
        "mask": ("masks", torch.rand(4, 3, 1, 30, 40)),
        "keypoints": ("keypoints", 100 * torch.rand(4, 3, 17, 3)),
        "oriented": ("rotated", torch.rand(4, 3, 5) * torch.tensor([99, 99, 30, 30, 3])),
    }[geometry]
    labels, scores = torch.ones(3, dtype=torch.int64), torch.rand(3)
    images = [
        ({"labels": labels, key: own}, {"labels": labels, "scores": scores, key: 0.97 * own})
        for own in true
    ]
    expected = scored(images, geometry=geometry)
    assert expected[0][1]["mAP"] > 0
    assert scored(moved(images, "cuda"), geometry=geometry) == expected


def test_columns_and_iou():
    found = IMAGES[0][1] | {"image_ids": torch.zeros_like(IMAGES[0][1]["labels"])}
    on_gpu = {key: value.cuda() for key, value in found.items()}
    table = boxscore.Predictions(**on_gpu, layout="xywh")
    np.testing.assert_array_equal(table.boxes, found["boxes"])
    np.testing.assert_array_equal(table.classes.ids[table.label], found["labels"])
    np.testing.assert_array_equal(
        *(boxscore.iou(side["boxes"], side["boxes"], "xywh") for side in (on_gpu, found))
    )


def metric_figures(device):
    from boxscore.compat.torchmetrics import MeanAveragePrecision

    metric = MeanAveragePrecision("xywh", class_metrics=True).to(device)
    for target, prediction in moved(IMAGES, device):
        metric.update([prediction], [target])
    return {key: value.tolist() for key, value in metric.compute().items()}


def test_the_torchmetrics_drop_in():
    pytest.importorskip("torchmetrics")
    assert metric_figures("cuda") == metric_figures("cpu")


def test_state_passes_through_nccl(tmp_path):
    """One GPU allows only one rank, so this shows the transport and not the merging."""
    pytest.importorskip("torchmetrics")
    expected, ranks = metric_figures("cpu"), torch.distributed
    evaluator, gathered = feed(Evaluator(layout="xywh", as_is=True), IMAGES), [None]
    torch.cuda.set_device(0)
    ranks.init_process_group("nccl", (tmp_path / "store").as_uri(), world_size=1, rank=0)
    try:
        ranks.all_gather_object(gathered, evaluator)
        assert figures(gathered[0].compute()) == scored(IMAGES)
        assert metric_figures("cuda") == expected
    finally:
        ranks.destroy_process_group()
