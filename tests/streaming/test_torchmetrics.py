"""`compat.torchmetrics.MeanAveragePrecision` beside the original."""

import inspect
import json
import pickle

import pytest

import boxscore
from boxscore.tables import Masks
from tests.helpers.cases import random_case
from tests.helpers.shapes import mask_case
from tests.helpers.streams import as_tensors, per_image

torch = pytest.importorskip("torch")
torchmetrics = pytest.importorskip("torchmetrics")
pytest.importorskip("torchvision")

from torchmetrics.detection import MeanAveragePrecision as Original  # noqa: E402

from boxscore.compat.torchmetrics import MeanAveragePrecision  # noqa: E402

A, B = [100, 100, 150, 150], [300, 200, 360, 260]
KEYS = "boxes", "labels", "scores", "masks", "iscrowd"


def boxes(seed, box_format="xywh", **case):
    """(preds, target)."""
    from torchvision.ops import box_convert

    images = per_image(*random_case(seed, **{"images": 6} | case))
    target, preds = ([as_tensors(image[side]) for image in images] for side in range(2))
    for entries in *preds, *target:
        entries["boxes"] = box_convert(entries["boxes"], "xywh", box_format)
    return preds, target


def masks(seed):
    preds, target = [], []
    for true, found in per_image(*mask_case(seed, objects=20)):
        del true["area"]
        for entries, side in (true, target), (found, preds):
            runs = Masks.of(entries["masks"]).rasterised((true["height"], true["width"]))
            tensors = as_tensors(entries | {"boxes": runs.boxes})
            side.append(tensors | {"masks": torch.from_numpy(runs.decoded()).bool()})
    return preds, target


def image(box, score=None):
    return as_tensors(
        {"boxes": box, "labels": [0] * len(box)} | ({"scores": score} if score else {})
    )


def computed(kind, preds, target, **arguments):
    metric = kind(**{"box_format": "xywh"} | arguments)
    metric.update(preds[:2], target[:2])
    metric.update(preds=preds[2:], target=target[2:])
    return metric.compute()


def assert_same(ours, theirs):
    assert list(ours) == list(theirs)
    for key, expected in theirs.items():
        if isinstance(expected, dict):
            assert_same(ours[key], expected)
        elif isinstance(expected, list):
            assert ours[key] == expected
        else:
            torch.testing.assert_close(ours[key], expected, rtol=0, atol=0, msg=str(key))


def assert_as_original(preds, target, **arguments):
    ours = computed(MeanAveragePrecision, preds, target, **arguments)
    assert_same(ours, computed(Original, preds, target, **arguments))
    return ours


def test_signatures():
    def parameters(function):
        return [(p.name, p.default) for p in inspect.signature(function).parameters.values()]

    assert issubclass(MeanAveragePrecision, torchmetrics.Metric)
    for name in "__init__", "update", "compute", "plot", "tm_to_coco", "coco_to_tm":
        ours, theirs = (getattr(kind(), name) for kind in (MeanAveragePrecision, Original))
        assert parameters(ours) == parameters(theirs)
    for name in "iou_type", "iou_thresholds", "rec_thresholds", "max_detection_thresholds":
        assert getattr(MeanAveragePrecision(), name) == getattr(Original(), name)


@pytest.mark.parametrize("average", ["macro", "micro"])
@pytest.mark.parametrize("box_format", ["xyxy", "xywh", "cxcywh"])
def test_boxes(average, box_format):
    batch = boxes(len(average + box_format), box_format)
    everything = {"class_metrics": True, "extended_summary": True}
    assert assert_as_original(*batch, average=average, box_format=box_format, **everything)["map"]


@pytest.mark.parametrize(
    "arguments",
    [
        {},
        {"iou_thresholds": [0.3, 0.5]},
        {"iou_thresholds": [0.75], "extended_summary": True},
        {"rec_thresholds": [0, 0.25, 0.9], "extended_summary": True},
        {"max_detection_thresholds": [100, 2, 3], "class_metrics": True},
    ],
    ids=str,
)
def test_arguments(arguments):
    assert_as_original(*boxes(1, coarse=False), **arguments)


@pytest.mark.parametrize("case", [{"objects": 0}, {"detections": 1}, {"classes": 1}], ids=str)
def test_sparse_input(case):
    assert_as_original(*boxes(2, **case), class_metrics=True, extended_summary=True)


@pytest.mark.parametrize(
    "arguments",
    [
        {"iou_type": "segm", "class_metrics": True, "extended_summary": True},
        {"iou_type": ("bbox", "segm"), "class_metrics": True, "extended_summary": True},
        {"iou_type": ("segm", "bbox"), "average": "micro"},
    ],
    ids=str,
)
def test_masks(arguments):
    assert_as_original(*masks(0), **arguments)


def test_forward_gives_the_batch_and_keeps_the_epoch():
    preds, target = boxes(3)
    ours, theirs = MeanAveragePrecision("xywh"), Original("xywh")
    for batch in slice(3), slice(3, None):
        assert_same(ours(preds[batch], target[batch]), theirs(preds[batch], target[batch]))
    with pytest.raises(ValueError, match="same length"):
        ours(preds, target[:1])
    for moved in ours.clone(), pickle.loads(pickle.dumps(ours)), ours.set_dtype(torch.half):
        assert_same(moved.compute(), theirs.compute())
    ours.reset()
    with pytest.warns(UserWarning, match="before the ``update``"):
        assert ours.compute()["map"] == -1


def test_a_collection_shares_state_only_where_that_is_right():
    variants = {
        "a": {"box_format": "xywh"},
        "b": {"box_format": "xywh", "iou_thresholds": [0.2], "average": "micro"},
        "c": {"box_format": "cxcywh"},
        "d": {"box_format": "xywh", "iou_type": ("bbox", "segm")},
    }
    collection = torchmetrics.MetricCollection(
        {name: MeanAveragePrecision(**arguments) for name, arguments in variants.items()}
    )
    preds, target = masks(1)
    for index in range(len(preds)):
        collection.update([preds[index]], [target[index]])
    together = collection.compute()
    for name, arguments in variants.items():
        key = "segm_map" if name == "d" else "map"
        alone = computed(MeanAveragePrecision, preds, target, **arguments)
        assert together[f"{name}_{key}"] == alone[key]


def test_coco_files_both_ways(tmp_path):
    metric, both = MeanAveragePrecision("xywh", ("bbox", "segm")), ("bbox", "segm")
    metric.update(*masks(2))
    metric.tm_to_coco(str(tmp_path / "epoch"))
    files = [str(tmp_path / f"epoch_{side}.json") for side in ("preds", "target")]
    ours, theirs = metric.coco_to_tm(*files, both), Original().coco_to_tm(*files, both)
    torch.testing.assert_close(ours, theirs, rtol=0, atol=0)
    assert_same(computed(MeanAveragePrecision, *ours, iou_type=both), metric.compute())
    native = boxscore.evaluate(*reversed(files), geometry="mask").metrics["mAR100"]
    assert native == pytest.approx(metric.compute()["segm_mar_100"].item())


def test_reading_coco_keeps_false_alarms_on_empty_images(tmp_path):
    metric = MeanAveragePrecision()
    metric.update([image([B], [0.9]), image([A], [0.5])], [image([]), image([A])])
    metric.tm_to_coco(str(tmp_path / "epoch"))
    files = [str(tmp_path / f"epoch_{side}.json") for side in ("preds", "target")]
    assert len(json.loads((tmp_path / "epoch_target.json").read_text())["images"]) == 2
    assert computed(MeanAveragePrecision, *metric.coco_to_tm(*files))["map"] == 0.5


def test_plot():
    pytest.importorskip("matplotlib").use("Agg")
    metric = MeanAveragePrecision()
    metric.update([image([A], [0.9])], [image([A])])
    assert metric.plot()[1].has_data()


def test_a_cap_other_than_100():
    arguments = {"max_detection_thresholds": [1, 10, 300], "class_metrics": True}
    batch = [image([A], [0.9])], [image([A])]
    ours = computed(MeanAveragePrecision, *batch, **arguments)
    assert (ours["map"], ours["map_per_class"], ours["mar_300"]) == (1, 1, 1)


def test_class_metrics_leave_micro_averages_alone():
    arguments = {"iou_type": ("bbox", "segm"), "average": "micro"}
    ours = computed(MeanAveragePrecision, *masks(3), class_metrics=True, **arguments)
    assert ours["segm_map"] == computed(Original, *masks(3), **arguments)["segm_map"]


def test_false_masks_on_an_image_without_objects_count():
    mask = {"masks": torch.ones(1, 4, 4, dtype=torch.bool)}
    preds = [image([A], [0.9]) | mask, image([A], [0.5]) | mask]
    target = [image([]) | {"masks": torch.zeros(0, 4, 4)}, image([A]) | mask]
    assert computed(MeanAveragePrecision, preds, target, iou_type="segm")["map"] == 0.5


@pytest.mark.parametrize("dtype", [torch.float16, torch.bfloat16])
def test_narrow_floats_are_widened(dtype):
    found = image([[0, 160, 320, 480], [96, 96, 144, 144]], [0.9, 0.5])
    found["boxes"] = found["boxes"].to(dtype).requires_grad_()
    target = [image([[96, 96, 144, 144]])]
    assert computed(MeanAveragePrecision, [found], target, box_format="xyxy")["map"] == 0.5


def test_an_inverted_detection_is_a_false_alarm():
    preds = [image([[50, 50, 90, 10], A], [0.9, 0.5])]
    with pytest.warns(UserWarning, match="1 of 2 predicted boxes have a negative"):
        assert computed(MeanAveragePrecision, preds, [image([A])], box_format="xyxy")["map"] == 0.5


def test_warnings():
    with pytest.warns(UserWarning, match="more than 100 detections"):
        MeanAveragePrecision().update([image([A] * 101, [0.5] * 101)], [image([A])])
    preds, target = boxes(5, coarse=False, objects=80, images=20)
    preds = [true | {"labels": true["labels"] + 1, "scores": true["area"]} for true in target]
    with pytest.warns(UserWarning, match="class"):
        computed(MeanAveragePrecision, preds, target)


@pytest.mark.parametrize(
    "arguments",
    [
        {"box_format": "yxyx"},
        {"iou_type": "keypoints"},
        {"iou_thresholds": 0.5},
        {"iou_thresholds": [50.0]},
        {"rec_thresholds": [1.0, 0.0]},
        {"max_detection_thresholds": [100]},
        {"class_metrics": 1},
        {"average": "weighted"},
        {"backend": "other"},
        {"colour": "red"},
    ],
    ids=str,
)
def test_bad_arguments(arguments):
    with pytest.raises(ValueError):
        MeanAveragePrecision(**arguments)


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"scores": None}, r'preds\[0\] has no "scores"'),
        ({"boxes": torch.full((1, 4), torch.nan)}, "must be finite"),
        ({"labels": ["cat"]}, "whole numbers"),
        ({"masks": torch.ones(1, 4, 5)}, "one height and width"),
    ],
)
def test_bad_input_adds_nothing(change, message):
    mask = {"masks": torch.ones(1, 4, 4)}
    metric = MeanAveragePrecision(iou_type=("bbox", "segm"))
    with pytest.raises(ValueError, match=message):
        metric.update([image([A], [0.9]) | mask | change], [image([A]) | mask])
    assert not any(metric.metric_state.values())


@pytest.mark.filterwarnings("ignore")
def test_a_lightning_loop(tmp_path):
    lightning = pytest.importorskip("lightning")
    preds, target = boxes(4)

    class Detector(lightning.LightningModule):
        def __init__(self):
            super().__init__()
            self.bias = torch.nn.Parameter(torch.zeros(1))
            self.metric, self.evaluator = (
                MeanAveragePrecision("xywh"),
                boxscore.Evaluator(layout="xywh"),
            )
            self.epochs = []

        def configure_optimizers(self):
            return torch.optim.SGD(self.parameters(), 0.1)

        def training_step(self, batch):
            return self.bias.square().sum()

        def validation_step(self, batch):
            self.metric.update(*batch)
            self.evaluator.update(*reversed(batch))

        def on_validation_epoch_end(self):
            self.epochs.append((self.metric.compute(), self.evaluator.compute()))
            self.log("map", self.epochs[-1][0]["map"])
            self.metric.reset()
            self.evaluator.reset()

    loader = torch.utils.data.DataLoader(
        list(zip(preds, target, strict=True)),
        2,
        collate_fn=lambda pairs: tuple(zip(*pairs, strict=True)),
    )
    trainer = lightning.Trainer(
        accelerator="cpu",
        max_epochs=2,
        logger=False,
        enable_progress_bar=False,
        enable_model_summary=False,
        default_root_dir=tmp_path,
    )
    trainer.fit(model := Detector(), loader, loader)
    expected = computed(Original, preds, target)
    assert len(model.epochs) == 3  # The sanity check, then two epochs.
    for figures, result in model.epochs[1:]:
        assert_same(figures, expected)
        assert result.metrics["mAP50"] == pytest.approx(expected["map_50"].item(), abs=0.01)
    assert trainer.callback_metrics["map"] == expected["map"]


@pytest.mark.parametrize(
    "respell",
    [
        lambda x: x.tolist(),
        lambda x: x.numpy().astype(x.numpy().dtype.newbyteorder(">")),
        lambda x: x.numpy()[::-1].copy()[::-1],
        lambda x: x.repeat_interleave(2, -1)[..., ::2],
        lambda x: x.double().requires_grad_(),
    ],
)
def test_any_layout_in_memory_gives_the_same(respell):
    given = masks(0)
    respelt = [
        [{k: respell(v) if k in KEYS else v for k, v in entries.items()} for entries in side]
        for side in given
    ]
    both = {"iou_type": ("bbox", "segm")}
    assert_same(*(computed(MeanAveragePrecision, *case, **both) for case in (respelt, given)))


def test_labels_past_32_bits_are_reported_whole():
    labels = {"labels": torch.tensor([2**40 + 1])}
    output = computed(MeanAveragePrecision, [image([A], [1]) | labels], [image([A]) | labels])
    assert output["classes"].item() == 2**40 + 1


def test_one_number_is_not_masks():
    entries = image([A], [1]) | {"masks": torch.tensor(True)}
    with pytest.raises(boxscore.InputError, match="one mask per row"):
        MeanAveragePrecision(iou_type="segm").update([entries], [entries])
