"""Where a frame's crops go. Most of a frame is easy, and labels do not show where the rest is."""

from dataclasses import dataclass

import numpy as np
from scipy.spatial import KDTree

from ..datasets.samples import Sample
from ..images.scaling import Size

STRAY, STRAY_WEIGHT = 20, 4  # a mark this many pixels from any head is drawn so much more often


@dataclass(frozen=True, eq=False)
class Focused(Sample):
    frame: Sample
    places: np.ndarray  # [N, 2]

    @property
    def foci(self) -> np.ndarray:
        return self.places

    def pixels(self, size: Size) -> np.ndarray:
        return self.frame.pixels(size)


def focused(frame: Sample, marks: np.ndarray, on_labels: bool) -> Focused:
    """Its crops go to the model's marks, the false ones most.

    Crops `on_labels` find what the model misses, but teach it to overcount.
    """
    strays = marks[KDTree(frame.points).query(marks)[0] > STRAY]
    places = np.vstack([marks, *[strays] * (STRAY_WEIGHT - 1), *[frame.points] * on_labels])
    return Focused(frame.name, frame.path, frame.content, frame.size, frame.points, frame, places)
