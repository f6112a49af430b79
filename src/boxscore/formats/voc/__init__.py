"""PASCAL VOC: one XML file per image, and `comp4_det_*` results, one text file per class."""

from boxscore.formats.voc.reading import read_predictions, read_truth, recognises, results_for

HAS_SPLITS = True

__all__ = ["read_predictions", "read_truth", "recognises", "results_for"]
