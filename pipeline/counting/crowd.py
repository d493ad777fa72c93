"""What counting finds in one photo."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from ..images.cells import per_pixel
from ..images.scaling import Size
from .marks import mark_heads
from .polygons import Polygon, pixels_inside
from .smoothing import smoothed


@dataclass(frozen=True)
class Crowd:
    """The people found in one photo. Polygons and points are in pixels of the upright photo."""

    pixels: np.ndarray  # uint8 [H, W, 3]: the photo as it was counted
    cells: np.ndarray  # [h, w]: heads in each square of `cell` pixels
    cell: int
    original: Size  # the upright photo's size before scaling

    @property
    def count(self) -> float:
        return float(self.cells.sum())

    @property
    def density(self) -> np.ndarray:
        """Heads per pixel, float32 [H, W]. It sums to the count."""
        return per_pixel(self.cells, self.cell, self._size)

    @cached_property
    def points(self) -> np.ndarray:
        """One mark per head, [N, 2] as x, y. N is the rounded count."""
        return self._marks(self.count, np.ones(self.pixels.shape[:2], bool))

    def within(self, polygon: Polygon) -> float:
        """The count inside a polygon of (x, y) corners."""
        return float(self.density[pixels_inside(polygon, self.original, self._size)].sum())

    def points_within(self, polygon: Polygon) -> np.ndarray:
        """Marks inside a polygon, [N, 2]. N is its rounded count."""
        inside = pixels_inside(polygon, self.original, self._size)
        whole = smoothed(~inside, np.ones(3)) == 0  # no edge cuts these
        return self._marks(self.within(polygon), whole if self.density[whole].any() else inside)

    def scaled(self, points: Polygon | np.ndarray) -> np.ndarray:
        """Points of the upright photo, in the coordinates of `pixels` and `density`."""
        return np.multiply(points, np.divide(self._size, self.original))

    @property
    def _size(self) -> Size:
        return self.pixels.shape[1], self.pixels.shape[0]

    def _marks(self, count: float, allowed: np.ndarray) -> np.ndarray:
        """At centres of quarter pixels, by which a file of marks is told from a file of labels."""
        marks = mark_heads(self.density, self.cell, round(count), allowed)
        return (np.floor(4 * marks * np.divide(self.original, self._size)) + 0.5) / 4
