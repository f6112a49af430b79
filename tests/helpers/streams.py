"""COCO-format cases as a training loop sees them: one target and one prediction per image."""

import numpy as np

import boxscore

KEYS = {
    "bbox": "boxes",
    "category_id": "labels",
    "score": "scores",
    "segmentation": "masks",
    **{key: key for key in ("keypoints", "corners", "area", "iscrowd", "difficult", "ignore")},
}
IMAGE_KEYS = "width", "height", "neg_category_ids", "not_exhaustive_category_ids"


def per_image(truth, results):
    """(target, prediction) dicts of lists, with xywh boxes, in the order of the truth's images."""

    def entries(records, image):
        own = [record for record in records if record["image_id"] == image["id"]]
        fields = [field for field in KEYS if records and field in records[0]]
        columns = {KEYS[field]: [record[field] for record in own] for field in fields}
        return {"labels": [], "boxes": [] if not own else None, **columns}

    return [
        (
            entries(truth["annotations"], image)
            | {"image_id": image["id"]}
            | {key: image[key] for key in IMAGE_KEYS if key in image},
            {"scores": []} | entries(results, image),
        )
        for image in truth["images"]
    ]


def feed(evaluator, images, size=1):
    for start in range(0, len(images), size):
        evaluator.update(*zip(*images[start : start + size], strict=True))
    return evaluator


def streamed(truth, results, seed=0, **options):
    """The images in a random order and random batches, with `compute` called along the way."""
    rng = np.random.default_rng(seed)
    images = per_image(truth, results)
    evaluator = boxscore.Evaluator(layout="xywh", categories=truth["categories"], **options)
    for batch in np.split(rng.permutation(len(images)), np.sort(rng.integers(len(images), size=3))):
        evaluator.update([images[i][0] for i in batch], [images[i][1] for i in batch])
        if rng.random() < 0.5:
            evaluator.compute()
    return evaluator.compute()


def one_shot(truth, results, **options):
    """Where a protocol breaks ties by input order, a stream's order is that of the image ids."""
    by_image = sorted(results, key=lambda record: record["image_id"])
    return boxscore.evaluate(truth, by_image, **options)


def figures(result):
    """Everything that is computed from the matches, down to the last bit."""
    document = result.to_dict()
    curves = [total.samples.tobytes() for total in result.totals]
    return [document[key] for key in ("protocol", "metrics", "counts", "classes", "images")], curves


def as_tensors(entries):
    """float32 and int64 tensors, as models give them."""
    import torch

    types = dict.fromkeys(("labels", "iscrowd"), torch.int64)
    tensors = {
        key: torch.tensor(entries[key], dtype=types.get(key, torch.float32))
        for key in ("boxes", "labels", "scores", "area", "iscrowd")
        if key in entries
    }
    return tensors | {"boxes": tensors["boxes"].reshape(-1, 4)}
