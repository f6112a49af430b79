"""Small synthetic test sets from one population, and models that are equally good on it."""

from dataclasses import dataclass

import numpy as np

from benchmarks.workloads.boxes import random_boxes
from boxscore import Classes, Images, Predictions, Truth

OBJECTS_PER_IMAGE, STRAYS_PER_IMAGE = 4, 3


@dataclass(frozen=True)
class Design:
    """Images come in runs of `frames`. A run shares its difficulty, and each model's luck on it."""

    images: int
    classes: int
    frames: int = 1

    def draw(self, rng, models):
        """A new test set, and each model's predictions on it."""
        runs = self.images // self.frames
        frequency = 1 / np.arange(1, self.classes + 1)
        frequency /= frequency.sum()
        counts = rng.negative_binomial(2, 2 / (2 + OBJECTS_PER_IMAGE), self.images)
        image = np.repeat(np.arange(self.images), counts)
        label = rng.choice(self.classes, len(image), p=frequency)
        boxes = random_boxes(rng, len(image), 60)
        difficulty = rng.normal(0, 0.6, runs)
        own_difficulty = rng.normal(0, 0.6, len(image))

        def predictions():
            ease = -(difficulty + rng.normal(0, 0.5, runs))[image // self.frames] - own_difficulty
            found = rng.logistic(size=len(image)) < 1.8 + ease
            jitter = rng.normal(size=boxes.shape) * 0.06 * np.exp(-0.4 * ease)[:, None]
            strays = np.repeat(np.arange(self.images), rng.poisson(STRAYS_PER_IMAGE, self.images))
            placed = abs(boxes + jitter * np.tile(boxes[:, 2:], 2))
            return Predictions(
                image_ids=np.append(image[found], strays),
                labels=np.append(label[found], rng.choice(self.classes, len(strays), p=frequency)),
                scores=np.append(rng.normal(1 + ease)[found], rng.normal(-1, 1, len(strays))),
                boxes=np.vstack([placed[found], random_boxes(rng, len(strays), 60)]),
                layout="xywh",
            )

        truth = Truth(
            image_ids=image,
            labels=label,
            boxes=boxes,
            layout="xywh",
            images=Images.of(np.arange(self.images)),
            classes=Classes.of(np.arange(self.classes)),
        )
        return truth, [predictions() for _ in range(models)]
