"""Seeded random masks and poses, as COCO-format cases."""

import numpy as np
from pycocotools import mask as reference

from tests.helpers.cases import dataset


def random_polygon(rng, height, width):
    """Of any winding, often crossing itself or leaving the image, and often on a rounding edge."""
    scale = rng.choice([0.1, 0.5, 1.5]) * np.array([width, height])
    points = rng.random(2) * [width, height] + scale * (rng.random((rng.integers(3, 12), 2)) - 0.5)
    step = rng.choice([0, 0.01, 0.1, 0.5, 1])
    if step:
        points = np.round(points / step) * step
    if rng.random() < 0.2:
        points[1] = points[0]
    return points.ravel().tolist()


def random_polygons(rng, height, width):
    return [random_polygon(rng, height, width) for _ in range(rng.choice([1, 1, 2, 4]))]


def reference_rle(polygons, height, width):
    return reference.merge(reference.frPyObjects(polygons, height, width))


def uncompressed(rle):
    pixels = reference.decode(rle).ravel(order="F")
    edges = np.flatnonzero(np.diff(pixels, prepend=np.uint8(0)))
    return {"size": rle["size"], "counts": np.diff([0, *edges, pixels.size]).tolist()}


def as_text(rle):
    return {"size": rle["size"], "counts": rle["counts"].decode()}


def mask_case(seed, images=3, objects=14, detections=40):
    """The truth mixes polygons and both RLE forms. Results are strings, without boxes."""
    rng = np.random.default_rng(seed)
    sizes = rng.integers(20, 220, (images, 2)).tolist()
    annotations, outlines, results = [], [], []
    for _ in range(objects):
        image = int(rng.integers(images))
        outlines.append(polygons := random_polygons(rng, *sizes[image]))
        rle = reference_rle(polygons, *sizes[image])
        annotations.append(
            {
                "image_id": image,
                "category_id": int(rng.integers(1, 3)),
                "segmentation": [polygons, uncompressed(rle), as_text(rle)][rng.integers(3)],
                "bbox": reference.toBbox(rle).tolist(),
                "area": float(reference.area(rle) * rng.choice([1, 1, 3])),
                "iscrowd": int(rng.random() < 0.15),
            }
        )
    for _ in range(detections):
        near = rng.integers(objects)
        image, category = annotations[near]["image_id"], annotations[near]["category_id"]
        noise = rng.choice([0, 0.5, 2, 30])
        polygons = [rng.normal(polygon, noise).tolist() for polygon in outlines[near]]
        results.append(
            {
                "image_id": image,
                "category_id": category,
                "segmentation": as_text(reference_rle(polygons, *sizes[image])),
                "score": float(rng.integers(20) / 20),
            }
        )
    truth = dataset(annotations, range(images), (1, 2))
    for image, (height, width) in zip(truth["images"], sizes, strict=True):
        image.update(height=height, width=width)
    return truth, results


def pose_case(seed, points=17, images=3, objects=10, detections=80, boxes=False):
    """Some objects have no labelled point, and some images have more than 20 detections."""
    rng = np.random.default_rng(seed)
    annotations, skeletons, results = [], [], []
    for _ in range(objects):
        box = np.concatenate([rng.uniform(0, 300, 2), rng.uniform(20, 200, 2)]).round(2)
        skeletons.append(xy := (box[:2] + rng.random((points, 2)) * box[2:]).round())
        visible = rng.integers(0, 3, (points, 1)) * (rng.random() < 0.8)
        annotations.append(
            {
                "image_id": int(rng.integers(images)),
                "category_id": 1,
                "keypoints": (np.hstack([xy, visible]) * (visible > 0)).ravel().tolist(),
                "num_keypoints": int(np.count_nonzero(visible) * (rng.random() < 0.9)),
                "bbox": box.tolist(),
                "area": float(box[2] * box[3] * rng.choice([0, 0.4, 0.6, 0.6, 0.8])),
                "iscrowd": int(rng.random() < 0.1),
            }
        )
    for _ in range(detections):
        near = rng.integers(objects)
        xy = rng.normal(skeletons[near], rng.choice([0, 2, 6, 60]))
        results.append(
            {
                "image_id": annotations[near]["image_id"],
                "category_id": 1,
                "keypoints": np.hstack([xy, rng.integers(0, 2, (points, 1))]).ravel().tolist(),
                "score": float(rng.integers(40) / 4),
            }
            | ({"bbox": rng.uniform(0, 150, 4).tolist()} if boxes else {})
        )
    return dataset(annotations, range(images)), results
