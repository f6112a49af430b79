"""Workloads that are folders of small files."""

import io
import os
import shutil
import tempfile
from pathlib import Path

import numpy as np

from benchmarks.workloads.boxes import HEIGHT, SHAPES, WIDTH, write_workload

BESIDE_CHECKOUT = Path(__file__).resolve().parents[3] / "shared" / "data"
VOC2007 = Path(os.environ.get("BOXSCORE_TEST_DATA", BESIDE_CHECKOUT)) / "voc2007-test-yolov2"


def write_voc2007(out, seed):
    """The real test set and YOLOv2's detections, copied to the same disk as the other workloads."""
    for name in "VOC2007", "results":
        shutil.copytree(VOC2007 / name, out / name, copy_function=shutil.copyfile)
    for folder in out.rglob("*/"):
        folder.chmod(0o755)


def write_yolo(out, seed):
    """The `coco` workload as 5,000 label files and 500,000 predictions, with blank images."""
    from PIL import Image

    import boxscore

    with tempfile.TemporaryDirectory() as scratch:
        write_workload(SHAPES["coco"], Path(scratch), seed, 1)
        truth = boxscore.read_truth(Path(scratch, "gt.json"))
        found = boxscore.read_predictions(Path(scratch, "dt.json"))
    _write_text(out / "labels", truth, truth, [])
    _write_text(out / "predictions", found, truth, [found.scores])
    (out / "photos").mkdir()
    Image.new("RGB", (WIDTH, HEIGHT)).save(jpeg := io.BytesIO(), "JPEG")
    for image in truth.images.ids:
        (out / "photos" / f"{image:012}.jpg").write_bytes(jpeg.getvalue())


def _write_text(folder, table, truth, scores):
    """Clipped to the image and written with %g, as Ultralytics does."""
    size = np.array([WIDTH, HEIGHT])
    low = np.clip(table.boxes[:, :2] / size, 0, 1)
    high = np.clip((table.boxes[:, :2] + table.boxes[:, 2:]) / size, 0, 1)
    label = np.searchsorted(np.sort(truth.classes.ids), table.classes.ids[table.label])
    rows = np.column_stack([label, (low + high) / 2, high - low, *scores])
    lines = {image: [] for image in truth.images.ids.tolist()}
    for image, row in zip(table.images.ids[table.image].tolist(), rows.tolist(), strict=True):
        lines[image].append(" ".join(f"{number:g}" for number in row) + "\n")
    folder.mkdir()
    for image, text in lines.items():
        (folder / f"{image:012}.txt").write_text("".join(text))
