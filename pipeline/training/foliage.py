"""Drawn hedges and flower beds: the texture that a counter most often takes for a dense crowd."""

import colorsys
from dataclasses import dataclass
from pathlib import Path

import numpy as np
from PIL import Image, ImageDraw

from ..datasets.samples import Sample
from ..images.scaling import Size
from ..support.code import code_digest
from ..support.files import digest

IMAGES = 100
LEAF_LENGTHS = (2.5, 14)  # half-lengths, in pixels
GREENS = (0.17, 0.4)  # hues
FINE = 2  # it is drawn this much larger, for smooth edges


@dataclass(frozen=True, eq=False)
class Foliage(Sample):
    seed: int

    @property
    def photo(self) -> None:
        return None

    def pixels(self, size: Size) -> np.ndarray:
        return np.array(draw_foliage(size, np.random.default_rng(self.seed)))


def foliage(side: int) -> list[Sample]:
    """Square training images with nobody in them."""
    code, nobody = code_digest(__file__, "Foliage"), np.empty((0, 2))
    return [
        Foliage("foliage", Path(), digest(seed, code), (side, side), nobody, seed)
        for seed in range(IMAGES)
    ]


def draw_foliage(size: Size, rng: np.random.Generator) -> Image.Image:
    """Overlapping leaves of one or two greens, sometimes with blossom, under patchy light."""
    length = np.exp(rng.uniform(*np.log(LEAF_LENGTHS)))
    leaves, canvas = int(1.2 * np.prod(size) / length**2), (FINE * size[0], FINE * size[1])
    hues = [*rng.uniform(*GREENS, 2), rng.random()][: rng.integers(1, 4)]
    palette = np.array([colorsys.hsv_to_rgb(hue, *rng.uniform(0.3, (0.9, 1))) for hue in hues])
    patches = rng.uniform(0.4, 1.1, [rng.integers(2, 12)] * 2).astype(np.float32)
    light = np.array(Image.fromarray(patches).resize(canvas)).T  # [W, H]
    centres = rng.integers(canvas, size=(leaves, 2))
    shades = 255 * rng.uniform(0.1, 1.2, leaves) * light[tuple(centres.T)]
    colours = rng.choice(palette, leaves, p=rng.dirichlet([1] * len(hues))) * shades[:, None]
    angles = rng.uniform(0, 2 * np.pi, (leaves, 1)) + np.arange(6) * np.pi / 3
    shape = np.where(np.arange(6) % 3, rng.uniform(0.3, 1), 1)  # two tips and four sides
    radii = FINE * length * rng.lognormal(0, 0.3, (leaves, 1)) * shape
    outlines = centres[:, None] + np.dstack([radii * np.cos(angles), radii * np.sin(angles)])
    image = Image.new("RGB", canvas)
    pen = ImageDraw.Draw(image)
    for outline, colour in zip(outlines, colours.clip(0, 255).astype(int).tolist(), strict=True):
        pen.polygon(outline.ravel().tolist(), tuple(colour))
    return image.resize(size, Image.Resampling.LANCZOS)
