"""Extra training images for a frozen encoder, whose cached features cannot be augmented.

A shot is one encoder tile of a source image, at another zoom, in other tones and often degraded.
"""

import functools
import math
from dataclasses import dataclass

import numpy as np
from PIL import Image, ImageOps

from ..datasets.samples import Sample, outside
from ..images.scaling import Size
from ..recipe import PATCH
from ..support.code import code_digest
from ..support.files import digest
from .looks import restyled

SIDE = 20 * PATCH
ZOOMS = (0.25, 2.0)
TONING, DEGRADED = 0.4, 0.35  # as `restyled` takes them
# Shrunk beyond this many heads per cell, a crowd is mere texture, and teaches that texture counts.
MOST_CROWDED = 3.5


@dataclass(frozen=True, eq=False)
class Shot(Sample):
    original: Sample
    box: tuple[float, float, float, float]  # of the original: left, top, right, bottom
    flipped: bool
    style: int  # a seed

    @property
    def photo(self) -> Sample:
        return self.original

    def pixels(self, size: Size) -> np.ndarray:
        image = Image.fromarray(self.original.pixels(self.original.size))
        image = image.resize(size, Image.Resampling.LANCZOS, self.box)
        image = restyled(image, TONING, DEGRADED, np.random.default_rng(self.style))
        return np.array(ImageOps.mirror(image) if self.flipped else image)


def shots(sample: Sample, tries: int) -> list[Shot]:
    """They depend on the image alone, so every seed and recipe shares their features."""
    return [shot for index in range(tries) if (shot := _shot(sample, index))]


@functools.cache
def _shot(sample: Sample, index: int) -> Shot | None:
    rng = np.random.default_rng([int(sample.content, 16), index])
    zoom = math.exp(rng.uniform(*np.log(ZOOMS)))
    size = (np.multiply(sample.size, zoom) // PATCH * PATCH).clip(PATCH, SIDE).astype(int)
    extent = np.minimum(size / zoom, sample.size)
    room = sample.size - extent
    corner = rng.random(2) * room
    if len(sample.points) and rng.random() < 0.5:
        corner = (rng.choice(sample.points) - rng.random(2) * extent).clip(0, room)
    flipped, style = rng.random() < 0.5, int(rng.integers(2**63))
    points = (sample.points - corner) * size / extent
    points = points[~outside(points, tuple(size))]
    if flipped:
        points[:, 0] = size[0] - points[:, 0]
    if zoom < 1 and crowding(points) > MOST_CROWDED:
        return None
    box = (*corner.tolist(), *np.minimum(corner + extent, sample.size).tolist())
    look = box, flipped, style
    content = digest(sample.content, sample.size, look, code_digest(__file__, "Shot"))
    return Shot(sample.name, sample.path, content, tuple(size.tolist()), points, sample, *look)


def crowding(points: np.ndarray) -> float:
    """How many heads the average head's cell holds."""
    heads = np.bincount((points // PATCH @ (1, SIDE)).astype(int))
    return float(heads @ heads) / max(len(points), 1)
