"""Bayesian loss (Ma, Wei, Hong and Gong, ICCV 2019)."""

from typing import ClassVar

import torch
from torch import Tensor

from ..model.counter import Crops
from ..model.regressor import Regressor, squared_distances
from ..recipe import Positive, Section


class BayesianOptions(Section):
    sigma: Positive
    background: Positive


def residuals(heads: Tensor, points: Tensor, cell: int, sigma: float, margin: float) -> Tensor:
    """How far each head's expected count is from 1, and, last, the background's from 0: [N + 1].

    A cell's background point lies `margin` pixels from its nearest head, in line with the cell.
    """
    if not len(points):
        return heads.sum()[None]
    distances = squared_distances(points, heads, cell)  # [N, hw]
    to_background = (margin - distances.amin(dim=0, keepdim=True).sqrt()).square()
    posterior = (torch.cat([distances, to_background]) / (-2 * sigma**2)).softmax(dim=0)
    expected = posterior @ heads.flatten()
    return torch.cat([expected[:-1] - 1, expected[-1:]]).abs()


class Method(Regressor):
    Options: ClassVar[type[Section]] = BayesianOptions

    def losses(self, crops: Crops, subdomain: int) -> dict[str, Tensor]:
        sums = [errors.sum() for errors in self.residuals(self(crops.inputs), crops)]
        return {"bayesian": torch.stack(sums).mean()}

    def residuals(self, maps: Tensor, crops: Crops) -> list[Tensor]:
        return [
            residuals(heads, points, self.cell, self.options.sigma, self.options.background * side)
            for heads, points, side in zip(maps, crops.points, crops.short_sides, strict=True)
        ]
