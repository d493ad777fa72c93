"""Checked images with their heads, as every stage after the first sees them."""

from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

import numpy as np

from ..images.decoding import read_pixels
from ..images.scaling import Size
from ..support.files import digest


@dataclass(frozen=True, eq=False)
class Sample:
    name: str
    path: Path
    content: str  # hash of the image file
    size: Size  # working size: upright, and scaled down if large
    points: np.ndarray  # [N, 2] as x, y at the working size; some may lie outside

    @property
    def photo(self) -> "Sample":
        """The sample whose file this one's pixels come from."""
        return self

    @property
    def foci(self) -> np.ndarray:
        """[N, 2]: the places that crops over heads go to."""
        return self.points

    def pixels(self, size: Size) -> np.ndarray:
        """uint8 [H, W, 3]."""
        return read_pixels(self.path, size)


@dataclass(frozen=True, eq=False)
class Split:
    name: str  # as in sha-train
    samples: tuple[Sample, ...]

    @cached_property
    def fingerprint(self) -> str:
        """Changes with any image or head, but not with where the files lie."""
        return digest([(s.name, s.content, s.size, s.points.tolist()) for s in self.samples])

    @property
    def counts(self) -> list[int]:
        return [len(sample.points) for sample in self.samples]


def outside(points: np.ndarray, size: Size) -> np.ndarray:
    """Which of the [N, 2] points lie on no pixel of the image."""
    return np.logical_or.reduce((points < 0) | (points >= size), axis=1)
