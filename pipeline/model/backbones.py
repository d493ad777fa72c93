"""The trained layers between a network's input and its image feature."""

import itertools

import torch
import torch.nn.functional as F
from torch import Tensor, nn

from ..recipe import Encoder
from .vit import FEATURE_STEP, normalise
from .winograd import Convolution


def upsample(maps: Tensor, size: torch.Size | tuple[int, ...], corners: bool = False) -> Tensor:
    if maps.shape[2:] == size:
        return maps
    return F.interpolate(maps, size, mode="bilinear", align_corners=corners)


def convolutions(*channels: int, batch_norm: bool = False) -> nn.Sequential:
    """3 × 3 convolutions with ReLU through the given widths."""
    layers = nn.Sequential()
    for before, after in itertools.pairwise(channels):
        norm = [nn.BatchNorm2d(after)] if batch_norm else []
        layers.extend([Convolution(before, after), *norm, nn.ReLU(inplace=True)])
    return layers


class Backbone(nn.Module):
    """From [B, H, W, channels] to the image feature's parts: [B, C, h, w], finest last."""

    channels: tuple[int, ...]  # of each part
    reduction: int  # input cells along one side of a cell of the finest part
    reach = 192  # no input cell further away changes an output; a multiple of 32
    window = 1664  # side of the largest square that is counted in one piece; likewise


class Vgg(nn.Module):
    """VGG's five stages, with torchvision's parameter names."""

    def __init__(self, encoder: Encoder) -> None:
        super().__init__()
        self.channels = [encoder.width * factor for factor in (1, 2, 4, 8, 8)]
        depths = (2, 2, 4, 4, 4) if encoder.name == "vgg19" else (2, 2, 3, 3, 3)
        self.features = nn.Sequential()
        for before, width, depth in zip([3, *self.channels], self.channels, depths, strict=False):
            stage = convolutions(before, *[width] * depth, batch_norm=encoder.name == "vgg16-bn")
            self.features.extend([*stage, nn.MaxPool2d(2)])
        if encoder.name == "tiny-vgg":  # it loads no weights, and the default ones lose the signal
            for layer in self.features:
                if isinstance(layer, nn.Conv2d):
                    nn.init.dirac_(layer.weight)

    def forward(self, pixels: Tensor, stages: int, multiple: int = 16) -> list[Tensor]:
        """The outputs of the last `stages` stages, deepest first: strides 16, 8, 4, 2 and 1."""
        x = normalise(pixels.permute(0, 3, 1, 2), multiple).to(next(self.parameters()).dtype)
        x, outputs = x.contiguous(memory_format=torch.channels_last), []
        pools = [layer for layer in self.features if isinstance(layer, nn.MaxPool2d)]
        for layer in self.features[:-1]:
            if layer in pools[-stages:]:
                outputs.append(x)
            x = layer(x)
        return [x, *reversed(outputs)]


class VggPyramid(Backbone):
    """VGG and a top-down decoder. With three stages it is the paper's encoder and decoder."""

    def __init__(self, encoder: Encoder, width: int, stages: int = 3) -> None:
        super().__init__()
        self.encoder = Vgg(encoder)
        blocks = [(8 * width, 4 * width), (4 * width, 2 * width), (2 * width, width)]
        blocks = [*blocks, (width, width // 2), (width // 2, width // 2)][:stages]
        self.channels, self.reduction = tuple(out for _, out in blocks), 2 ** (5 - stages)
        joined = zip((0, *self.channels), self.encoder.channels[::-1], blocks, strict=False)
        self.decoder = nn.ModuleList(
            convolutions(deep + tap, *block) for deep, tap, block in joined
        )

    def forward(self, pixels: Tensor) -> list[Tensor]:
        parts: list[Tensor] = []
        for block, x in zip(self.decoder, self.encoder(pixels, len(self.decoder)), strict=True):
            parts.append(block(torch.cat([upsample(parts[-1], x.shape[2:]), x], 1) if parts else x))
        return parts


class FeatureDecoder(Backbone):
    """A small decoder on the given channels of a frozen encoder's int8 features."""

    reduction, reach, window = 1, 16, 160
    scale: Tensor
    shift: Tensor

    def __init__(self, channels: int, width: int, first: int = 0) -> None:
        super().__init__()
        self.channels, self.inputs = (width,), slice(first, first + channels)
        self.register_buffer("scale", torch.full([channels], FEATURE_STEP))
        self.register_buffer("shift", torch.zeros(channels))
        self.narrow, self.norm = nn.Linear(channels, width), nn.LayerNorm(width)
        self.mix = nn.Conv2d(width, width, 3, padding=1)

    def calibrate(self, cells: Tensor) -> None:
        """Standardise each channel by the source's [N, channels], which speeds up learning."""
        spread, mean = torch.std_mean(cells[:, self.inputs].float(), dim=0)
        self.scale.copy_(1 / (spread + 1))
        self.shift.copy_(-mean * self.scale)

    def forward(self, features: Tensor) -> list[Tensor]:
        x = features[..., self.inputs].to(self.scale.dtype).mul_(self.scale).add_(self.shift)
        x = F.gelu(self.norm(self.narrow(x)))  # [B, h, w, width]
        return [F.gelu(self.mix(x.permute(0, 3, 1, 2)))]
