"""Drawn crowds, which keep a model from forgetting people when its frames show hardly any."""

from dataclasses import dataclass
from pathlib import Path

import numpy as np
from PIL import Image

from ..counting.crowd import Crowd
from ..counting.runtimes.torch_runtime import TorchRuntime
from ..datasets.generated.scenes import DOMAINS, draw_scene
from ..datasets.samples import Sample
from ..images.scaling import Size


@dataclass(frozen=True, eq=False)
class Anchor(Sample):
    image: Image.Image

    def pixels(self, size: Size) -> np.ndarray:
        return np.array(self.image.resize(size))


def anchors(number: int, runtime: TorchRuntime) -> list[Sample]:
    """Their labels are the model's own marks, so that they teach it nothing new."""
    domains, rng = list(DOMAINS.values()), np.random.default_rng(0)
    drawn: list[Sample] = []
    for index in range(number):
        image = draw_scene(domains[index % len(domains)], rng)[0]
        pixels = np.array(image)
        crowd = Crowd(pixels, runtime.heads(pixels), runtime.about.cell, image.size)
        drawn.append(Anchor("drawn", Path(), "", image.size, crowd.points, image))
    return drawn
