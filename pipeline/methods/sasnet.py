"""SASNet (Song, Wang, Wang, Tai, Wang, Li, Wu and Ma, AAAI 2021)."""

import math

import torch
import torch.nn.functional as F
from torch import Tensor, nn

from ..model.backbones import Backbone, FeatureDecoder, VggPyramid
from ..model.counter import Counter, Crops
from ..recipe import Count, Encoder, Recipe, Section, Weight
from ..support.errors import UserError


class SasnetOptions(Section):
    patch: Count
    confidence: Weight
    hard: Weight


def confidence_loss(logits: Tensor, errors: Tensor) -> Tensor:
    """A patch's best level is labelled 1, and its worst 0. Both are [B, levels, h, w]."""
    best, worst = (logits.gather(1, pick(errors, 1, True)) for pick in (torch.argmin, torch.argmax))
    return (F.softplus(-best).mean() + F.softplus(worst).mean()) / 2


def hard_cells(errors: Tensor) -> Tensor:
    """Pyramid region awareness: cells that err the same way as every quadrant they lie in.

    Takes signed errors, [B, 1, H, W].
    """
    height, width = errors.shape[2:]
    hard = errors != 0
    for level in range(1, math.ceil(math.log2(max(height, width)))):
        side = math.ceil(max(height, width) / 2**level)
        regions = F.interpolate(F.avg_pool2d(errors, side, ceil_mode=True), scale_factor=side)
        hard &= regions[:, :, :height, :width].sign() == errors.sign()
    return hard


class TapLevels(Backbone):
    """A frozen encoder has one resolution, so its taps stand in for the scales."""

    reduction, reach, window = FeatureDecoder.reduction, FeatureDecoder.reach, FeatureDecoder.window

    def __init__(self, encoder: Encoder, width: int) -> None:
        super().__init__()
        self.channels = (width,) * len(encoder.taps)
        firsts = reversed(range(0, encoder.channels, encoder.width))
        self.levels = nn.ModuleList(FeatureDecoder(encoder.width, width, first) for first in firsts)

    def forward(self, features: Tensor) -> list[Tensor]:
        parts: list[Tensor] = []
        for level in self.levels:
            parts.append(level(features)[0] + (parts[-1] if parts else 0))
        return parts


class Branches(nn.Module):
    """A feature joined with its 1 × 1, 3 × 3 and 5 × 5 views."""

    def __init__(self, width: int) -> None:
        super().__init__()

        def unit(before: int, after: int, side: int) -> list[nn.Module]:
            convolution = nn.Conv2d(before, after, side, padding=side // 2, bias=False)
            return [convolution, nn.BatchNorm2d(after, 1e-3), nn.ReLU(inplace=True)]

        self.branches = nn.ModuleList(
            nn.Sequential(*unit(width, width // 2, 1), *unit(width // 2, width, side))
            for side in (1, 3, 5)
        )

    def forward(self, x: Tensor) -> Tensor:
        return torch.cat([x, *(branch(x) for branch in self.branches)], dim=1)


class Method(Counter):
    Options = SasnetOptions
    fixed_shapes = True

    def __init__(self, recipe: Recipe) -> None:
        super().__init__(recipe)
        encoder, width = recipe.encoder, recipe.network.width
        self.patch = max(1, self.options.patch // encoder.stride)  # in cells
        if encoder.from_timm:
            raise UserError(f"SASNet has no scales on {encoder.name}: use dinov2-s or a VGG")
        if encoder.cached:
            self.backbone = TapLevels(encoder, width)
        else:
            self.backbone = VggPyramid(encoder, width, stages=5)
            self.backbone.reach, self.backbone.window = 256, 1152  # it works at full resolution
        widths, views = self.backbone.channels, 1 if encoder.cached else 4
        self.branches = nn.ModuleList(nn.Identity() if views == 1 else Branches(w) for w in widths)
        self.estimators = nn.ModuleList(nn.Conv2d(views * w, 1, 1) for w in widths)
        self.judges = nn.ModuleList(
            nn.Sequential(nn.Conv2d(w, w // 2, 1), nn.ReLU(), nn.Conv2d(w // 2, 1, 1))
            for w in widths
        )

    def forward(self, x: Tensor) -> Tensor:
        return self._levels(x)[0][:, 0] * self.heads_per_unit

    def losses(self, crops: Crops, subdomain: int) -> dict[str, Tensor]:
        fused, levels, logits = self._levels(crops.inputs)
        errors, level_errors = fused - crops.density[:, None], levels - crops.density[:, None]
        by_patch = F.avg_pool2d(level_errors.detach(), self.patch, ceil_mode=True).abs()
        return {
            "density": level_errors.square().mean(dim=(0, 2, 3)).sum(),
            "confidence": self.options.confidence * confidence_loss(logits, by_patch),
            "pyramid": (errors.square() * (1 + self.options.hard * hard_cells(errors))).mean(),
        }

    def _levels(self, x: Tensor) -> tuple[Tensor, Tensor, Tensor]:
        """The fused density, each level's density, and each level's confidence logit by patch."""
        height, width = x.shape[1:3]
        grid = math.ceil(height / self.patch), math.ceil(width / self.patch)
        densities, logits = [], []
        with self.mixed_precision():
            parts = self.backbone(x)
        for part, branches, estimator, judge in zip(
            parts, self.branches, self.estimators, self.judges, strict=True
        ):
            with self.mixed_precision():
                views = branches(part)
            density = self.activation(estimator(views.float()))
            densities.append(F.interpolate(density, parts[-1].shape[2:])[:, :, :height, :width])
            logits.append(judge(F.adaptive_avg_pool2d(part.float(), grid)))
        levels, confidence = torch.cat(densities, dim=1), torch.cat(logits, dim=1)
        weights = F.interpolate(confidence.sigmoid().softmax(dim=1), scale_factor=self.patch)
        return (levels * weights[:, :, :height, :width]).sum(1, keepdim=True), levels, confidence
