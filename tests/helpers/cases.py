"""COCO-format cases: a fixed small one, and random ones that are full of ties and edges."""

import numpy as np
from hypothesis import strategies as st

A, B, STRAY = [100, 100, 50, 50], [300, 200, 60, 60], [500, 400, 40, 40]


def annotation(image, box, category=1, **extra):
    return {"image_id": image, "category_id": category, "bbox": list(box), **extra}


def detection(image, box, score=0.9, category=1):
    return annotation(image, box, category, score=score)


def dataset(annotations, images=(1, 2), categories=(1,)):
    return {
        "images": [{"id": image, "width": 640, "height": 480} for image in images],
        "categories": [{"id": category, "name": f"class{category}"} for category in categories],
        "annotations": [
            {"id": number, "iscrowd": 0, "area": record["bbox"][2] * record["bbox"][3], **record}
            for number, record in enumerate(annotations, start=1)
        ],
    }


def base_case():
    """Two images with one object each, both found exactly."""
    return dataset([annotation(1, A), annotation(2, B)]), [detection(1, A), detection(2, B, 0.8)]


def random_case(seed, images=4, classes=3, objects=20, detections=60, coarse=True):
    """With `coarse`, numbers come from small grids. Scores and IoUs then tie, IoUs land on
    thresholds, and areas land on 32 and 96 squared."""
    rng = np.random.default_rng(seed)
    image_ids = rng.permutation(50 * images)[:images].tolist()
    class_ids = rng.permutation(10 * classes)[:classes].tolist()

    def random_box():
        if coarse:
            sides = rng.choice([0, 16, 32, 32, 48, 64, 80, 96, 96, 160], 2)
            return [*(16 * rng.integers(0, 5, 2)).tolist(), *sides.tolist()]
        return [*rng.uniform(-20, 300, 2).tolist(), *rng.lognormal(3.7, 0.8, 2).tolist()]

    def random_record():
        return annotation(int(rng.choice(image_ids)), random_box(), int(rng.choice(class_ids)))

    annotations = [random_record() for _ in range(objects)]
    for record in annotations:
        record["iscrowd"] = int(rng.random() < 0.15)
        record["difficult"] = int(rng.random() < 0.15)
        if rng.random() < 0.3:
            record["area"] = float(rng.choice([0, 1024, 9216, 500, 20_000]))
    results = []
    for _ in range(detections):
        record = random_record()
        if annotations and rng.random() < 0.6:
            near = annotations[rng.integers(objects)]
            shift = 8 * rng.integers(-1, 2, 4) * (rng.random(4) < 0.4)
            box = np.add(near["bbox"], shift if coarse else rng.normal(0, 4, 4))
            box[2:] = abs(box[2:])
            record = annotation(near["image_id"], box.tolist(), near["category_id"])
        score = rng.integers(-1, 6) / 5 if coarse else rng.random()
        results.append({**record, "score": float(score)})
    return dataset(annotations, image_ids, class_ids), results


cases = st.builds(
    random_case,
    seed=st.integers(0, 2**32),
    images=st.integers(1, 5),
    classes=st.integers(1, 3),
    objects=st.sampled_from([20, 0, 1, 5, 10, 70]),
    detections=st.sampled_from([60, 0, 1, 8, 130]),
    coarse=st.booleans(),
)
