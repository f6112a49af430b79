"""`Truth` and `Predictions`: equal-length NumPy columns, validated once. No object per box."""

from boxscore.tables.catalogs import Classes, Images
from boxscore.tables.ids import Encoded
from boxscore.tables.instances import Instances, Predictions, Truth, VerifiedLabels
from boxscore.tables.masks import Masks
from boxscore.tables.origin import Origin
from boxscore.tables.shapes import Poses, Quads, Shapes

__all__ = [
    "Classes",
    "Encoded",
    "Images",
    "Instances",
    "Masks",
    "Origin",
    "Poses",
    "Predictions",
    "Quads",
    "Shapes",
    "Truth",
    "VerifiedLabels",
]
