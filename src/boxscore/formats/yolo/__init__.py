"""YOLO: one text file per image, with boxes, polygons, poses or oriented boxes as fractions."""

from boxscore.formats.yolo.reading import read_predictions, read_truth, recognises

HAS_SPLITS = True

__all__ = ["read_predictions", "read_truth", "recognises"]
