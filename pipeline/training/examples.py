"""A source's images as training sees them: random crops, and a held-out set for selection."""

import functools
from collections.abc import Sequence
from typing import Any

import h5py
import numpy as np
import torch
from torch import Tensor

from ..datasets.density import density_map
from ..datasets.samples import Sample, outside
from ..model.counter import Crops
from ..recipe import Recipe
from .cache import FeatureCache
from .restaging import MEAN_COLOUR, Restager
from .shots import shots
from .source import Source

EMPTIEST_OF = 8

Place = tuple[Sample, int, int]  # with a crop's left and top, in cells


class Examples:
    def __init__(self, cache: FeatureCache, source: Source, recipe: Recipe) -> None:
        self.recipe, self.cache = recipe, cache
        self._stride, settings = recipe.encoder.stride, recipe.train
        self._side = settings.crop // self._stride
        self._stored: dict[Sample, tuple[h5py.Group, str]] = {}
        for split, path in zip(source.train, source.density, strict=False):
            maps = h5py.File(path, locking=False)["maps"]
            self._stored |= {sample: (maps, str(i)) for i, sample in enumerate(split.samples)}
        pool = [sample for split in source.train for sample in split.samples]
        order = np.random.default_rng(recipe.seed).permutation(len(pool))
        held_out, kept = np.split(order, [source.held_out(recipe)])
        self.train = [pool[i] for i in sorted(kept)]
        self.validation = [pool[i] for i in sorted(held_out)]
        self.validation += [sample for split in source.selection for sample in split.samples]
        self._shots = [shots(sample, settings.shots) for sample in self.train]
        backgrounds = [sample for split in source.backgrounds for sample in split.samples]
        self.restager = Restager(settings, self.cache.load, backgrounds)
        self._pooled_density = functools.cache(self._pool_density)

    def thumbnail(self, index: int) -> Tensor:
        side = self.recipe.dsdd.thumbnail
        return torch.from_numpy(self.cache.load(self.train[index], (side, side)))

    def some_cells(self) -> Tensor:
        """A sparse grid of cells from about a hundred training images: [N, channels]."""
        grids = (self.cache.load(s)[::5, ::5] for s in self.train[:: len(self.train) // 100 + 1])
        return torch.from_numpy(np.concatenate([grid.reshape(-1, grid.shape[2]) for grid in grids]))

    def draw(self, members: np.ndarray, rng: np.random.Generator, fair: bool = False) -> Crops:
        """A batch of random crops from the given training images.

        Crops over heads teach quickly, but favour the places whose labels happen to be many, and
        so teach overcounting. No `fair` crop is placed that way.
        """
        over_heads = 0 if fair else self.recipe.train.over_heads
        one = self._restaged if self.recipe.train.restages else self._stored_crop
        crops = [one(members, over_heads, rng) for _ in range(self.recipe.train.batch)]
        inputs, density, points, short_sides = zip(*crops, strict=True)
        return Crops(
            torch.from_numpy(np.stack(inputs)),
            torch.from_numpy(np.stack(density) * np.float32(self.recipe.density.scale)),
            [torch.from_numpy(heads).float() for heads in points],
            list(short_sides),
        )

    def _stored_crop(
        self, members: np.ndarray, over_heads: float, rng: np.random.Generator
    ) -> tuple[Any, ...]:
        sample, left, top = self._place(self._pool(members, rng), over_heads, rng)
        return *self._crop(sample, left, top), min(sample.size)

    def _restaged(
        self, members: np.ndarray, over_heads: float, rng: np.random.Generator
    ) -> tuple[Any, ...]:
        pixels, points = self.restager.draw(
            [self.train[index] for index in members], over_heads, rng
        )
        settings, side = self.recipe.density, self._side
        density = density_map(points, (side, side), settings.kernel, settings.sigma)
        return pixels, density, points, side

    def _pool(self, members: np.ndarray, rng: np.random.Generator) -> Sequence[Sample]:
        """The members' shots, or the members themselves."""
        wants_shot = rng.random() < self.recipe.train.from_shots
        taken = [shot for index in members for shot in self._shots[index]] if wants_shot else []
        return taken or [self.train[index] for index in members]

    def _place(self, pool: Sequence[Sample], over_heads: float, rng: np.random.Generator) -> Place:
        """Over a random head, on the emptiest of a few places, or anywhere."""
        settings, chance = self.recipe.train, rng.random()
        if chance < over_heads and any(len(sample.foci) for sample in pool):
            counts = np.array([len(sample.foci) for sample in pool])
            sample = pool[rng.choice(len(pool), p=counts / counts.sum())]
            head = rng.choice(sample.foci) // self._stride
            left, top = (head - rng.integers(self._side, size=2)).clip(0, self._room(sample))
            return sample, int(left), int(top)
        indices = rng.choice(len(pool), EMPTIEST_OF if 1 - chance <= settings.over_gaps else 1)
        places = [(pool[i], *rng.integers(self._room(pool[i]) + 1)) for i in indices]  # type: ignore[call-overload, misc]
        return min(places, key=lambda place: len(self._heads(*place)))

    def _room(self, sample: Sample) -> np.ndarray:
        """The largest left and top of a crop."""
        return (-(-np.array(sample.size) // self._stride) - self._side).clip(0)

    def _heads(self, sample: Sample, left: int, top: int) -> np.ndarray:
        pixels = self.recipe.train.crop
        points = sample.points.clip(0, np.subtract(sample.size, 0.5))
        points -= left * self._stride, top * self._stride
        return points[~outside(points, (pixels, pixels))]

    def _crop(self, sample: Sample, left: int, top: int) -> tuple[np.ndarray, ...]:
        """An image smaller than the crop is padded with emptiness."""
        side, frozen = self._side, self.recipe.encoder.cached
        window = np.s_[top : top + side, left : left + side]
        cells = self.cache.crop(sample, left, top, side)
        inputs = _padded(cells, side, 0 if frozen else MEAN_COLOUR)
        density = self._pooled_density(sample) if frozen else self._density(sample)
        return inputs, _padded(density[window], side, 0), self._heads(sample, left, top)

    def _density(self, sample: Sample) -> np.ndarray | h5py.Dataset:
        """Heads per pixel, [H, W]. A stored map is read only where it is sliced."""
        if sample in self._stored:
            maps, key = self._stored[sample]
            return maps[key]
        settings = self.recipe.density
        return density_map(sample.points, sample.size, settings.kernel, settings.sigma)

    def _pool_density(self, sample: Sample) -> np.ndarray:
        """Each cell's mean, [h, w]: small enough to keep."""
        sums = self._density(sample)[()]
        for axis in (1, 0):
            sums = np.add.reduceat(sums, np.arange(0, sums.shape[axis], self._stride), axis)
        return sums / self._stride**2


def _padded(values: np.ndarray, side: int, fill: int | tuple[int, ...]) -> np.ndarray:
    if values.shape[:2] == (side, side):
        return values
    square = np.full((side, side, *values.shape[2:]), fill, values.dtype)
    square[: values.shape[0], : values.shape[1]] = values
    return square
