"""MAN (Lin, Ma, Ji, Wang and Hong, CVPR 2022). With the `agree` gradient it is DG-MAN."""

import math
from typing import Annotated

import torch
import torch.nn.functional as F
from pydantic import Field
from torch import Tensor, nn

from ..model.backbones import upsample
from ..model.counter import Crops
from ..recipe import Count, Recipe, Weight
from .bl import BayesianOptions
from .bl import Method as BayesianLoss

HEADS, DROPOUT, GLOBAL_SHARE = 2, 0.1, 0.1


class ManOptions(BayesianOptions):
    layers: Count
    kept: Annotated[float, Field(gt=0, le=1)]
    regularisation: Weight


def learnable_region(first: Tensor, second: Tensor) -> Tensor:
    """The chance that each cell lies in the box between two random corners, all [..., h, w]."""

    def before(p: Tensor) -> Tensor:
        return p.cumsum(-1).cumsum(-2)

    def after(p: Tensor) -> Tensor:
        return before(p.flip(-1, -2)).flip(-1, -2)

    return before(first) * after(second) + after(first) * before(second)


def attention_regularisation(regions: Tensor, tokens: Tensor) -> Tensor:
    """Σ (1 − cosine) between each token's pooled region and their mean. [B, T, T], [B, T, C]."""
    pooled = regions @ tokens
    return (1 - F.cosine_similarity(pooled, pooled.mean(dim=1, keepdim=True), dim=2)).sum(1).mean()


def instance_attention(residuals: Tensor, kept: float) -> Tensor:
    """Drops the heads that fit worst, as likely to be mislabelled. The background always counts."""
    heads = residuals[:-1]
    return heads.topk(math.ceil(kept * len(heads)), largest=False).values.sum() + residuals[-1]


class Layer(nn.Module):
    """A post-norm transformer layer with global attention and learnable region attention."""

    def __init__(self, width: int) -> None:
        super().__init__()
        self.project, self.merge = nn.Linear(width, 9 * width), nn.Linear(width, width)
        self.feed = nn.Sequential(
            nn.Linear(width, 4 * width), nn.ReLU(), nn.Dropout(DROPOUT), nn.Linear(4 * width, width)
        )
        self.norm1, self.norm2 = nn.LayerNorm(width), nn.LayerNorm(width)
        self.dropout = nn.Dropout(DROPOUT)
        for linear in (self.project, self.merge):
            nn.init.xavier_uniform_(linear.weight)
            nn.init.zeros_(linear.bias)

    def forward(self, x: Tensor, grid: torch.Size) -> tuple[Tensor, Tensor]:
        """[B, T, C] to the same, and each token's region, [B, T, T]."""
        projected = self.project(x).unflatten(2, (9, HEADS, -1)).permute(2, 0, 3, 1, 4)
        wide, local, *corners = projected[:4] @ projected[4:8].mT  # [B, heads, T, T] each
        regions = learnable_region(*(c.softmax(3).unflatten(3, grid) for c in corners)).flatten(3)
        logits = (GLOBAL_SHARE * wide + regions * local) / math.sqrt(projected.shape[-1])
        mixed = (self.dropout(logits.softmax(3)) @ projected[8]).transpose(1, 2).flatten(2)
        x = self.norm1(x + self.dropout(self.merge(mixed)))
        return self.norm2(x + self.dropout(self.feed(x))), regions.sum(dim=1)


class Method(BayesianLoss):
    Options = ManOptions

    def __init__(self, recipe: Recipe) -> None:
        super().__init__(recipe)
        self.reduction = self.backbone.reduction
        width = self.backbone.channels[0]
        self.layers = nn.ModuleList(Layer(width) for _ in range(self.options.layers))

    def forward(self, x: Tensor) -> Tensor:
        return self._attend(x)[0]

    def losses(self, crops: Crops, subdomain: int) -> dict[str, Tensor]:
        maps, regularisation = self._attend(crops.inputs)
        kept = [instance_attention(r, self.options.kept) for r in self.residuals(maps, crops)]
        return {
            "instance": torch.stack(kept).mean(),
            "regularisation": self.options.regularisation * regularisation,
        }

    def _attend(self, x: Tensor) -> tuple[Tensor, Tensor]:
        with self.mixed_precision():
            (fine,) = self.backbone(x)
        coarse = F.max_pool2d(fine.float(), 2, ceil_mode=True)
        tokens, regularisation = coarse.flatten(2).mT, coarse.new_zeros(())
        for layer in self.layers:
            attended, regions = layer(tokens, coarse.shape[2:])
            if self.training:
                regularisation = regularisation + attention_regularisation(regions, tokens)
            tokens = attended
        feature = upsample(tokens.mT.reshape(coarse.shape), fine.shape[2:], corners=True)
        if self.recipe.encoder.cached:  # it cannot learn to pack fine detail into coarse tokens
            feature = feature + fine
        return self.estimate(feature, x), regularisation
