"""The frozen DINOv2 encoder of the `fast` and `demo` profiles.

Parameter names follow timm's checkpoint, and a test holds the output against timm's model.
That model rounds differently, which training amplifies: it would not reproduce reports/fast.
"""

import functools
import itertools
import math
from collections.abc import Iterator, Sequence

import torch
import torch.nn.functional as F
from torch import Tensor, nn

from ..recipe import PATCH

FEATURE_STEP = 1 / 16  # features are stored as int8 multiples of this
HEAD_WIDTH = 64
PRETRAINED_GRID = 37


@functools.cache
def _imagenet_mean_and_std(device: torch.device) -> Tensor:
    """Kept on the device, since a CUDA graph cannot copy from the host."""
    statistics = [[0.485, 0.456, 0.406], [0.229, 0.224, 0.225]]
    return torch.tensor(statistics, device=device).view(2, 3, 1, 1)


def normalise(pixels: Tensor, multiple: int) -> Tensor:
    """ImageNet-normalise uint8 [B, 3, H, W], and pad with the mean colour to a size multiple."""
    mean, std = _imagenet_mean_and_std(pixels.device)
    height, width = pixels.shape[-2:]
    return F.pad((pixels / 255 - mean) / std, (0, -width % multiple, 0, -height % multiple))


def spans(length: int, longest: int) -> Iterator[slice]:
    """Cut `length` into the fewest near-equal parts of at most `longest`."""
    parts = math.ceil(length / longest)
    return (slice(length * i // parts, length * (i + 1) // parts) for i in range(parts))


class Block(nn.Module):
    def __init__(self, width: int) -> None:
        super().__init__()
        self.norm1, self.norm2 = nn.LayerNorm(width, 1e-6), nn.LayerNorm(width, 1e-6)
        self.attn = nn.ModuleDict(
            {"qkv": nn.Linear(width, 3 * width), "proj": nn.Linear(width, width)}
        )
        self.mlp = nn.ModuleDict(
            {"fc1": nn.Linear(width, 4 * width), "fc2": nn.Linear(4 * width, width)}
        )
        self.ls1 = nn.ParameterDict({"gamma": torch.ones(width)})
        self.ls2 = nn.ParameterDict({"gamma": torch.ones(width)})

    def forward(self, x: Tensor) -> Tensor:  # [1, T, D]
        qkv = self.attn["qkv"](self.norm1(x)).unflatten(2, (3, -1, HEAD_WIDTH))
        mixed = F.scaled_dot_product_attention(*qkv.permute(2, 0, 3, 1, 4))  # [1, heads, T, 64]
        x = x.addcmul(self.attn["proj"](mixed.transpose(1, 2).flatten(2)), self.ls1["gamma"])
        hidden = F.gelu(self.mlp["fc1"](self.norm2(x)))
        return x.addcmul(self.mlp["fc2"](hidden), self.ls2["gamma"])


class FrozenEncoder(nn.Module):
    """A vision transformer, cut after its last tap and run tile by tile."""

    def __init__(self, width: int, taps: Sequence[int], tile: int) -> None:
        super().__init__()
        self.taps, self.tile_cells = taps, tile // PATCH
        self.cls_token = nn.Parameter(torch.zeros(1, 1, width))
        self.pos_embed = nn.Parameter(torch.zeros(1, 1 + PRETRAINED_GRID**2, width))
        self.patch_embed = nn.ModuleDict({"proj": nn.Conv2d(3, width, PATCH, PATCH)})
        self.blocks = nn.ModuleList(Block(width) for _ in range(max(taps)))
        self._positions: dict[tuple[int, int], Tensor] = {}

    def forward(self, pixels: Tensor) -> Tensor:
        """uint8 [H, W, 3] to int8 [⌈H/14⌉, ⌈W/14⌉, taps × D]. Tiles do not overlap."""
        rows, columns = (math.ceil(side / PATCH) for side in pixels.shape[:2])
        channels = len(self.taps) * self.cls_token.shape[2]
        features = pixels.new_empty(rows, columns, channels, dtype=torch.int8)
        for y, x in itertools.product(
            spans(rows, self.tile_cells), spans(columns, self.tile_cells)
        ):
            tile = pixels[y.start * PATCH : y.stop * PATCH, x.start * PATCH : x.stop * PATCH]
            features[y, x] = self.tile_features(tile)
        return features

    def tile_features(self, pixels: Tensor) -> Tensor:
        """`forward` for one tile."""
        values = self.encode_tile(normalise(pixels.permute(2, 0, 1)[None], PATCH))
        return (values / FEATURE_STEP).round().clamp(-127, 127).to(torch.int8)

    def encode_tile(self, tile: Tensor) -> Tensor:
        """[1, 3, H, W] to the layer-normed taps, [h, w, taps × D]."""
        cells = self.patch_embed["proj"](tile)  # [1, D, h, w]
        rows, columns = cells.shape[2:]
        tokens = (cells + self._position(rows, columns)).flatten(2).mT
        x = torch.cat([self.cls_token + self.pos_embed[:, :1], tokens], dim=1)  # [1, 1 + hw, D]
        tapped = []
        for depth, block in enumerate(self.blocks, start=1):
            x = block(x)
            if depth in self.taps:
                tapped.append(F.layer_norm(x[0, 1:], x.shape[2:]))
        return torch.cat(tapped, dim=1).view(rows, columns, -1)

    def _position(self, rows: int, columns: int) -> Tensor:
        if torch.compiler.is_exporting():  # the sizes are symbols
            return self._resized_position(rows, columns)
        if (rows, columns) not in self._positions:
            self._positions[rows, columns] = self._resized_position(rows, columns)
        return self._positions[rows, columns]

    def _resized_position(self, rows: int, columns: int) -> Tensor:
        grid = self.pos_embed[:, 1:].mT.unflatten(2, (PRETRAINED_GRID, PRETRAINED_GRID))
        # Antialiased bicubic resampling is not available on every accelerator.
        resized = F.interpolate(grid.cpu(), (rows, columns), mode="bicubic", antialias=True)
        return resized.to(grid.device)
