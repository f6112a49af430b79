"""Seeded scenes, detectors of any quality, and the mistakes that people make in saving them."""

from dataclasses import dataclass, replace

import numpy as np

import boxscore

SIZES = np.array([[640, 480], [480, 640], [500, 375], [640, 427], [333, 500], [1280, 720]], float)


@dataclass(frozen=True)
class Scene:
    """Objects and detections. Boxes are xywh in pixels, and classes are positions in `ids`."""

    sizes: np.ndarray
    ids: np.ndarray
    object_image: np.ndarray
    object_class: np.ndarray
    objects: np.ndarray
    image: np.ndarray
    label: np.ndarray
    boxes: np.ndarray
    scores: np.ndarray

    def truth(self, boxes=None, **columns):
        files = [f"photo{number}.jpg" for number in range(len(self.sizes))]
        usual = {
            "image_ids": self.object_image,
            "labels": self.ids[self.object_class],
            "layout": "xywh",
            "images": boxscore.Images.of(np.arange(len(self.sizes)), files, sizes=self.sizes),
            "classes": boxscore.Classes.of(self.ids, [f"kind {own}" for own in self.ids]),
        }
        return boxscore.Truth(boxes=self.objects if boxes is None else boxes, **usual | columns)

    def predictions(self, boxes=None, **columns):
        usual = {
            "image_ids": self.image,
            "labels": self.ids[self.label],
            "scores": self.scores,
            "layout": "xywh",
        }
        return boxscore.Predictions(boxes=self.boxes if boxes is None else boxes, **usual | columns)


def random_boxes(rng, sizes, side):
    extent = np.minimum(side * rng.lognormal(0, 0.5, sizes.shape), 0.95) * sizes
    return np.hstack([rng.random(sizes.shape) * (sizes - extent), extent])


def make_scene(
    seed,
    images=40,
    classes=6,
    per_image=4,
    side=0.2,
    noise=0.04,
    recall=0.9,
    accuracy=0.95,
    clutter=8,
    sizes=SIZES,
):
    """`noise` is in box sides. `accuracy` is how often a detection takes its object's class."""
    rng = np.random.default_rng(seed)
    sizes = rng.choice(np.array(sizes, float), images)
    object_image = np.sort(rng.integers(images, size=max(round(images * per_image), 1)))
    object_class = rng.integers(classes, size=len(object_image))
    objects = random_boxes(rng, sizes[object_image], side)

    seen = np.flatnonzero(rng.random(len(objects)) < recall)
    near = objects[seen] + rng.normal(0, noise, (len(seen), 4)) * np.tile(objects[seen, 2:], 2)
    stray_image = rng.integers(images, size=round(images * clutter))
    label = rng.integers(classes, size=len(seen) + len(stray_image))
    label[: len(seen)] = np.where(
        rng.random(len(seen)) < accuracy, object_class[seen], label[: len(seen)]
    )
    return Scene(
        sizes,
        np.arange(1, classes + 1),
        object_image,
        object_class,
        objects,
        np.append(object_image[seen], stray_image),
        label,
        np.vstack([abs(near), random_boxes(rng, sizes[stray_image], side)]),
        np.append(rng.beta(4, 2, len(seen)), rng.beta(1, 5, len(stray_image))),
    )


WEAKNESSES = (
    *("blurry", "random", "forgetful", "mislabelling", "one class", "merging", "constant"),
    *("shifted", "offset", "inflated", "unranked", "gridded", "good"),
)


def weak_scene(seed):
    """A correctly saved detector with one of many weaknesses, on a scene from tiny to small."""
    rng = np.random.default_rng([seed, 1])
    weakness = WEAKNESSES[seed % len(WEAKNESSES)]
    settings = {
        "images": rng.choice([1, 2, 3, 5, 10, 40]),
        "classes": rng.choice([1, 2, 3, 5, 20]),
        "per_image": rng.choice([1, 1, 2, 5, 15]),
        "side": rng.choice([0.05, 0.2, 0.6]),
        "clutter": rng.choice([0, 1, 5, 30]),
        "noise": rng.choice([0, 0.03, 0.1]),
        "sizes": SIZES if rng.random() < 0.5 else [rng.choice([[640, 640], [640, 480]])],
    }
    settings |= {
        "blurry": {"noise": rng.uniform(0.15, 0.7)},
        "random": {"recall": 0, "clutter": rng.choice([1, 5, 50])},
        "forgetful": {"recall": rng.uniform(0, 0.3)},
        "mislabelling": {"accuracy": rng.choice([0, 0, 0.3])},
    }.get(weakness, {})
    scene = make_scene(seed, **settings)
    boxes, label, scores = scene.boxes.copy(), scene.label, scene.scores
    if weakness == "one class":
        label = np.full_like(label, rng.choice(scene.object_class))
    elif weakness == "merging":
        label = np.where(label == 1, scene.object_class[0], label)
    elif weakness == "constant":
        boxes = rng.uniform(0.1, 0.5, 4) * np.tile(scene.sizes[scene.image], 2)
    elif weakness == "shifted":
        boxes[:, :2] += rng.uniform(-0.4, 0.4) * boxes[:, 2:]
    elif weakness == "offset":
        boxes[:, :2] += rng.uniform(-40, 40, 2)
    elif weakness == "inflated":
        growth = rng.uniform(-0.5, 1) * boxes[:, 2:]
        boxes += np.hstack([-growth / 2, growth])
    elif weakness == "unranked":
        scores = 1 - scores
    elif weakness == "gridded":
        boxes = np.ceil(boxes / 64) * 64
    return replace(scene, boxes=boxes, label=label, scores=scores)


def written_as(layout, boxes, sizes):
    """xywh boxes in pixels, in another layout."""
    x, y, w, h = (boxes / np.tile(sizes, 2) if layout.endswith("-norm") else boxes).T
    return np.column_stack(
        {
            "xywh": (x, y, w, h),
            "xyxy": (x, y, x + w, y + h),
            "cxcywh": (x + w / 2, y + h / 2, w, h),
            "yxhw": (y, x, h, w),
            "yxyx": (y, x, y + h, x + w),
            "cycxhw": (y + h / 2, x + w / 2, h, w),
        }[layout.removesuffix("-norm")]
    )


def in_frame(frame, boxes, sizes):
    """xywh boxes as a model sees them, one image at a time."""
    kind, _, size = frame.rpartition(":")
    first, second = [*map(float, size.split("x")), np.inf][:2]
    moved = []
    for (x, y, w, h), (width, height) in zip(boxes.tolist(), sizes.tolist(), strict=True):
        across = down = min(first / width, second / height)
        if kind == "":
            across, down = first / width, second / height
        elif kind == "shorter":
            across = down = min(first / min(width, height), second / max(width, height))
        elif kind == "scale":
            across = down = first
        left = (first - across * width) / 2 if kind == "letterbox" else 0
        top = (second - down * height) / 2 if kind == "letterbox" else 0
        moved.append([x * across + left, y * down + top, w * across, h * down])
    return np.array(moved)
