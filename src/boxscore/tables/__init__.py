"""`Truth` and `Predictions`: equal-length NumPy columns, validated once. No object per box."""

from boxscore.tables.catalogs import Classes, Images
from boxscore.tables.ids import Encoded
from boxscore.tables.instances import Instances, Predictions, Shapes, Truth, VerifiedLabels
from boxscore.tables.origin import Origin

__all__ = [
    "Classes",
    "Encoded",
    "Images",
    "Instances",
    "Origin",
    "Predictions",
    "Shapes",
    "Truth",
    "VerifiedLabels",
]
