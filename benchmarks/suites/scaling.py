"""Each job at its usual size and at ten times that, from columns to figures and findings."""

from functools import partial

import numpy as np

from benchmarks.case import OURS, Case, Workload

SEED = Workload("seed", lambda out, seed: (out / "seed").write_text(str(seed)))
# Objects are scattered at this density, so a fuller image is also a larger one.
PIXELS_PER_OBJECT = 1000
SHAPES = {
    "box": lambda boxes: {"boxes": boxes, "layout": "xywh"},
    "oriented": lambda boxes: {"rotated": np.c_[boxes, np.full(len(boxes), 0.3)]},
    "keypoints": lambda boxes: {
        "keypoints": boxes[:, None, :2] + boxes[:, None, 2:] * np.linspace(0, 1, 17)[:, None]
    },
    "mask": lambda boxes: {
        "masks": [[[x, y, x + w, y, x + w / 2, y + h]] for x, y, w, h in boxes.tolist()]
    },
}


def scene(rng, geometry, images, objects, detections, classes):
    """Detections are objects drawn at random and jittered, so they come in no order."""
    from boxscore import Images, Predictions, Truth

    side, shaped = max(int(np.sqrt(objects / images * PIXELS_PER_OBJECT)), 500), SHAPES[geometry]
    image, label = rng.integers(images, size=objects), rng.integers(classes, size=objects)
    boxes = np.c_[rng.uniform(0, side, (objects, 2)), rng.uniform(10, 60, (objects, 2))]
    catalog = Images.of(np.arange(images), sizes=np.full((images, 2), side + 100))
    seen = rng.integers(objects, size=detections)
    found = np.abs(boxes[seen] + rng.normal(0, 2, (detections, 4)))
    return (
        Truth(image_ids=image, labels=label, images=catalog, **shaped(boxes)),
        Predictions(
            image_ids=image[seen],
            labels=label[seen],
            scores=rng.random(detections),
            **shaped(found),
        ),
    )


def scoring(geometry, sizes, options, folder):
    import boxscore

    rng = np.random.default_rng(int((folder / "seed").read_text()))
    tables = scene(rng, geometry, **sizes)
    timed = partial(boxscore.evaluate, *tables, geometry=geometry, **options)
    len(timed().findings)  # Imports are not timed, and some are lazy.
    return lambda: [len(timed().findings)]


def case(name, grown, geometry="box", options=(), **changes):
    sizes = {"images": 5000, "objects": 36_000, "detections": 500_000, "classes": 80} | changes
    larger = sizes | {key: 10 * sizes[key] for key in (*grown, "objects", "detections")}
    contenders = {
        label: partial(scoring, geometry, own, dict(options))
        for label, own in ((OURS, sizes), ("ten times the size", larger))
    }
    return Case(name, SEED, contenders, tolerance=None)


ONE_IMAGE = {"images": 1, "classes": 1, "objects": 20_000, "detections": 30_000}
CASES = [
    case("boxes", ["images"]),
    case("oriented", ["images"], "oriented"),
    case("masks", ["images"], "mask", detections=100_000),
    case("keypoints", ["images"], "keypoints", objects=11_000, detections=100_000, classes=1),
    case("classes", ["images", "classes"], classes=1203),
    case("one image, no cap", [], options={"protocol": "voc12"}, **ONE_IMAGE),
    case("one image, oriented", [], "oriented", {"protocol": "dota"}, **ONE_IMAGE),
]
