"""What every annotation format is read into."""

from dataclasses import dataclass
from typing import Any

import numpy as np

from ...images.scaling import Size


@dataclass(frozen=True, eq=False)
class Annotation:
    format: str
    image: str  # as the file refers to it: a path, a name, or a name without its suffix
    points: np.ndarray  # [N, 2] as x, y
    frame: Size | None = None  # the image's size, where the file states it
    split: str | None = None


def as_points(values: Any) -> np.ndarray:
    points = np.asarray(values, dtype=np.float64)
    if points.size in (0, 2):
        points = points.reshape(-1, 2)
    if points.ndim != 2 or points.shape[1] != 2:
        raise ValueError(f"expected N x 2 points, found an array of shape {points.shape}")
    if not np.isfinite(points).all():
        raise ValueError("a point is not a finite number")
    return points
