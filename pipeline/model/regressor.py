"""The network that BL, DM-Count and MAN share: one coarse map of heads."""

import torch
from torch import Tensor, nn

from ..recipe import Encoder, Recipe
from .backbones import Backbone, FeatureDecoder, Vgg, convolutions, upsample
from .counter import Counter
from .timm_backbone import TimmBackbone


class VggTop(Backbone):
    """VGG's last stage alone."""

    reduction = 16

    def __init__(self, encoder: Encoder) -> None:
        super().__init__()
        self.encoder = Vgg(encoder)
        self.channels = (self.encoder.channels[-1],)

    def forward(self, pixels: Tensor) -> list[Tensor]:
        return self.encoder(pixels, stages=1, multiple=32)


class Regressor(Counter):
    """On VGG, the published head at stride 8. Otherwise DGCC's decoder."""

    def __init__(self, recipe: Recipe) -> None:
        super().__init__(recipe)
        encoder, width = recipe.encoder, recipe.network.width
        if encoder.from_timm:
            self.backbone, self.head = TimmBackbone(encoder, width), nn.Sequential()
            self.reduction = encoder.cell
            self.heads_per_unit *= encoder.cell**2
        elif encoder.cached:
            self.backbone, self.head = FeatureDecoder(encoder.channels, width), nn.Sequential()
        else:
            self.backbone, self.reduction, self.heads_per_unit = VggTop(encoder), 8, 1
            self.head = convolutions(self.backbone.channels[0], 2 * width, width)
        self.estimator = nn.Conv2d(width, 1, 1)

    def forward(self, x: Tensor) -> Tensor:
        with self.mixed_precision():
            (feature,) = self.backbone(x)
        return self.estimate(feature, x)

    def estimate(self, feature: Tensor, x: Tensor) -> Tensor:
        """The backbone's [B, C, h, w] for input `x`, to heads per output cell."""
        size = tuple(side * self.backbone.reduction // self.reduction for side in feature.shape[2:])
        with self.mixed_precision():
            feature = self.head(upsample(feature, size, corners=True))
        heads = self.activation(self.estimator(feature.float()))[:, 0] * self.heads_per_unit
        rows, columns = (-(-side // self.reduction) for side in x.shape[1:3])
        return heads[:, :rows, :columns]


def squared_distances(points: Tensor, heads: Tensor, cell: int) -> Tensor:
    """From each of [N, 2] points to the centre of each cell of a [h, w] map, in pixels: [N, hw]."""
    ys, xs = ((torch.arange(side, device=heads.device) + 0.5) * cell for side in heads.shape)
    down, across = (points[:, 1:] - ys).square(), (points[:, :1] - xs).square()
    return (down[:, :, None] + across[:, None, :]).flatten(1)
