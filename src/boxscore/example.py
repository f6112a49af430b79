"""A small synthetic dataset to try things on: pictures of shapes, and two imaginary detectors."""

import json
from contextlib import ExitStack
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
from PIL import Image, ImageDraw

from boxscore.support.errors import InputError
from boxscore.support.files import atomic_path, make_folder

WIDTH, HEIGHT, IMAGES, SEED = 480, 360, 120, 7
INFO = {"description": "Synthetic shapes, written by `boxscore example`"}
BACKGROUND = "#f1efe9"


class Shape(NamedTuple):
    """A class: how it is drawn, how common it is, and how hard the detectors find it."""

    name: str
    colour: str
    outline: list[tuple[float, float]] | None  # In fractions of the box. None: an ellipse.
    share: float
    difficulty: float


SHAPES = [
    Shape("disc", "#8da0cb", None, 0.36, 0.7),
    Shape("square", "#a9b8a2", [(0, 0), (1, 0), (1, 1), (0, 1)], 0.28, 0.9),
    Shape("triangle", "#d8b98a", [(0.5, 0), (1, 1), (0, 1)], 0.2, 1.3),
    Shape("kite", "#c3a3bd", [(0.5, 0), (1, 0.35), (0.5, 1), (0, 0.35)], 0.16, 1.8),
]
# Each detector's file, and how far its boxes stray as a share of their size.
DETECTORS = {"predictions.json": 0.05, "predictions-b.json": 0.036}

Record = dict[str, Any]


def write_example(folder: Path) -> None:
    """Write truth.json, both detectors' predictions and the images into a new folder."""
    _check_free(folder)
    make_folder(folder / "images")
    rng = np.random.default_rng(SEED)
    scenes = {image: _scene(rng, image) for image in range(1, IMAGES + 1)}
    objects = [record for scene in scenes.values() for record in scene]
    truth = {
        "info": INFO,
        "images": [
            {"id": image, "file_name": f"{image:03}.png", "width": WIDTH, "height": HEIGHT}
            for image in scenes
        ],
        "categories": [{"id": k, "name": shape.name} for k, shape in enumerate(SHAPES, 1)],
        "annotations": [{"id": number, **record} for number, record in enumerate(objects, 1)],
    }
    documents = {name: _detect(rng, objects, stray) for name, stray in DETECTORS.items()}
    with ExitStack() as drafts:  # No file appears until all are written.
        for name, document in {"truth.json": truth, **documents}.items():
            drafts.enter_context(atomic_path(folder / name)).write_text(json.dumps(document))
        for image, scene in scenes.items():
            path = drafts.enter_context(atomic_path(folder / "images" / f"{image:03}.png"))
            _draw(scene).save(path, compress_level=1)


def _check_free(folder: Path) -> None:
    """Only an earlier example may be written over, or the empty folder that a failed one left."""
    if not folder.is_file() and all(path == folder / "images" for path in folder.rglob("*")):
        return
    truth, mark = folder / "truth.json", json.dumps({"info": INFO})[:-1].encode()
    if not truth.is_file() or not truth.read_bytes().startswith(mark):
        raise InputError(f"{folder} already holds other files. Name a new folder for the example.")


def _record(image: int, category: int, box: Any, **extra: float) -> Record:
    return {"image_id": image, "category_id": category, "bbox": np.round(box, 1).tolist(), **extra}


def _random_record(rng: np.random.Generator, image: int, **extra: float) -> Record:
    size = np.clip(rng.lognormal(4, 0.6) * rng.lognormal(0, 0.15, 2), 12, 220)
    corner = rng.random(2) * ([WIDTH, HEIGHT] - size)
    category = 1 + int(rng.choice(len(SHAPES), p=[shape.share for shape in SHAPES]))
    return _record(image, category, [*corner, *size], **extra)


def _scene(rng: np.random.Generator, image: int) -> list[Record]:
    """Largest first, so that drawing in order hides nothing."""
    scene = [_random_record(rng, image) for _ in range(rng.integers(1, 8))]
    scene.sort(key=lambda record: -record["bbox"][2] * record["bbox"][3])
    return [{**r, "area": round(r["bbox"][2] * r["bbox"][3], 2), "iscrowd": 0} for r in scene]


def _detect(rng: np.random.Generator, objects: list[Record], stray: float) -> list[Record]:
    """Mostly good boxes, with some misses, wrong classes, second guesses and stray ones."""
    found = []
    for record in objects:
        box, category = np.array(record["bbox"]), record["category_id"]
        difficulty = SHAPES[category - 1].difficulty * (55 / box[2:].mean()) ** 0.4
        guesses = [(1, rng.beta(6, 1.6 * difficulty))] * int(rng.random() > 0.06 * difficulty)
        guesses += [(3, rng.beta(2, 5))] * int(rng.random() < 0.2)
        for looseness, score in guesses:
            error = rng.normal(0, stray * looseness * difficulty, 4) * np.tile(box[2:], 2)
            confused = rng.random() < 0.05 * difficulty
            label = category % len(SHAPES) + 1 if confused else category
            moved = np.maximum(box + error, [0, 0, 2, 2])
            found.append(_record(record["image_id"], label, moved, score=round(score, 5)))
    for image in rng.integers(1, IMAGES + 1, IMAGES).tolist():
        found.append(_random_record(rng, image, score=round(rng.beta(1.5, 4), 5)))
    return sorted(found, key=lambda record: (record["image_id"], -record["score"]))


def _draw(scene: list[Record]) -> Image.Image:
    picture = Image.new("RGB", (WIDTH, HEIGHT), BACKGROUND)
    pen = ImageDraw.Draw(picture)
    for record in scene:
        shape, (x, y, width, height) = SHAPES[record["category_id"] - 1], record["bbox"]
        if shape.outline is None:
            pen.ellipse((x, y, x + width, y + height), shape.colour, "white")
        else:
            corners = [(x + across * width, y + down * height) for across, down in shape.outline]
            pen.polygon(corners, shape.colour, "white")
    return picture
