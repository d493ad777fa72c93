"""DGCC (Du, Deng and Shi, AAAI 2023): the DI and DS branches, their memories and the estimator.

Shapes: B images, P feature positions, C channels.
"""

import functools
import math
from collections.abc import Sequence

import torch
import torch.nn.functional as F
from torch import Tensor, nn

from ..model.backbones import FeatureDecoder, VggPyramid, upsample
from ..model.counter import Counter, Crops
from ..model.losses import hard_region_weights, orthogonality, poisson, reconstruction, transport
from ..model.timm_backbone import TimmBackbone
from ..recipe import Feature, Recipe

READ_BLOCK = 2**21  # memory weights held at once while counting
SMALL_CROP = 1024  # positions up to which L_rec is cheap


class Projection(nn.Linear):
    """A 1 × 1 convolution of the image feature.

    It commutes with bilinear upsampling, so each part is projected at its own scale and the
    concatenated feature is never built.
    """

    def __init__(self, parts: Sequence[int], channels: int) -> None:
        super().__init__(sum(parts), channels, bias=False)
        self.parts = list(parts)

    def forward(self, parts: Sequence[Tensor]) -> Tensor:  # type: ignore[override]
        projected = (
            F.linear(part.permute(0, 2, 3, 1), weight).permute(0, 3, 1, 2)
            for part, weight in zip(parts, self.weight.split(self.parts, dim=1), strict=True)
        )
        total = functools.reduce(torch.add, (upsample(p, parts[-1].shape[2:]) for p in projected))
        return total.to(self.weight.dtype)  # [B, channels, h, w]


class Method(Counter):
    fixed_shapes = True

    def __init__(self, recipe: Recipe) -> None:
        super().__init__(recipe)
        encoder, network, model = recipe.encoder, recipe.network, recipe.model
        if encoder.from_timm:
            self.backbone, self.reduction = TimmBackbone(encoder, network.width), encoder.cell
            self.heads_per_unit *= encoder.cell**2
        elif encoder.cached:
            self.backbone = FeatureDecoder(encoder.channels, network.width)
        else:
            self.backbone = VggPyramid(encoder, network.width)
        parts, channels, self.branches = self.backbone.channels, network.channels, model.branches
        self.logit_scale = channels**-0.5 if network.scaled_logits else 1.0
        self.dropout = nn.Dropout2d(network.dropout)
        self.estimator = Projection(parts if self.branches == "none" else [channels], 1)
        if self.branches != "none":
            self.di_unit = Projection(parts, channels)
            self.dicm = nn.Parameter(torch.randn(model.M, channels))
            # A density mixes the vectors' values, so their spread caps it.
            self.estimator.weight.data *= network.gain
        if self.branches == "both":
            self.ds_unit = Projection(parts, channels)
            self.dscm = nn.Parameter(torch.randn(recipe.K, model.N, channels))

    def forward(self, x: Tensor) -> Tensor:
        """The DI branch alone, with the estimator folded into the memory: one value per vector."""
        parts = self._parts(x)
        if self.branches == "none":
            return self._density(self.estimator(parts), parts, x) * self.heads_per_unit
        values = self.dicm @ self.estimator.weight[0]  # [M]
        keys = self.dicm.T * self.logit_scale  # [C, M]
        queries, most = self._unit(self.di_unit, parts), math.ceil(READ_BLOCK / len(values))
        blocks = [queries] if torch.compiler.is_exporting() else queries.split(most, dim=1)
        scores = torch.cat([(f @ keys).softmax(dim=2) @ values for f in blocks], dim=1)
        return self._density(scores, parts, x) * self.heads_per_unit

    def losses(self, crops: Crops, subdomain: int) -> dict[str, Tensor]:
        """Eq. 4. Each term is a sum over positions, and a mean over the batch."""
        parts, weights = self._parts(crops.inputs), self.recipe.loss
        if self.branches == "none":
            scores = self.estimator(parts)
        else:
            f = self._unit(self.di_unit, parts)
            f_tilde = self.read(f, self.dicm)
            scores = f_tilde @ self.estimator.weight[0]
        density, settings = self._density(scores, parts, crops.inputs), self.recipe.train
        truth = F.avg_pool2d(crops.density, self.reduction)
        errors = (density - truth).square()  # [B, h, w]
        if settings.density_loss == "squared":
            mismatch = errors.sum()
        else:
            between = transport if settings.density_loss == "transport" else poisson
            mismatch = between(density * self.heads_per_unit, truth * self.heads_per_unit)
        terms = {"density": settings.density_weight * mismatch}
        if self.branches != "none" and weights.rec:
            hard = hard_region_weights(errors, self.backbone.reduction // self.reduction, weights.S)
            terms["rec"] = self._rec(f_tilde, f, hard)
        if self.branches == "both":
            z = self._unit(self.ds_unit, parts)
            z_tilde = self.read(z, self.dscm[subdomain])
            if weights.rec:
                terms["rec"] += self._rec(z_tilde, z)
            if weights.orth:
                terms["orth"] = weights.orth * (
                    orthogonality(f_tilde, z_tilde) + orthogonality(f, z)
                )
        return {name: term / len(errors) for name, term in terms.items()}

    def read(self, queries: Tensor, memory: Tensor) -> Tensor:
        """Eq. 1: re-encode each query as a softmax mixture of the memory's vectors."""
        rows, memory = queries.reshape(1, 1, -1, memory.shape[1]).contiguous(), memory[None, None]
        mixed = F.scaled_dot_product_attention(rows, memory, memory, scale=self.logit_scale)
        return mixed.view(queries.shape)

    def feature(self, x: Tensor, name: Feature = "image", subdomain: int | None = None) -> Tensor:
        """Without a sub-domain, z̃ is the mean over all K sets."""
        if name == "image":
            return super().feature(x)
        parts, unit = self._parts(x), self.di_unit if name.startswith("f") else self.ds_unit
        pre = self._unit(unit, parts).unflatten(1, parts[-1].shape[2:])  # [B, h, w, C]
        if name == "f_tilde":
            return self.read(pre, self.dicm)
        if name == "z_tilde":
            sets = self.dscm if subdomain is None else self.dscm[subdomain, None]
            return torch.stack([self.read(pre, memory) for memory in sets]).mean(dim=0)
        return pre

    def _rec(self, re: Tensor, pre: Tensor, weights: Tensor | None = None) -> Tensor:
        """A channel that dropout or the ReLU silenced adds nothing, and passes no gradient on."""
        if pre.is_cpu and pre.shape[1] > SMALL_CROP:  # a GPU would wait for the selection
            live = pre.flatten(0, 1).any(dim=0).nonzero()[:, 0]
            re, pre = re.index_select(2, live), pre.index_select(2, live)
        return self.recipe.loss.rec * reconstruction(re, pre * self.logit_scale, weights)

    def _parts(self, x: Tensor) -> list[Tensor]:
        with self.mixed_precision():
            parts = self.backbone(x)
        return [part.to(self.estimator.weight.dtype) for part in parts]

    def _unit(self, unit: Projection, parts: Sequence[Tensor]) -> Tensor:
        return self.dropout(F.relu(unit(parts))).flatten(2).mT  # [B, P, C]

    def _density(self, scores: Tensor, parts: Sequence[Tensor], x: Tensor) -> Tensor:
        """The estimator's P scores per image, as the output's cells: [B, h, w]."""
        grid = parts[-1].shape[2:]
        padded = tuple(side * self.backbone.reduction // self.reduction for side in grid)
        density = upsample(self.activation(scores).reshape(len(x), 1, *grid), padded)
        rows, columns = (-(-side // self.reduction) for side in x.shape[1:3])
        return density[:, 0, :rows, :columns]
