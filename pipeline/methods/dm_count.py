"""DM-Count (Wang, Liu, Samaras and Hoai, NeurIPS 2020)."""

import math
import os

import torch
from torch import Tensor

from ..model.counter import Crops
from ..model.regressor import Regressor, squared_distances
from ..recipe import Count, Positive, Section, Weight

TINY = 1e-16  # the least that Sinkhorn's kernel and masses may be

# POT would start every array library that is installed, and JAX then takes most of a GPU's memory.
os.environ.update({f"POT_BACKEND_DISABLE_{name}": "1" for name in ("JAX", "TENSORFLOW", "CUPY")})


class DmCountOptions(Section):
    transport: Weight
    variation: Weight
    entropy: Positive
    rounds: Count


def transport_loss(heads: Tensor, points: Tensor, cell: int, entropy: float, rounds: int) -> Tensor:
    """About zero, with the gradient of the transport cost from the normalised map to the points."""
    import ot  # slow to import, and counting has no use for it

    if not len(points):
        return 0 * heads.sum()
    with torch.no_grad():
        cost = squared_distances(points, heads, cell).clamp(max=-entropy * math.log(TINY))
        device = "cpu" if heads.is_mps else heads.device  # MPS has no float64
        mass, cost = heads.flatten().to(device).double() + TINY, cost.to(device).double()
        total, uniform = mass.sum(), cost.new_full([len(points)], 1 / len(points))
        _, duals = ot.sinkhorn(
            uniform, mass / total, cost, entropy, numItermax=rounds, log=True, warn=False
        )
        potential = entropy * (duals["v"] + TINY).log()
        gradient = (total * potential - mass @ potential) / (total**2 + 1e-8)
    return heads.flatten() @ gradient.to(heads.dtype).to(heads.device)


def variation_loss(heads: Tensor, points: Tensor, cell: int) -> Tensor:
    """The L1 distance between the normalised map and the points' histogram, times the count."""
    rows, columns = heads.shape
    x, y = (points // cell).long().unbind(dim=1)
    cells = y.clamp(max=rows - 1) * columns + x.clamp(max=columns - 1)
    dots = torch.bincount(cells, minlength=rows * columns)
    return (len(points) * heads.flatten() / (heads.sum() + 1e-6) - dots).abs().sum()


class Method(Regressor):
    Options = DmCountOptions

    def losses(self, crops: Crops, subdomain: int) -> dict[str, Tensor]:
        options, pairs = self.options, list(zip(self(crops.inputs), crops.points, strict=True))
        count = [(heads.sum() - len(points)).abs() for heads, points in pairs]
        transport = [transport_loss(*p, self.cell, options.entropy, options.rounds) for p in pairs]
        variation = [variation_loss(*pair, self.cell) for pair in pairs]
        return {
            "count": torch.stack(count).mean(),
            "transport": options.transport * torch.stack(transport).sum(),  # as its authors' code
            "variation": options.variation * torch.stack(variation).mean(),
        }
