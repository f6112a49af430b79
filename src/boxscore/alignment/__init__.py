"""Brings truth and predictions onto the same images, classes and units."""

from boxscore.alignment.dataset import Dataset, align

__all__ = ["Dataset", "align"]
