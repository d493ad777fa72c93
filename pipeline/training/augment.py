"""The two views of a crop. They draw on torch's random state."""

import functools
from collections.abc import Callable

import torch
from torch import Tensor

from ..model.counter import Crops
from ..recipe import Train


def flipped_at_random(crops: Crops, settings: Train) -> Crops:
    inputs, density, points = list(crops.inputs), list(crops.density), list(crops.points)
    for i in (torch.rand(len(inputs)) < 0.5).nonzero().flatten().tolist():
        inputs[i], density[i] = inputs[i].flip(1), density[i].flip(1)
        points[i] = torch.stack([settings.crop - points[i][:, 0], points[i][:, 1]], dim=1)
    return Crops(torch.stack(inputs), torch.stack(density), points, crops.short_sides)


def meta_train_view(crops: Crops, settings: Train) -> Crops:
    """A flip of its own and, if asked for, colour jitter and greyscale."""
    crops = flipped_at_random(crops, settings)
    if not settings.jitter:
        return crops
    images = [_recolouring()(image.permute(2, 0, 1)).permute(1, 2, 0) for image in crops.inputs]
    return crops._replace(inputs=torch.stack(images))


@functools.cache
def _recolouring() -> Callable[[Tensor], Tensor]:
    from torchvision.transforms import v2  # slow to import, and cached features have no use for it

    jitter = v2.RandomApply([v2.ColorJitter(0.4, 0.4, 0.4, 0.1)], p=0.8)
    return v2.Compose([jitter, v2.RandomGrayscale(p=0.2)])
