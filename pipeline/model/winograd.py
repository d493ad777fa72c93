"""3 × 3 convolution by Winograd's F(4 × 4, 3 × 3) (Lavin and Gray, CVPR 2016).

The same result takes a quarter of the multiplications, which are what limits float32 on a CPU.
Each 6 × 6 patch is evaluated at 36 points, where the convolution is 36 matrix products.
Maps are [B, H, W, C] here, with sides that are multiples of 4.
"""

import functools
import itertools
import math
from collections.abc import Iterator
from typing import Any

import torch
import torch.nn.functional as F
from torch import Tensor, nn

POINTS = (0, 2 / 3, -2 / 3, 3 / 2, -3 / 2)  # and infinity; these round less than small integers
LEAST_CHANNELS, LEAST_PIXELS = 64, 400  # below either, the transforms cost more than they save
BLOCK, LEAST_PATCHES = 2**15, 192  # patches × channels at once, which should stay in the cache

Band = tuple[int, slice]  # an image, and its rows


@functools.cache
@torch.inference_mode(False)
def transforms(dtype: torch.dtype) -> tuple[Tensor, ...]:
    """Patch to points [36, 36], kernel to points [36, 9], and points to outputs [16, 36]."""

    def powers(count: int) -> Tensor:  # [6, count]
        finite = torch.linalg.vander(torch.tensor(POINTS, dtype=torch.float64), N=count)
        return torch.cat([finite, torch.eye(count)[-1:]])

    along_one_axis = (powers(6).inverse().T, powers(3), powers(4).T)
    return tuple(torch.kron(*[m.contiguous()] * 2).to(dtype) for m in along_one_axis)


def _apply(transform: Tensor, squares: Tensor) -> Tensor:
    """[m, n] on squares of n cells and C channels, to [squares, m, C]."""
    squares = squares.reshape(-1, transform.shape[1], squares.shape[-1])
    return transform.expand(len(squares), -1, -1).bmm(squares)


def _squares(x: Tensor, side: int) -> Tensor:
    """A view of [H, W, C] as squares that lie 4 apart: [rows, columns, side, side, C]."""
    return x.unfold(0, side, 4).unfold(1, side, 4).permute(0, 1, 3, 4, 2)


def _bands(x: Tensor, channels: int) -> Iterator[tuple[Band, Tensor]]:
    """Cuts `x` into bands of rows, and gives each one's points, [36, patches, C]."""
    batch, height, width, _ = x.shape
    rows = 4 * math.ceil(4 * max(BLOCK / channels, LEAST_PATCHES) / width)
    for image, top in itertools.product(range(batch), range(0, height, rows)):
        margins = 0, 0, 1, 1, int(top == 0), int(top + rows >= height)
        padded = F.pad(x[image, max(top - 1, 0) : top + rows + 1], margins)
        points = _apply(transforms(x.dtype)[0], _squares(padded, 6))
        yield (image, slice(top, top + rows)), points.transpose(0, 1)


def _convolve(x: Tensor, kernel_points: Tensor, bias: Tensor | float = 0) -> Tensor:
    """With a kernel's [36, C, D] points."""
    y = x.new_empty(*x.shape[:3], kernel_points.shape[2])
    for band, points in _bands(x, max(kernel_points.shape)):
        products, squares = (points @ kernel_points).transpose(0, 1), _squares(y[band], 4)
        torch.add(_apply(transforms(x.dtype)[2], products).view(squares.shape), bias, out=squares)
    return y


class Winograd(torch.autograd.Function):
    """Takes a kernel of [D, 3, 3, C]."""

    @staticmethod
    def forward(context: Any, x: Tensor, kernel: Tensor, bias: Tensor) -> Tensor:
        context.save_for_backward(x, kernel)
        return _convolve(x, _apply(transforms(x.dtype)[1], kernel).permute(1, 2, 0), bias)

    @staticmethod
    def backward(context: Any, outer: Tensor) -> tuple[Tensor, Tensor, Tensor]:
        x, kernel = context.saved_tensors
        _, to_points, to_outputs = transforms(x.dtype)
        inner = _convolve(outer, _apply(to_points.flip(1), kernel).transpose(0, 1))
        total = x.new_empty(36, outer.shape[3], x.shape[3])
        for index, (band, points) in enumerate(_bands(x, max(total.shape))):
            outer_points = _apply(to_outputs.T, _squares(outer[band], 4)).permute(1, 2, 0)
            total.baddbmm_(outer_points, points, beta=min(index, 1))
        kernel_gradient = _apply(to_points.T, total.transpose(0, 1)).view(kernel.shape)
        return inner, kernel_gradient, outer.sum(dim=(0, 1, 2))


class Convolution(nn.Conv2d):
    """3 × 3 with padding 1, by whichever algorithm is faster."""

    def __init__(self, before: int, after: int) -> None:
        super().__init__(before, after, 3, padding=1)

    def forward(self, x: Tensor) -> Tensor:
        if torch.compiler.is_exporting():
            return super().forward(x)
        channels, height, width = x.shape[1:]
        is_large = channels >= LEAST_CHANNELS and height * width >= LEAST_PIXELS
        if not (is_large and x.is_cpu) or torch.is_autocast_enabled("cpu"):
            return super().forward(x)
        if height % 4 or width % 4:
            x = F.pad(x, (0, -width % 4, 0, -height % 4))
        y = Winograd.apply(x.permute(0, 2, 3, 1), self.weight.permute(0, 2, 3, 1), self.bias)
        return y.permute(0, 3, 1, 2)[:, :, :height, :width]
