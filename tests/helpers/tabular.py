"""COCO-format cases as tables, and comparisons of results."""

import numpy as np
import pyarrow as pa


def table_of(records, **extra):
    """COCO annotations or results as an Arrow table with one column per number."""
    boxes = np.array([record["bbox"] for record in records], float).reshape(-1, 4)
    keys = [key for key in (records[0] if records else ["score"]) if key != "bbox"]
    columns = {key: [r[key] for r in records] for key in ["image_id", "category_id", *keys]}
    return pa.table(columns | dict(zip(["xmin", "ymin", "w", "h"], boxes.T, strict=True)) | extra)


def figures(result):
    """Everything that a result reports about the model, with None for NaN."""
    document = result.to_dict()
    return {key: document[key] for key in ("metrics", "counts", "classes", "images")}


def rows_of(table):
    """Each row's image, class and four numbers."""
    images, classes = table.images.titles(), table.classes.titles()
    columns = table.image.tolist(), table.label.tolist(), table.boxes.tolist()
    return [
        (images[image], classes[label], box) for image, label, box in zip(*columns, strict=True)
    ]
