"""From pixels to the network's input, for training, evaluation and counting alike."""

from pathlib import Path

import numpy as np
import torch
from torch import nn

from ..recipe import Encoder, Precision
from .devices import autocast, uses_bfloat16
from .pretrained import load_pretrained
from .vit import FrozenEncoder


class Preprocessor:
    """Applies a frozen encoder. A fine-tuned one is part of the network, and takes the pixels."""

    def __init__(
        self,
        encoder: Encoder,
        device: torch.device,
        folder: Path | None,
        precision: Precision = "auto",
    ) -> None:
        self.device, self.precision = device, precision
        self.frozen: nn.Module = nn.Identity()
        if encoder.cached and encoder.tile:
            with torch.random.fork_rng(devices=[]):
                torch.default_generator.manual_seed(0)  # the tiny encoder is its initial weights
                self.frozen = FrozenEncoder(encoder.width, encoder.taps, encoder.tile)
            load_pretrained(self.frozen, encoder, folder)
        self.frozen.to(device).requires_grad_(False)
        if uses_bfloat16(device, precision):  # cast once, not for every tile
            for layer in self.frozen.modules():
                if isinstance(layer, nn.Linear):
                    layer.bfloat16()

    def __call__(self, pixels: np.ndarray) -> np.ndarray:
        """uint8 [H, W, 3] to cells, [h, w, channels]."""
        with torch.inference_mode(), autocast(self.device, self.precision):
            return self.frozen(torch.from_numpy(pixels).to(self.device)).cpu().numpy()
