"""The interface that every method implements.

Inputs are [B, H, W, channels] in cells: pixels, or a frozen encoder's patches.
"""

from abc import ABC, abstractmethod
from typing import Any, ClassVar, NamedTuple, Self

import torch
from torch import Tensor, nn

from ..images.cells import fill_in_tiles, grid_of
from ..recipe import Feature, Recipe, Section
from .backbones import Backbone, upsample
from .devices import autocast

ACTIVATIONS = {"relu": torch.relu, "abs": torch.abs, "softplus": nn.functional.softplus}


class Crops(NamedTuple):
    inputs: Tensor  # [B, H, W, channels]
    density: Tensor  # [B, H, W]: each cell's heads per pixel, times `density.scale`
    points: list[Tensor]  # each crop's heads: [N, 2] as x, y in pixels
    short_sides: list[int]  # of the images that the crops come from, in pixels

    def to(self, device: torch.device) -> "Crops":
        """From pinned memory, a copy need not wait for the GPU's earlier work."""
        inputs, density, *points = (
            t.pin_memory().to(device, non_blocking=True) if device.type == "cuda" else t.to(device)
            for t in (self.inputs, self.density, *self.points)
        )
        return Crops(inputs, density, points, self.short_sides)


class Counter(nn.Module, ABC):
    Options: ClassVar[type[Section]] = Section  # the schema of `methods.<name>.options`
    fixed_shapes = False  # whether `losses` reads no points and runs the same kernels every time
    backbone: Backbone
    reduction = 1  # input cells along one side of an output cell

    def __init__(self, recipe: Recipe) -> None:
        super().__init__()
        self.recipe, self.precision = recipe, recipe.train.precision
        self.options: Any = self.Options(**recipe.method.options)
        self.activation = ACTIVATIONS[recipe.network.output]
        # Turns an input cell's training density into heads.
        self.heads_per_unit = recipe.encoder.stride**2 / recipe.density.scale

    @abstractmethod
    def forward(self, x: Tensor) -> Tensor:
        """Heads in each output cell, [B, h, w]."""

    @abstractmethod
    def losses(self, crops: Crops, subdomain: int) -> dict[str, Tensor]:
        """The weighted terms, whose sum is minimised."""

    def feature(self, x: Tensor, name: Feature = "image", subdomain: int | None = None) -> Tensor:
        """What describes an image for clustering, [B, h, w, C]."""
        with self.mixed_precision():
            parts = self.backbone(x)
        joined = torch.cat([upsample(part, parts[-1].shape[2:]) for part in parts], dim=1)
        return joined.permute(0, 2, 3, 1).float()

    @property
    def device(self) -> torch.device:
        return next(self.parameters()).device

    @property
    def cell(self) -> int:
        """Pixels along one side of an output cell."""
        return self.recipe.encoder.stride * self.reduction

    def channels_last(self) -> Self:
        return self.to(memory_format=torch.channels_last)

    def mixed_precision(self) -> torch.autocast:
        """For the convolutions. Softmax, densities and counts stay outside it."""
        return autocast(self.device, self.precision)

    @torch.inference_mode()
    def heads(self, x: Tensor) -> Tensor:
        """Heads in each output cell of one whole image: [H, W, channels] to [h, w].

        A large image goes in tiles that overlap by the backbone's reach, so seams change nothing.
        """
        heads = torch.empty(grid_of(x.shape, self.reduction), device=x.device)
        window, reach = self.backbone.window, self.backbone.reach
        fill_in_tiles(heads, lambda tile: self(tile[None])[0], x, self.reduction, window, reach)
        return heads
