"""The cache of network inputs: one .npy file per image, read lazily.

It holds a frozen encoder's int8 features, or decoded pixels where the encoder is fine-tuned.
"""

import math
from collections.abc import Callable, Iterable
from pathlib import Path
from typing import Any

import numpy as np

from ..datasets.samples import Sample, Split
from ..images.scaling import Size
from ..recipe import Recipe
from ..support.code import code_digest
from ..support.files import digest

HEADER = 128  # bytes before the values of a three-dimensional .npy file

View = tuple[Sample, Size]  # an image at one size


def whole_images(splits: Iterable[Split]) -> list[View]:
    return [(sample, sample.size) for split in splits for sample in split.samples]


def thumbnails(splits: Iterable[Split], side: int) -> list[View]:
    return [(sample, (side, side)) for split in splits for sample in split.samples]


class FeatureCache:
    def __init__(self, store: Path, recipe: Recipe) -> None:
        self.encoder, self.precision = recipe.encoder, recipe.train.precision
        name = f"pixels-{code_digest(__file__, 'Sample')}"
        if self.encoder.cached:
            code = code_digest(__file__, "Sample", "Preprocessor")
            name = f"{self.encoder.name}-{digest(self.encoder.model_dump(), self.precision, code)}"
        self.folder = store / "features" / name

    def preprocessor(self, device: Any, weights: Path | None) -> Callable[[np.ndarray], np.ndarray]:
        """What fills this cache."""
        from ..model.devices import allow_tf32  # torch is slow to import
        from ..model.preprocess import Preprocessor

        allow_tf32(self.precision)
        return Preprocessor(self.encoder, device, weights, self.precision)

    def path(self, sample: Sample, size: Size) -> Path:
        return self.folder / f"{sample.content}-{size[0]}x{size[1]}.npy"

    def load(self, sample: Sample, size: Size | None = None) -> np.ndarray:
        """[h, w, channels]."""
        return np.load(self.path(sample, size or sample.size))

    def crop(self, sample: Sample, left: int, top: int, side: int) -> np.ndarray:
        """At most [side, side, channels], read row by row, which is quicker than mapping."""
        rows, columns, channels = self._shape(sample.size)
        shape = min(side, rows - top), min(side, columns - left), channels
        cells = np.empty(shape, np.int8 if self.encoder.cached else np.uint8)
        with self.path(sample, sample.size).open("rb", buffering=0) as file:
            for y, row in enumerate(cells, top):
                file.seek(HEADER + (y * columns + left) * channels)
                file.readinto(row.data)
        return cells

    def missing(self, views: Iterable[View]) -> list[View]:
        """A file that was cut short, as by an interrupted copy, counts as missing."""
        by_path = {self.path(*view): view for view in views}
        return [
            (sample, size)
            for path, (sample, size) in by_path.items()
            if not path.exists() or path.stat().st_size != HEADER + self.bytes_for(size)
        ]

    def bytes_for(self, size: Size) -> int:
        return math.prod(self._shape(size))

    def _shape(self, size: Size) -> tuple[int, int, int]:
        columns, rows = (math.ceil(side / self.encoder.stride) for side in size)
        return rows, columns, self.encoder.channels
