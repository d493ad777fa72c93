"""Crops for an encoder that reads pixels, restaged as other cameras would have seen them.

Crowd datasets hold sharp photos of many people. Most cameras show a few, poorly, among things
that are not people.
"""

import math
from collections.abc import Callable, Sequence
from typing import NamedTuple

import numpy as np
from PIL import Image, ImageFilter

from ..datasets.samples import Sample, outside
from ..recipe import Train
from .looks import restyled
from .shots import crowding

MEAN_COLOUR = (124, 116, 104)  # ImageNet's, which normalises to zero
PATCHES, PATCH_SIDES = 8, (0.05, 0.4)  # most pasted into one crop; as shares of its side
IN_ROWS, MOTIFS = 1 / 3, (10, 70)  # share of backgrounds repeated like seats; a seat's pixels
MOST_CROWDED = 5  # heads in the average head's cell, past which a shrunk crowd is mere texture
CANDIDATES = 256  # background crops whose false counts are measured before each epoch


class Crop(NamedTuple):
    image: Image.Image
    points: np.ndarray  # [N, 2]


class Restager:
    def __init__(
        self, settings: Train, load: Callable[[Sample], np.ndarray], backgrounds: Sequence[Sample]
    ) -> None:
        self.settings, self.load, self.backgrounds = settings, load, backgrounds
        self._seeds, self._odds = np.empty(0, int), np.empty(0)

    def mine(self, count: Callable[[np.ndarray], float], rng: np.random.Generator) -> None:
        """Draws new background crops, which then come up in proportion to their false counts."""
        self._seeds = rng.integers(2**63, size=min(CANDIDATES, 4 * len(self.backgrounds)))
        false = np.sqrt([count(np.array(self._background(seed).image)) for seed in self._seeds])
        self._odds = (false + 1e-6) / (false + 1e-6).sum()

    def draw(
        self, pool: Sequence[Sample], over_heads: float, rng: np.random.Generator
    ) -> tuple[np.ndarray, ...]:
        """uint8 [crop, crop, 3], and its heads."""
        settings, chance = self.settings, rng.random()
        if chance < settings.backgrounds:
            image, points = self._background(rng.choice(self._seeds, p=self._odds))
        elif chance < settings.backgrounds + settings.pasted:
            image, points = self._pasted(pool, rng)
        else:
            image, points = self._zoomed(pool, rng, rng.random() < over_heads)
        return np.array(restyled(image, settings.toning, settings.degraded, rng)), points

    def _zoomed(
        self, pool: Sequence[Sample], rng: np.random.Generator, over_head: bool, far: bool = False
    ) -> Crop:
        """Zooms near 1 are the likeliest, and those at the ends of `train.zoom` the rarest."""
        side, (least, most) = self.settings.crop, np.log(self.settings.zoom or (1, 1))
        zoom = math.exp(rng.triangular(least, least * far, most * (not far) + 1e-9))
        heads = np.sqrt([len(sample.foci) * over_head for sample in pool])
        sample = pool[rng.choice(len(pool), p=heads / heads.sum() if heads.any() else None)]
        place = rng.choice(sample.foci) if heads.any() else rng.random(2) * sample.size
        offset = rng.random(2) if heads.any() else 0.5
        while True:
            extent = np.minimum(side / zoom, sample.size)
            corner = (place - offset * extent).clip(0, sample.size - extent)
            size = (extent * zoom).round().clip(1).astype(int)
            points = (sample.points.clip(0, np.subtract(sample.size, 0.5)) - corner) * size / extent
            points = points[~outside(points, tuple(size))]
            if zoom >= 1 or crowding(points) <= MOST_CROWDED:
                break
            zoom *= 1.25
        box = (*corner, *np.minimum(corner + extent, sample.size))
        part = Image.fromarray(self.load(sample)).resize(tuple(size), Image.Resampling.BICUBIC, box)
        image = Image.new("RGB", (side, side), MEAN_COLOUR)
        image.paste(part)
        return Crop(image, points)

    def _background(self, seed: np.integer) -> Crop:
        rng = np.random.default_rng(seed)
        crop = self._zoomed(self.backgrounds, rng, over_head=False)
        return crop._replace(image=_in_rows(crop.image, rng)) if rng.random() < IN_ROWS else crop

    def _pasted(self, pool: Sequence[Sample], rng: np.random.Generator) -> Crop:
        """A few people, cut out with their surroundings, on emptier ground."""
        grounds = self.backgrounds if self.backgrounds and rng.random() < 0.5 else pool
        tried = (self._zoomed(grounds, rng, over_head=False) for _ in range(3))
        image, points = min(tried, key=lambda crop: len(crop.points))
        # The sparser of two images, seen from afar, shows people who stand alone.
        sparse = min(
            (pool[i] for i in rng.integers(len(pool), size=2).tolist()), key=lambda s: len(s.points)
        )
        people, side = self._zoomed([sparse], rng, over_head=True, far=True), self.settings.crop
        for _ in range(rng.integers(PATCHES) + 1):
            size = (side * np.exp(rng.uniform(*np.log(PATCH_SIDES))) * np.array([0.7, 1])).astype(
                int
            )
            # A patch of bare ground keeps its edges from giving a head away.
            on_head = len(people.points) and rng.random() < 0.8
            head = rng.choice(people.points) if on_head else rng.random(2) * side
            corner = (head - size * (0.5, 0.3)).clip(0, side - size).astype(int)
            place = rng.integers(side - size + 1)
            mask = Image.new("L", tuple(size))
            mask.paste(255, (1, 1, size[0] - 1, size[1] - 1))
            patch = _cut(people.image, corner, size)
            image.paste(patch, (place[0], place[1]), mask.filter(ImageFilter.BoxBlur(1)))
            brought = people.points[~outside(people.points - corner, tuple(size))] - corner + place
            points = np.vstack([points[outside(points - place, tuple(size))], brought])
        return Crop(image, points)


def _cut(image: Image.Image, corner: np.ndarray, size: np.ndarray) -> Image.Image:
    return image.crop((*corner.tolist(), *(corner + size).tolist()))  # Pillow refuses NumPy's ints


def _in_rows(image: Image.Image, rng: np.random.Generator) -> Image.Image:
    """A part of the image, shrunk and repeated in rows that grow towards the bottom."""
    side, rows = image.width, image.copy()
    corner = rng.integers(side // 2, size=2)
    motif = _cut(image, corner, rng.integers(side // 4, side // 2 + 1, 2))
    size, growth = math.exp(rng.uniform(*np.log(MOTIFS))), rng.uniform(1, 1.25)
    gap, top = rng.uniform(1, 1.5), -rng.random() * size
    while top < side:
        seat = motif.resize((round(size), round(size)))
        for left in np.arange(-rng.random() * size, side, gap * size):
            rows.paste(seat, (round(left), round(top)))
        top, size = top + size * rng.uniform(0.8, 1.2), size * growth
    return rows
