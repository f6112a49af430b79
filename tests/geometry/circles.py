"""A whole new geometry, with its own kind of shape, in one file."""

from dataclasses import dataclass

import numpy as np

from boxscore.geometry.shaped import Extents, OverlapGeometry, shapes_of
from boxscore.tables import Origin, Shapes
from boxscore.tables.conversion import float_column


@dataclass(frozen=True, eq=False)
class Circles(Shapes):
    centres: np.ndarray
    radii: np.ndarray

    GEOMETRY = "circle"

    @classmethod
    def of(cls, values, origin=None):
        numbers = float_column(values, "circles", (-1, 3), origin or Origin("circles"))
        return cls(numbers[:, :2], numbers[:, 2:])

    def hulls(self):
        return np.hstack([self.centres - self.radii, 2 * self.radii, 2 * self.radii])

    def moved(self, scale, shift=0.0):
        across = np.broadcast_to(scale, self.centres.shape)[:, :1]
        return Circles(self.centres * scale + shift, self.radii * across)


class CircleGeometry(OverlapGeometry):
    SHAPES = Circles

    def __init__(self, truth, predictions, rules):
        self.true, self.found = both = shapes_of(truth, Circles), shapes_of(predictions, Circles)
        extents = (Extents(side.hulls(), np.pi * side.radii[:, 0] ** 2) for side in both)
        super().__init__(truth, predictions, rules, *extents)

    def shared_areas(self, detections, objects):
        a, b = self.found[detections], self.true[objects]
        apart = np.maximum(np.linalg.norm(a.centres - b.centres, axis=1), 1e-12)
        r, s = a.radii[:, 0], b.radii[:, 0]
        return segment(r, s, apart) + segment(s, r, apart)


def segment(radius, other, apart):
    """The part of a circle beyond the line through its two crossings with the other."""
    angle = 2 * np.arccos(np.clip((apart**2 + radius**2 - other**2) / (2 * apart * radius), -1, 1))
    return radius**2 * (angle - np.sin(angle)) / 2
