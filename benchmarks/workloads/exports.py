"""One synthetic truth, as each labelling tool and dataset would save it."""

import json

import numpy as np

from benchmarks.workloads.boxes import HEIGHT, SHAPES, WIDTH, outline, random_boxes

SIZE = np.array([WIDTH, HEIGHT] * 2)
CLASSES = [f"class{number}" for number in range(SHAPES["coco"].classes)]


def write_exports(out, seed, scale=1):
    """As many images and objects as `coco` has."""
    rng, shape = np.random.default_rng(seed), SHAPES["coco"]
    images = {}
    for number in range(round(shape.images * scale)):
        boxes = random_boxes(rng, rng.poisson(shape.objects_per_image), shape.median_side)
        images[f"photo{number:06}"] = [
            (CLASSES[rng.integers(shape.classes)], box.round(2), outline(rng, box)) for box in boxes
        ]
    (out / "cvat-boxes.xml").write_text(_cvat(images, _cvat_box))
    (out / "cvat-polygons.xml").write_text(_cvat(images, _cvat_polygon))
    (out / "label-studio.json").write_text(json.dumps([_task(*image) for image in images.items()]))
    (out / "open-images.csv").write_text(_open_images(images))
    _write_predictions(out, images, rng)
    for name, suffix, text in ("labelme", "json", _labelme), ("dota", "txt", _dota):
        (out / name).mkdir()
        for image, objects in images.items():
            (out / name / f"{image}.{suffix}").write_text(text(image, objects))


def _write_predictions(out, images, rng):
    """The same COCO results twice: with names for ids, and numbered from 1 as hotcoco needs."""
    shape, named, numbered = SHAPES["coco"], [], []
    for number, (image, objects) in enumerate(images.items(), start=1):
        boxes = random_boxes(rng, shape.detections_per_image, shape.median_side)
        labels = rng.integers(shape.classes, size=len(boxes)).tolist()
        scores = rng.random(len(boxes)) / 2
        for row, (label, box, _) in enumerate(objects):
            labels[row], scores[row] = CLASSES.index(label), rng.random()
            boxes[row] = box + box[[2, 3, 2, 3]] * rng.uniform(-0.1, 0.1, 4)
        for label, box, score in zip(labels, boxes.round(3).tolist(), scores, strict=True):
            rest = {"bbox": box, "score": score}
            named.append({"image_id": image, "category_id": CLASSES[label]} | rest)
            numbered.append({"image_id": number, "category_id": label + 1} | rest)
    (out / "named.json").write_text(json.dumps(named))
    (out / "numbered.json").write_text(json.dumps(numbered))


def _corners(box):
    return np.concatenate([box[:2], box[:2] + box[2:]]).round(2)


def _cvat_box(label, box, polygon):
    corners = 'xtl="{}" ytl="{}" xbr="{}" ybr="{}"'.format(*_corners(box))
    return f'<box label="{label}" source="manual" occluded="0" {corners} z_order="0">\n</box>\n'


def _cvat_polygon(label, box, polygon):
    points = ";".join(f"{x},{y}" for x, y in zip(polygon[::2], polygon[1::2], strict=True))
    return f'<polygon label="{label}" occluded="0" points="{points}" z_order="0">\n</polygon>\n'


def _cvat(images, element):
    labels = "".join(f"<label><name>{name}</name></label>" for name in CLASSES)
    entries = (
        f'<image id="{number}" name="{image}.jpg" width="{WIDTH}" height="{HEIGHT}">\n'
        f"{''.join(element(*drawn) for drawn in objects)}</image>\n"
        for number, (image, objects) in enumerate(images.items())
    )
    meta = f"<version>1.1</version><meta><task><labels>{labels}</labels></task></meta>"
    return f"<annotations>{meta}{''.join(entries)}</annotations>"


def _labelme(image, objects):
    common = {"group_id": None, "description": "", "shape_type": "rectangle", "flags": {}}
    shapes = [
        {"label": label, "points": _corners(box).reshape(2, 2).tolist()} | common
        for label, box, _ in objects
    ]
    sides = {"imageData": None, "imageHeight": HEIGHT, "imageWidth": WIDTH}
    return json.dumps({"shapes": shapes, "imagePath": f"{image}.jpg"} | sides, indent=2)


def _task(image, objects):
    common = {"original_width": WIDTH, "original_height": HEIGHT, "type": "rectanglelabels"}
    regions = []
    for number, (label, box, _) in enumerate(objects):
        value = dict(zip(("x", "y", "width", "height"), 100 * box / SIZE, strict=True))
        value |= {"rotation": 0, "rectanglelabels": [label]}
        regions.append({"id": f"r{number}", "from_name": "label", "value": value} | common)
    return {"data": {"image": f"{image}.jpg"}, "annotations": [{"result": regions}]}


def _open_images(images):
    header = "ImageID,Source,LabelName,Confidence,XMin,XMax,YMin,YMax,IsOccluded,IsGroupOf\n"
    return header + "".join(
        "{0},xclick,/m/{1},1,{2:.6f},{4:.6f},{3:.6f},{5:.6f},0,0\n".format(
            image, label, *_corners(box) / SIZE
        )
        for image, objects in images.items()
        for label, box, _ in objects
    )


def _dota(image, objects):
    lines = ["imagesource:GoogleEarth", "gsd:0.146"]
    for label, box, _ in objects:
        tilted = _corners(box)[[0, 1, 2, 1, 2, 3, 0, 3]] + [1, 0, 0, 1, -1, 0, 0, -1]
        lines.append(f"{' '.join(map(str, tilted.round(1)))} {label} 0")
    return "\n".join(lines) + "\n"
