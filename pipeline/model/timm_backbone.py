"""Any of timm's encoders, with a decoder whose cells may be finer than its patches."""

import math
from pathlib import Path
from typing import Any

import torch
import torch.nn.functional as F
from torch import Tensor, nn

from ..recipe import Encoder
from ..support.errors import UserError
from .backbones import Backbone, upsample

MULTIPLE = 32  # of a convolutional encoder's input sides


def timm_encoder(settings: Encoder, weights: Path | None = None) -> Any:
    """Cut after its last tap. It returns every level up to there: blocks, or stages."""
    import timm  # slow to import

    options: dict = {"img_size": round(settings.tile * settings.scale)} if settings.tile else {}
    if weights:
        options |= {"pretrained": True, "pretrained_cfg_overlay": {"file": str(weights)}}
    levels = tuple(range(max(settings.taps)))
    try:
        encoder: Any = timm.create_model(
            settings.name, features_only=True, out_indices=levels, **options
        )
        if not settings.tile and encoder.pretrained_cfg.get("fixed_input_size"):
            raise ValueError("it takes one size")
        encoder.feature_info.channels()
    except (AssertionError, IndexError, RuntimeError, TypeError, ValueError) as error:
        raise UserError(
            f"encoder {settings.name} cannot be built ({error}). It must be a model of timm's that "
            "has the taps, with a tile if it is a transformer, and else with none."
        ) from error
    return encoder


class TimmBackbone(Backbone):
    """A transformer sees separate tiles of the size it was trained on."""

    mean: Tensor
    std: Tensor

    def __init__(self, settings: Encoder, width: int) -> None:
        super().__init__()
        self.settings, self.channels, self.reduction = settings, (width,), settings.cell
        self.encoder = timm_encoder(settings)
        unit = settings.tile or math.lcm(MULTIPLE, settings.cell)
        self.reach = 0 if settings.tile else unit * math.ceil(self.reach / unit)
        self.window = unit * math.ceil(self.window / settings.scale / unit) + 2 * self.reach
        self.unit = unit
        config, levels = self.encoder.pretrained_cfg, self.encoder.feature_info
        for name in ("mean", "std"):
            self.register_buffer(name, 255 * torch.tensor(config[name]))
        # Each of a tap's cells spreads over split × split of the decoder's.
        strides = [levels.reduction()[tap - 1] / settings.scale for tap in settings.taps]
        self.splits = [math.ceil(stride / settings.cell) for stride in strides]
        self.spread = nn.ModuleList(
            nn.Sequential(nn.LayerNorm(channels), nn.Linear(channels, width * split**2))
            for tap, split in zip(settings.taps, self.splits, strict=True)
            for channels in [levels.channels()[tap - 1]]
        )
        self.mix = nn.Conv2d(width, width, 3, padding=1)

    def load_pretrained(self, weights: Path) -> None:
        self.encoder.load_state_dict(timm_encoder(self.settings, weights).state_dict())

    def train(self, mode: bool = True) -> "TimmBackbone":
        """A few crops would spoil the statistics of the encoder's batch norms."""
        super().train(mode).encoder.eval()
        return self

    def levels(self) -> dict[Tensor, int]:
        """For each of the encoder's weights, the first block or stage that reads it, from 1."""
        side = round(self.unit * self.settings.scale)
        weights, first = list(self.encoder.requires_grad_().parameters()), dict[Tensor, int]()
        for level, maps in enumerate(self.encoder(self.mean.new_zeros(1, 3, side, side)), start=1):
            gradients = torch.autograd.grad(
                maps.sum(), weights, retain_graph=True, allow_unused=True
            )
            first = {
                w: level for w, g in zip(weights, gradients, strict=True) if g is not None
            } | first
        return first

    def forward(self, pixels: Tensor) -> list[Tensor]:
        rows, columns = (
            (side + self.reduction - 1) // self.reduction for side in pixels.shape[1:3]
        )
        return [self._padded_cells(pixels)[:, :rows, :columns].permute(0, 3, 1, 2)]

    def _padded_cells(self, pixels: Tensor) -> Tensor:
        """[B, h, w, width], for the image padded to whole units."""
        (batch, height, width, _), unit, cell = pixels.shape, self.unit, self.reduction
        x = (pixels.to(self.mean.dtype) - self.mean) / self.std
        x = F.pad(x, (0, 0, 0, -width % unit, 0, -height % unit))
        if not self.settings.tile:
            return self._decode(x)
        rows, columns = x.shape[1] // unit, x.shape[2] // unit
        tiles = x.reshape(batch, rows, unit, columns, unit, 3).transpose(2, 3).flatten(0, 2)
        cells = self._decode(tiles).unflatten(0, (batch, rows, columns)).transpose(2, 3)
        return cells.reshape(batch, rows * unit // cell, columns * unit // cell, -1)

    def _decode(self, x: Tensor) -> Tensor:
        """[B, H, W, 3] to [B, H / cell, W / cell, width]."""
        grid = tuple(side // self.reduction for side in x.shape[1:3])
        size = tuple(round(side * self.settings.scale) for side in x.shape[1:3])
        levels = self.encoder(upsample(x.permute(0, 3, 1, 2), size))
        is_last = getattr(self.encoder, "output_fmt", "NCHW") == "NHWC"
        total = x.new_zeros(())
        for tap, split, spread in zip(self.settings.taps, self.splits, self.spread, strict=True):
            maps = spread(levels[tap - 1] if is_last else levels[tap - 1].permute(0, 2, 3, 1))
            total = total + upsample(F.pixel_shuffle(maps.permute(0, 3, 1, 2), split), grid)
        return F.gelu(self.mix(F.gelu(total))).permute(0, 2, 3, 1)
