"""A model as the pipeline saves it, on torch."""

from collections.abc import Callable, Generator, Iterable
from pathlib import Path

import numpy as np

from ...methods._loading import load_model
from ...model.devices import list_devices
from ...model.parallel import exclusive_use, parallel_map
from ...model.preprocess import Preprocessor
from ...recipe import Precision
from ...training.predict import head_map
from ..onnx_file import Description

DEFAULT_MEGAPIXELS = 2.0


class TorchRuntime:
    """Without a `precision`, the network computes as it was trained."""

    def __init__(
        self, path: Path, device: str, encoder: Path | None, precision: Precision | None = None
    ) -> None:
        self.device = list_devices(device)[0]
        self.counter = counter = load_model(path).to(self.device)
        counter.precision = precision or counter.precision
        recipe, backbone = counter.recipe, counter.backbone
        self.preprocess = Preprocessor(recipe.encoder, self.device, encoder, counter.precision)
        self.about = Description(
            counter.cell,
            recipe.megapixels or DEFAULT_MEGAPIXELS,
            backbone.window * recipe.encoder.stride,
            backbone.reach * recipe.encoder.stride,
        )

    def heads(self, pixels: np.ndarray) -> np.ndarray:
        """uint8 [H, W, 3] to heads in each cell, [h, w]."""
        with exclusive_use(self.device):
            return head_map(self.counter, self.preprocess(pixels))

    def map[Item, Result](
        self, work: Callable[[Item], Result], items: Iterable[Item], most: int
    ) -> Generator[Result, None, None]:
        return parallel_map(work, items, most, self.device)
