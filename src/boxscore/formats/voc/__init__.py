"""PASCAL VOC: one XML file per image, and `comp4_det_*` results, one text file per class."""

from boxscore.formats.voc.reading import read_predictions, read_truth, recognises

__all__ = ["read_predictions", "read_truth", "recognises"]
