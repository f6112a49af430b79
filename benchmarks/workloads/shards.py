"""Write a synthetic workload as Parquet: truth.parquet, and a folder of prediction shards.

Every shard has detections on every image, which is the worst case for a shuffle.
"""

import numpy as np

from benchmarks.workloads.boxes import random_boxes

CLASSES, OBJECTS_PER_IMAGE, DETECTIONS_PER_IMAGE, DETECTIONS_PER_SHARD = 365, 7, 100, 1_000_000
MEDIAN_SIDE = 50


def write_shards(detections, out, seed):
    import pyarrow as pa
    import pyarrow.parquet as pq

    rng = np.random.default_rng(seed)
    frequency = np.cumsum(1 / np.arange(1, CLASSES + 1))

    def random_classes(count):
        return np.searchsorted(frequency, rng.random(count) * frequency[-1]).astype(np.int32)

    def write(path, image, label, boxes, **others):
        columns = dict(
            zip(("xmin", "ymin", "w", "h"), boxes.T.astype(np.float32, "C"), strict=True)
        )
        table = pa.table({"image_id": image, "category_id": label} | columns | others)
        pq.write_table(table, path, use_dictionary=False)

    images = detections // DETECTIONS_PER_IMAGE
    objects = images * OBJECTS_PER_IMAGE
    true_label, true_box = random_classes(objects), random_boxes(rng, objects, MEDIAN_SIDE)
    write(out / "truth.parquet", np.arange(objects) // OBJECTS_PER_IMAGE, true_label, true_box)
    (out / "shards").mkdir(exist_ok=True)
    for shard, start in enumerate(range(0, detections, DETECTIONS_PER_SHARD)):
        count = min(DETECTIONS_PER_SHARD, detections - start)
        image = rng.permutation(count) % images
        label, box = random_classes(count), random_boxes(rng, count, MEDIAN_SIDE)
        near = np.flatnonzero(rng.random(count) < 0.15)
        source = image[near] * OBJECTS_PER_IMAGE + rng.integers(OBJECTS_PER_IMAGE, size=len(near))
        jitter = rng.normal(0, 0.08, (len(near), 4)) * np.tile(true_box[source, 2:], 2)
        label[near], box[near] = true_label[source], np.abs(true_box[source] + jitter)
        score = rng.random(count, np.float32) ** 4
        score[near] = rng.random(len(near), np.float32)
        write(out / "shards" / f"part-{shard:04}.parquet", image, label, box, score=score)
