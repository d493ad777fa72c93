"""Whether a schedule is long enough for the memory to show a head.

A density is a softmax mixture of the memory's values, so it cannot exceed the largest of them.
"""

import math
from statistics import NormalDist

from ..recipe import Recipe


def head_peak(recipe: Recipe) -> float:
    """The training density at the centre of one head."""
    density, encoder = recipe.density, recipe.encoder
    offsets = range(-(density.kernel // 2), density.kernel // 2 + 1)
    side = sum(math.exp(-(offset**2) / (2 * density.sigma**2)) for offset in offsets)
    cell = encoder.cell if encoder.from_timm else encoder.stride
    return density.scale / max(side, cell) ** 2


def ceiling(recipe: Recipe, steps: int) -> float:
    """About the most that the largest value can be, after `steps` of Adam."""
    network, train = recipe.network, recipe.train
    # A value is a vector of standard normals times weights that are uniform within gain / √C.
    first = network.gain / math.sqrt(3) * NormalDist().inv_cdf(1 - 1 / (recipe.model.M + 1))
    # A step moves each weight by the learning rate at most.
    rate = train.lr / (2 if train.schedule == "cosine" else 1)
    return first + steps * rate * network.channels * math.sqrt(2 / math.pi)


def ceiling_warnings(recipe: Recipe) -> list[str]:
    steps, peak = recipe.train.epochs * (recipe.train.iterations or 0), head_peak(recipe)
    if recipe.branches == "none" or not steps or (most := ceiling(recipe, steps)) >= peak:
        return []
    return [
        f"after {steps} steps the memory can give a density of about {most:.1f} at most, and one "
        f"head peaks at {peak:.1f}. Train longer, or raise train.lr or network.gain."
    ]
