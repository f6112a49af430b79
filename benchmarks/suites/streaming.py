"""One epoch of validation: batches in, COCO's 12 box figures out.

Each contender's batches are prepared beforehand, in the form that it takes fastest. Peers that
want the whole truth in advance load it untimed. ultrafast-pycocotools streams no AP. vernier and
faster-coco-eval run only on `tiny`: they trail hotcoco there, and are too slow beyond it.
"""

import json
from functools import partial

from benchmarks.case import OURS, Case, box_workload

SHAPES, BATCH_SIZES = ("tiny", "coco", "crowded"), (1, 16)
TORCHMETRICS_KEYS = [
    *("map", "map_50", "map_75", "map_small", "map_medium", "map_large"),
    *("mar_1", "mar_10", "mar_100", "mar_small", "mar_medium", "mar_large"),
]


def per_image(folder):
    """(target, prediction) dicts of float64 arrays with xywh boxes, by rising image id."""
    import numpy as np

    import boxscore

    truth = boxscore.read_truth(folder / "gt.json")
    found = boxscore.read_predictions(folder / "dt.json")
    ids = np.sort(truth.images.ids)

    def split(table, **columns):
        image = table.images.ids[table.image]
        order = np.argsort(image, kind="stable")
        columns |= {"boxes": table.boxes, "labels": table.classes.ids[table.label]}
        for own, rows in zip(ids, np.split(order, image[order].searchsorted(ids[1:])), strict=True):
            yield {"image_id": int(own)} | {key: column[rows] for key, column in columns.items()}

    targets = split(truth, area=truth.area, iscrowd=truth.crowd.astype(np.int64))
    return list(zip(targets, split(found, scores=found.scores), strict=True))


def as_tensors(image, device="cpu"):
    """As torchvision's datasets and models give them: float32, with xyxy boxes."""
    import torch

    tensors = {key: torch.tensor(value) for key, value in image.items() if key != "image_id"}
    tensors["boxes"][:, 2:] += tensors["boxes"][:, :2]
    narrow = {key: t.float() if t.is_floating_point() else t for key, t in tensors.items()}
    return image | {key: tensor.to(device) for key, tensor in narrow.items()}


def batches_of(folder, size, convert=dict):
    pairs = [tuple(map(convert, pair)) for pair in per_image(folder)]
    runs = (pairs[start : start + size] for start in range(0, len(pairs), size))
    return [tuple(map(list, zip(*run, strict=True))) for run in runs]


def evaluator(size, folder, convert=dict, layout="xywh"):
    from boxscore import Evaluator

    batches = batches_of(folder, size, convert)

    def timed():
        metric = Evaluator(layout=layout)
        for targets, predictions in batches:
            metric.update(targets, predictions)
        return metric.compute().metrics.values()

    return timed


def hotcoco(size, folder):
    import numpy as np
    from hotcoco import StreamingEval

    document = json.loads((folder / "gt.json").read_bytes())
    objects = {image["id"]: [] for image in document["images"]}
    for record in document["annotations"]:
        record.pop("segmentation", None)
        objects[record["image_id"]].append(record)

    def matrix(found):
        image = np.full(len(found["scores"]), found["image_id"])
        return np.column_stack([image, found["boxes"], found["scores"], found["labels"]])

    batches = [
        (
            [{"id": target["image_id"]} for target in targets],
            [record for target in targets for record in objects[target["image_id"]]],
            np.concatenate(list(map(matrix, predictions))),
        )
        for targets, predictions in batches_of(folder, size)
    ]

    def timed():
        stream = StreamingEval(document["categories"])
        for batch in batches:
            stream.update(*batch)
        evaluation = stream.finalize()
        evaluation.accumulate()
        evaluation.summarize()
        return evaluation.stats

    return timed


def vernier(size, folder):
    import os

    from vernier.instance import CocoDataset, Evaluator

    truth = CocoDataset.from_json((folder / "gt.json").read_bytes())
    batches = batches_of(folder, size)

    def timed():
        rules = Evaluator(parity_mode="strict")
        stream = rules.background(truth, worker_nice=0, num_threads=os.cpu_count())
        for _, predictions in batches:
            stream.submit(predictions)
        return stream.finalize().stats

    return timed


def faster_coco_eval(size, folder):
    from faster_coco_eval import COCO
    from faster_coco_eval.utils.pytorch import FasterCocoEvaluator

    stream = FasterCocoEvaluator(COCO(str(folder / "gt.json")), ["bbox"])
    batches = [
        {found["image_id"]: found for found in predictions}
        for _, predictions in batches_of(folder, size, as_tensors)
    ]

    def timed():
        for batch in batches:
            stream.update(batch)
        stream.synchronize_between_processes()
        stream.accumulate()
        stream.summarize()
        return stream.coco_eval["bbox"].stats

    return timed


def torchmetrics(module, size, folder, device="cpu"):
    from importlib import import_module

    import_module("faster_coco_eval")  # Or torchmetrics would import it while being timed.
    kind = import_module(module).MeanAveragePrecision
    batches = batches_of(folder, size, partial(as_tensors, device=device))

    def timed():
        metric = kind(backend="faster_coco_eval").to(device)
        metric.warn_on_many_detections = False
        for targets, predictions in batches:
            metric.update(predictions, targets)
        figures = metric.compute()
        return [figures[key].item() for key in TORCHMETRICS_KEYS]

    return timed


def arrays_case(shape, size):
    contenders = {OURS: evaluator, "hotcoco": hotcoco}
    if shape == "tiny":
        contenders["vernier"] = vernier
    sized = {name: partial(contender, size) for name, contender in contenders.items()}
    return Case(f"arrays {shape} by {size}", box_workload(shape), sized)


def tensors_case(shape, size):
    contenders = {
        OURS: partial(evaluator, convert=as_tensors, layout="xyxy"),
        "torchmetrics": partial(torchmetrics, "torchmetrics.detection"),
    }
    if shape == "tiny" or size > 1:
        contenders["boxscore.compat"] = partial(torchmetrics, "boxscore.compat.torchmetrics")
    if shape == "tiny":
        contenders["faster-coco-eval"] = faster_coco_eval
    sized = {name: partial(contender, size) for name, contender in contenders.items()}
    # torchmetrics samples recall on a float32 grid, which moves its figures a little.
    return Case(f"tensors {shape} by {size}", box_workload(shape), sized, tolerance=2e-3)


CASES = [
    case(shape, size)
    for case in (arrays_case, tensors_case)
    for shape in SHAPES
    for size in BATCH_SIZES
]
