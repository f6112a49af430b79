"""Rewrites truth or predictions, from any format that can be read, as COCO JSON or Parquet."""

from boxscore.conversion.converting import Conversion, convert

__all__ = ["Conversion", "convert"]
