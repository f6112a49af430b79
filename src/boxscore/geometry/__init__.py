"""Geometries. Each gives areas, and the pairs in an image that are similar enough to matter."""

from importlib import import_module

from boxscore.geometry.interface import Cells, Geometry, OverlapRules, Pairs
from boxscore.support.errors import choose

__all__ = ["GEOMETRIES", "Cells", "Geometry", "OverlapRules", "Pairs", "geometry_named"]

# Where each geometry's class is. It is imported when first used.
GEOMETRIES = {
    "box": "boxscore.geometry.box:BoxGeometry",
    "mask": "boxscore.geometry.mask:MaskGeometry",
    "keypoints": "boxscore.geometry.keypoints:KeypointGeometry",
    "oriented": "boxscore.geometry.oriented:OrientedGeometry",
}


def geometry_named(name: str) -> type[Geometry]:
    """Look a geometry up, refusing an unknown name."""
    module, _, attribute = choose("geometry", name, GEOMETRIES).partition(":")
    geometry: type[Geometry] = getattr(import_module(module), attribute)
    return geometry
