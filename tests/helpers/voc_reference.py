"""PASCAL VOC's rules, stated as plainly as possible and with no thought for speed."""

import math

import numpy as np

MATLAB_TENTHS = [0, 0.1, 0.2, 0.1 * 3, 0.4, 0.5, 0.6, 0.7, 0.8, 0.9, 1]


def overlap(first, second):
    """IoU of two (xmin, ymin, xmax, ymax) boxes whose ends are both inside."""
    width = min(first[2], second[2]) - max(first[0], second[0]) + 1
    height = min(first[3], second[3]) - max(first[1], second[1]) + 1
    if width <= 0 or height <= 0:
        return 0
    areas = [(box[2] - box[0] + 1) * (box[3] - box[1] + 1) for box in (first, second)]
    return width * height / (areas[0] + areas[1] - width * height)


def corners(record):
    x, y, width, height = record["bbox"]
    return x, y, x + width, y + height


def is_difficult(record):
    return record.get("difficult") or record.get("iscrowd")


def curve(objects, detections, threshold, strict):
    """(recall, precision) after each hit or false alarm of one class."""
    wanted = sum(not is_difficult(record) for record in objects)
    taken, hits, points = set(), 0, []
    for detection in sorted(detections, key=lambda record: -record["score"]):
        best, best_iou = None, -1
        for index, record in enumerate(objects):
            if record["image_id"] == detection["image_id"]:
                iou = overlap(corners(detection), corners(record))
                if iou > best_iou:
                    best, best_iou = index, iou
        if best_iou > threshold if strict else best_iou >= threshold:
            if is_difficult(objects[best]):
                continue
            hits += best not in taken
            taken.add(best)
        points.append((hits / wanted, hits / (len(points) + 1)))
    return points


def best_precision(points, recall):
    return max((precision for reached, precision in points if reached >= recall), default=0)


def voc_ap(truth, results, category, protocol, threshold=0.5):
    objects = [record for record in truth["annotations"] if record["category_id"] == category]
    if all(map(is_difficult, objects)):
        return math.nan
    port = protocol.endswith("-py")
    detections = [record for record in results if record["category_id"] == category]
    points, ap = curve(objects, detections, threshold, strict=port), 0
    if protocol.startswith("voc07"):
        for recall in np.arange(0, 1.1, 0.1) if port else MATLAB_TENTHS:
            ap += best_precision(points, recall) / 11
        return ap
    previous = 0
    for recall, _ in points:
        ap += (recall - previous) * best_precision(points, recall)
        previous = recall
    return ap
