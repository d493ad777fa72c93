"""DGCC's losses, as sums over positions: Eq. 2 and 3, and two other kinds of L_den."""

import math
from typing import Any

import torch
import torch.nn.functional as F
from torch import Tensor

CPU_BLOCK, GPU_BLOCK = 2**21, 2**26  # entries of the P × P matrix held at once
BLUR, ROUNDS = 0.2, 30  # Sinkhorn's regularisation in squared cells, and its iterations
MOVING_COST = 20  # of a crop's whole crowd by one cell, in miscounted heads
REGIONS, FEW_HEADS = (1, 4, 16), 4  # the Poisson loss: sides in cells, and a sparse crop's count


class Reconstruction(torch.autograd.Function):
    """Eq. 2: Σⱼ wⱼ (log Σᵢ exp(reᵢ · preⱼ) − reⱼ · preⱼ), for [B, P, C] features.

    One sweep over blocks of j gives the value and both gradients, so P × P is never held.
    """

    @staticmethod
    def forward(context: Any, re: Tensor, pre: Tensor, weights: Tensor) -> Tensor:
        batch, positions, _ = pre.shape
        rows = math.ceil((CPU_BLOCK if pre.is_cpu else GPU_BLOCK) / (batch * positions))
        weighted = pre * weights[..., None]
        total, re_gradient, expected = pre.new_zeros(()), -weighted, []
        for start in range(0, positions, rows):
            block = slice(start, start + rows)
            log_odds = (pre[:, block] @ re.mT).log_softmax(dim=2)  # [B, rows, P]
            total -= (log_odds.diagonal(start, 1, 2) * weights[:, block]).sum()
            odds = log_odds.exp_()
            expected.append(odds @ re)
            re_gradient.baddbmm_(odds.mT, weighted[:, block])
        pre_gradient = (torch.cat(expected, dim=1) - re) * weights[..., None]
        context.save_for_backward(re_gradient, pre_gradient)
        return total

    @staticmethod
    def backward(context: Any, outer: Tensor) -> tuple[Tensor, Tensor, None]:
        re_gradient, pre_gradient = context.saved_tensors
        return outer * re_gradient, outer * pre_gradient, None


def reconstruction(re: Tensor, pre: Tensor, weights: Tensor | None = None) -> Tensor:
    return Reconstruction.apply(
        re, pre, pre.new_ones(pre.shape[:2]) if weights is None else weights
    )


def hard_region_weights(errors: Tensor, reduction: int, percent: float) -> Tensor:
    """HRR: 2 for the worst `percent` of each image's regions, else 1. [B, H, W] to [B, P]."""
    regions = F.avg_pool2d(errors.detach()[:, None], reduction).flatten(1)
    worst = regions.topk(math.ceil(regions.shape[1] * percent / 100), dim=1).indices
    return torch.ones_like(regions).scatter_(1, worst, 2.0)


def orthogonality(a: Tensor, b: Tensor) -> Tensor:
    """One half of Eq. 3: only the diagonal of the P × P matrix matters."""
    return (a * b).sum(dim=2).square().sum()


def transport(heads: Tensor, truth: Tensor) -> Tensor:
    """DM-Count's count and optimal-transport losses, between square [B, h, h] maps of heads.

    The value is the error in count. The gradient also moves mass to where the true heads are.
    """
    count, true_count = (maps.sum(dim=(1, 2), keepdim=True) for maps in (heads, truth))
    with torch.no_grad():
        # On a grid the kernel separates into rows and columns. Its floor keeps float32 in range.
        cells = torch.arange(heads.shape[1], dtype=heads.dtype, device=heads.device)
        kernel = (-(cells[:, None] - cells).square() / BLUR).clamp(min=-18).exp()
        kernel = kernel.expand_as(heads)
        share, true_share = heads / (count + 1e-9) + 1e-12, truth / (true_count + 1e-9)
        u = true_share
        for _ in range(ROUNDS):
            v = share / kernel.bmm(u).bmm(kernel).clamp_(min=1e-30)
            u = true_share / kernel.bmm(v).bmm(kernel)
        potential = BLUR * v.log()
        potential -= (share * potential).sum(dim=(1, 2), keepdim=True)
        gradient = torch.where(true_count > 0.5, potential / (count + 1e-4), 0)
    return (count - true_count).abs().sum() + MOVING_COST * (gradient * heads).sum()


def poisson(heads: Tensor, truth: Tensor) -> Tensor:
    """Poisson deviance between [B, h, w] maps of heads, summed over three sizes of region.

    Crowded crops weigh less. That goes by the prediction: going by the truth favours undercounts.
    """
    total = heads.new_zeros(len(heads))
    for side in REGIONS:
        rate, seen = (
            F.avg_pool2d(maps[:, None], side, ceil_mode=True, divisor_override=1)
            for maps in (heads, truth)
        )
        total = total + (rate - seen + seen.xlogy((seen + 1e-6) / (rate + 1e-6))).sum(dim=(1, 2, 3))
    return total @ (heads.detach().sum(dim=(1, 2)) + FEW_HEADS).rsqrt()
