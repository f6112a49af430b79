"""Write synthetic COCO-format workloads of masks, poses and oriented boxes.

Each is a box workload whose records are given a shape that fits their box, so hits, duplicates
and background keep their mix. Results keep their "bbox", as detectors write it and vernier needs.
"""

import json
from dataclasses import replace

import numpy as np

from benchmarks.workloads.boxes import HEIGHT, SHAPES, WIDTH, write_workload

COCO = replace(SHAPES["coco"], polygons=False)
PEOPLE = replace(COCO, classes=1, objects_per_image=2.2, detections_per_image=20, median_side=110)
AERIAL = replace(COCO, classes=15, objects_per_image=30, median_side=30)
KEYPOINTS = 17


def write_masks(out, seed, scale=1):
    """Polygons in the truth, with crowds as lists of counts. Results are compressed RLEs."""
    from pycocotools import mask

    def add_masks(rng, objects, detections):
        for record in objects:
            record["segmentation"] = [blob(rng, record["bbox"]).round(2).tolist()]
            (rle,) = mask.frPyObjects(record["segmentation"], HEIGHT, WIDTH)
            record["area"] = float(mask.area(rle))
            if record["iscrowd"]:
                edges = np.flatnonzero(np.diff(mask.decode(rle).ravel("F"), prepend=np.uint8(0)))
                counts = np.diff([0, *edges, HEIGHT * WIDTH]).tolist()
                record["segmentation"] = {"counts": counts, "size": rle["size"]}
        for record in detections:
            (rle,) = mask.frPyObjects([blob(rng, record["bbox"]).tolist()], HEIGHT, WIDTH)
            record["segmentation"] = {"size": rle["size"], "counts": rle["counts"].decode()}

    rewrite(COCO, out, seed, scale, add_masks)


def write_poses(out, seed, scale=1):
    """As in COCO, about 40% of the people have no labelled point."""

    def add_poses(rng, objects, detections):
        skeleton = rng.random((KEYPOINTS, 2))

        def pose(record):
            return record["bbox"][:2] + rng.normal(skeleton, 0.02) * record["bbox"][2:]

        for record in objects:
            visible = rng.choice([0, 1, 2], (KEYPOINTS, 1), p=[0.3, 0.1, 0.6])
            visible *= rng.random() < 0.6
            points = np.hstack([pose(record), visible]).astype(int) * (visible > 0)
            record["keypoints"] = points.ravel().tolist()
            record["num_keypoints"] = int(np.count_nonzero(visible))
        for record in detections:
            points = np.hstack([pose(record), rng.random((KEYPOINTS, 1))])
            record["keypoints"] = points.astype(np.float32).ravel().tolist()

    rewrite(PEOPLE, out, seed, scale, add_poses)


def write_oriented(out, seed, scale=1):
    """Centre, size and angle under hotcoco's key, "obb". Neighbours point the same way."""

    def add_angles(rng, objects, detections):
        for record in objects + detections:
            x, y, width, height = record["bbox"]
            angle = (x + y) / 400 - 1.4 + rng.normal(0, 0.03)
            obb = np.float32([x + width / 2, y + height / 2, width, height, angle])
            record["obb"] = obb.tolist()
            record["iscrowd"] = 0
        for record in objects:
            record["area"] = record["obb"][2] * record["obb"][3]

    rewrite(AERIAL, out, seed, scale, add_angles)


def blob(rng, box):
    """A rough ellipse in the box, as a flat polygon."""
    corners = rng.integers(12, 40)
    angle = (np.arange(corners) + rng.random(corners)) * 2 * np.pi / corners
    unit = np.stack([np.cos(angle), np.sin(angle)], axis=1) * rng.uniform(0.85, 1, (corners, 1))
    return (box[:2] + (unit + 1) / 2 * box[2:]).ravel()


def rewrite(shape, out, seed, scale, add_shapes):
    write_workload(shape, out, seed, scale)
    truth, results = (json.loads((out / name).read_text()) for name in ("gt.json", "dt.json"))
    add_shapes(np.random.default_rng(seed), truth["annotations"], results)
    (out / "gt.json").write_text(json.dumps(truth, separators=(",", ":")))
    (out / "dt.json").write_text(json.dumps(results))
