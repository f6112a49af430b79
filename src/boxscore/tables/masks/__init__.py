"""Masks, held as COCO's run-length strings or as polygons, and never as pixels."""

from boxscore.tables.masks.column import Masks

__all__ = ["Masks"]
