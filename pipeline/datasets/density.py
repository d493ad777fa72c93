"""Ground-truth density maps, and the HDF5 file that holds a split's."""

from pathlib import Path

import h5py
import numpy as np

from ..images.scaling import Size
from ..recipe import Density
from ..support.files import atomic
from .samples import Split, outside

FORMAT_VERSION = 1
CHUNK = 112  # training reads crops, so maps are stored in squares


def density_map(points: np.ndarray, size: Size, kernel: int, sigma: float) -> np.ndarray:
    """One Gaussian per head, each summing to 1 inside the image: float32 [H, W].

    A head outside the image moves to the nearest pixel inside.
    """
    width, height = size
    offsets = np.arange(kernel) - kernel // 2
    bell = np.exp(-(offsets**2) / (2 * sigma**2))

    def along(centres: np.ndarray, length: int) -> tuple[np.ndarray, np.ndarray]:
        pixels = centres.clip(0, length - 1).astype(np.intp)[:, None] + offsets  # [N, kernel]
        weights = bell * ((pixels >= 0) & (pixels < length))
        return pixels.clip(0, length - 1), weights / weights.sum(axis=1, keepdims=True)

    (xs, across), (ys, down) = along(points[:, 0], width), along(points[:, 1], height)
    pixels = ys[:, :, None] * width + xs[:, None, :]  # [N, kernel, kernel]
    mass = down[:, :, None] * across[:, None, :]
    flat = np.bincount(pixels.ravel(), mass.ravel(), minlength=width * height)
    return flat.reshape(height, width).astype(np.float32)


def holds_density(path: Path, split: Split) -> bool:
    """Whether the file reads whole, and each map sums to its image's heads."""
    try:
        with h5py.File(path, locking=False) as file:
            sums = [file[f"maps/{index}"][()].sum() for index in range(len(split.samples))]
    except (OSError, KeyError, RuntimeError):
        return False
    return np.allclose(sums, split.counts, rtol=1e-4)


def write_density(path: Path, split: Split, settings: Density) -> None:
    """`maps/<i>` belongs to the split's i-th image."""
    with atomic(path) as scratch, h5py.File(scratch, "w") as file:
        file.attrs.update(version=FORMAT_VERSION, kernel=settings.kernel, sigma=settings.sigma)
        for index, sample in enumerate(split.samples):
            values = density_map(sample.points, sample.size, settings.kernel, settings.sigma)
            chunks = tuple(min(CHUNK, side) for side in values.shape)
            stored = file.create_dataset(
                f"maps/{index}", data=values, chunks=chunks, compression="lzf"
            )
            moved = outside(sample.points, sample.size).sum()
            stored.attrs.update(image=sample.name, heads=len(sample.points), moved_inside=moved)
