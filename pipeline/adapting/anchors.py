"""Drawn crowds, which keep a model from forgetting people when its frames show hardly any."""

from dataclasses import dataclass
from pathlib import Path

import numpy as np
from PIL import Image

from ..datasets.generated.scenes import DOMAINS, draw_scene
from ..datasets.samples import Sample
from ..images.scaling import Size


@dataclass(frozen=True, eq=False)
class Anchor(Sample):
    image: Image.Image

    def pixels(self, size: Size) -> np.ndarray:
        return np.array(self.image.resize(size))


def anchors(number: int) -> list[Sample]:
    domains, rng = list(DOMAINS.values()), np.random.default_rng(0)
    scenes = (draw_scene(domains[index % len(domains)], rng) for index in range(number))
    return [Anchor("drawn", Path(), "", image.size, heads, image) for image, heads in scenes]
