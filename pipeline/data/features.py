"""The cache of network inputs: one .npy file per image, read lazily.

It holds a frozen encoder's int8 features, or decoded pixels where the encoder is fine-tuned.
"""

import math
import mmap
from collections.abc import Iterable
from pathlib import Path

import numpy as np

from pipeline.data.images import Size
from pipeline.data.samples import Sample, Split
from pipeline.files import digest
from pipeline.recipe import Encoder
from pipeline.store import code_digest

View = tuple[Sample, Size]  # an image at one size


def whole_images(splits: Iterable[Split]) -> list[View]:
    return [(sample, sample.size) for split in splits for sample in split.samples]


def thumbnails(splits: Iterable[Split], side: int) -> list[View]:
    return [(sample, (side, side)) for split in splits for sample in split.samples]


class FeatureCache:
    def __init__(self, store: Path, encoder: Encoder) -> None:
        code = code_digest("data/images.py", "model/vit.py", "preprocess.py")
        self.encoder = encoder
        name = f"{encoder.name}-{digest(encoder.model_dump(), code)}"
        self.folder = store / "features" / (name if encoder.frozen else f"pixels-{code}")

    def path(self, sample: Sample, size: Size) -> Path:
        return self.folder / f"{sample.content}-{size[0]}x{size[1]}.npy"

    def load(self, sample: Sample, size: Size | None = None) -> np.ndarray:
        """[h, w, channels], memory-mapped."""
        size = size or sample.size
        with self.path(sample, size).open("rb") as file:
            mapped = mmap.mmap(file.fileno(), 0, access=mmap.ACCESS_COPY)
        # The values end the file. Parsing its header would take longer than reading a crop.
        values = np.frombuffer(mapped, np.int8 if self.encoder.frozen else np.uint8)
        return values[-self.bytes_for(size) :].reshape(self._shape(size))

    def missing(self, views: Iterable[View]) -> list[View]:
        by_path = {self.path(*view): view for view in views}
        return [view for path, view in by_path.items() if not path.exists()]

    def bytes_for(self, size: Size) -> int:
        return math.prod(self._shape(size))

    def _shape(self, size: Size) -> tuple[int, int, int]:
        columns, rows = (math.ceil(side / self.encoder.stride) for side in size)
        return rows, columns, self.encoder.channels
