"""VOC and YOLO folders, from files to figures, beside peers and beside only reading the bytes.

The peers get the cheapest route that they offer: no image is opened, and globox computes one
figure. None reads `comp4` files, so a few lines here do. globox lacks VOC's rules, so
`voc2007-ap50` sets boxscore's `voc07` beside globox's COCO AP at IoU 0.5. hotcoco adds a pixel to
VOC's boxes and takes difficult objects for crowds, so its figure is not compared.
"""

from collections import defaultdict
from functools import partial
from importlib import import_module

from benchmarks.case import OURS, Case, Workload
from benchmarks.peers import coco_api, coco_api_figures
from benchmarks.workloads.boxes import HEIGHT, WIDTH
from benchmarks.workloads.folders import VOC2007, write_voc2007, write_yolo

SIZE = WIDTH, HEIGHT
# No contender's imports are timed, and boxscore makes these when it first needs them.
LAZY_IMPORTS = ("lxml.etree", "msgspec", "pyarrow.csv", "PIL.JpegImagePlugin")


def ours(truth, predictions, folder, images=None, **options):
    import boxscore
    from boxscore.formats import FORMATS

    for module in *LAZY_IMPORTS, *FORMATS.values():
        import_module(module)
    sides, images = (folder / truth, folder / predictions), images and folder / images
    return lambda: [boxscore.evaluate(*sides, images=images, **options).metrics["mAP"]]


def only_reading(subfolders, folder):
    def timed():
        paths = (path for name in subfolders for path in (folder / name).iterdir())
        return [sum(len(path.read_bytes()) for path in paths)]

    return timed


def comp4_rows(folder):
    """Per image, its detections as (class, score, xmin, ymin, xmax, ymax)."""
    rows = defaultdict(list)
    for path in (folder / "results").iterdir():
        label = path.stem.rpartition("_")[2]
        for image, *numbers in map(str.split, path.read_text().splitlines()):
            rows[image].append((label, *map(float, numbers)))
    return rows


def globox_voc(figure, folder):
    from globox import Annotation, AnnotationSet, BoundingBox, COCOEvaluator

    def box(label, score, xmin, ymin, xmax, ymax):
        return BoundingBox(
            label=label, xmin=xmin, ymin=ymin, xmax=xmax, ymax=ymax, confidence=score
        )

    def timed():
        truth = AnnotationSet.from_pascal_voc(folder / "VOC2007" / "Annotations")
        found = AnnotationSet(
            Annotation(f"{image}.jpg", boxes=[box(*row) for row in rows])
            for image, rows in comp4_rows(folder).items()
        )
        return [getattr(COCOEvaluator(ground_truths=truth, predictions=found), figure)()]

    return timed


def globox_yolo(folder):
    from globox import Annotation, AnnotationSet, COCOEvaluator

    def read(name):
        paths = sorted((folder / name).iterdir())
        return AnnotationSet(Annotation.from_yolo_v5(path, image_size=SIZE) for path in paths)

    return lambda: [
        COCOEvaluator(ground_truths=read("labels"), predictions=read("predictions")).ap()
    ]


def hotcoco_voc(folder):
    import numpy as np

    api = coco_api("hotcoco")

    def timed():
        truth, parts = api.COCO.from_voc(str(folder / "VOC2007")), []
        images = {entry["file_name"][:-4]: own for own, entry in truth.imgs.items()}
        labels = {entry["name"]: own for own, entry in truth.cats.items()}
        for path in (folder / "results").iterdir():
            rows = np.loadtxt(path, converters={0: images.__getitem__})
            # Its XML reader moves a box's first corner from 1-based pixels to 0-based ones.
            start = rows[:, 2:4] - 1
            label = np.full(len(rows), labels[path.stem.rpartition("_")[2]])
            parts.append(
                np.column_stack([rows[:, 0], start, rows[:, 4:] - start, rows[:, 1], label])
            )
        return coco_api_figures(api, truth, np.concatenate(parts))[:1]

    return timed


def supervision_voc(folder):
    from xml.etree.ElementTree import parse

    import numpy as np
    from supervision import Detections
    from supervision.dataset.formats.pascal_voc import detections_from_xml_obj
    from supervision.metrics import MeanAveragePrecision

    def timed():
        rows, truth, found = comp4_rows(folder), [], []
        classes = sorted({row[0] for own in rows.values() for row in own})
        for path in sorted((folder / "VOC2007" / "Annotations").iterdir()):
            truth.append(detections_from_xml_obj(parse(path).getroot(), classes, SIZE)[0])
            numbers = np.array([row[1:] for row in rows[path.stem]]).reshape(-1, 5)
            labels = np.array([classes.index(row[0]) for row in rows[path.stem]], int)
            # Its XML reader moves boxes from 1-based pixels to 0-based ones.
            found.append(Detections(numbers[:, 1:] - 1, confidence=numbers[:, 0], class_id=labels))
        return [MeanAveragePrecision().update(found, truth).compute().map50_95]

    return timed


def supervision_yolo(folder):
    import numpy as np
    from supervision import Detections, xcycwh_to_xyxy
    from supervision.metrics import MeanAveragePrecision

    def read(name, width):
        for path in sorted((folder / name).iterdir()):
            rows = np.array(path.read_text().split(), float).reshape(-1, width)
            boxes = xcycwh_to_xyxy(rows[:, 1:5] * (SIZE * 2))
            scores = rows[:, 5] if width == 6 else None
            yield Detections(boxes, confidence=scores, class_id=rows[:, 0].astype(int))

    def timed():
        sides = list(read("predictions", 6)), list(read("labels", 5))
        return [MeanAveragePrecision().update(*sides).compute().map50_95]

    return timed


VOC, YOLO = Workload("voc2007", write_voc2007), Workload("yolo-folders", write_yolo)
OURS_YOLO = {OURS: partial(ours, "labels", "predictions")}
CASES = [
    Case("yolo", YOLO, OURS_YOLO | {"globox": globox_yolo, "supervision": supervision_yolo}, 1e-3),
    Case(
        "yolo-reading",
        YOLO,
        OURS_YOLO | {"only reading": partial(only_reading, ["labels", "predictions"])},
        None,
    ),
    Case(
        "yolo-image-headers",
        YOLO,
        {
            OURS: partial(ours, "labels", "predictions", images="photos"),
            "only reading": partial(only_reading, ["labels", "predictions", "photos"]),
        },
        None,
    ),
]
if VOC2007.is_dir():
    peers = {"globox": partial(globox_voc, "ap"), "supervision": supervision_voc}
    at_one_threshold = {
        OURS: partial(ours, "VOC2007", "results", protocol="voc07"),
        "globox": partial(globox_voc, "ap_50"),
        "only reading": partial(only_reading, ["VOC2007/Annotations", "results"]),
    }
    CASES += [
        Case("voc2007-coco", VOC, {OURS: partial(ours, "VOC2007", "results")} | peers, 1e-3),
        Case(
            "voc2007-hotcoco",
            VOC,
            {OURS: partial(ours, "VOC2007", "results"), "hotcoco": hotcoco_voc},
            None,
        ),
        Case("voc2007-ap50", VOC, at_one_threshold, None),
    ]
