"""A synthetic workload of the size of LVIS v1's validation set, with its federated labels."""

import json
from collections import Counter, defaultdict

import numpy as np

from benchmarks.workloads.boxes import Shape, write_workload

SHAPE = Shape(19_809, 1_203, 12.4, 300, 40, polygons=True, rounded=True)
ABSENT_PER_IMAGE = 10
PARTLY_LABELLED_SHARE = 0.1


def write(out, seed, scale=1):
    write_workload(SHAPE, out, seed, scale)
    rng, truth = np.random.default_rng(seed), json.loads((out / "gt.json").read_text())
    present = defaultdict(set)
    for record in truth["annotations"]:
        del record["iscrowd"]
        present[record["image_id"]].add(record["category_id"])
    images_with = Counter(label for labels in present.values() for label in labels)
    for category in truth["categories"]:
        count = images_with[category["id"]]
        category["frequency"] = "r" if count <= 10 else "c" if count <= 100 else "f"
    labels = [category["id"] for category in truth["categories"]]
    for image in truth["images"]:
        own = present[image["id"]]
        checked = set(rng.choice(labels, ABSENT_PER_IMAGE).tolist())
        image["neg_category_ids"] = sorted(checked - own)
        image["not_exhaustive_category_ids"] = [
            label for label in sorted(own) if rng.random() < PARTLY_LABELLED_SHARE
        ]
    (out / "gt.json").write_text(json.dumps(truth))
