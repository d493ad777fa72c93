"""The paper's own network, with its ImageNet weights, on real images."""

import numpy as np
import torch

from pipeline.datasets.checking import read_sample
from pipeline.datasets.density import density_map
from pipeline.datasets.folder import read_folder
from pipeline.images.decoding import read_pixels, upright_size
from pipeline.model.counter import Crops
from pipeline.training.learner import Learner
from tests.bench.workloads import paper_counter


def test_its_count_error_halves_on_a_few_crops(real_data, vgg16):
    crops = []
    for image, annotation in list(read_folder(real_data["sha"]).splits["train"].items())[:2]:
        sample = read_sample(image, image.name, annotation, upright_size)
        pixels = read_pixels(image, sample.size)
        density = 1000 * density_map(sample.points, sample.size, 15, 4)
        # About three heads: a few steps cannot widen the memory's values to reach packed crowds.
        windows = (np.s_[None, y : y + 64, 400:464] for y in range(0, len(pixels) - 64, 16))
        window = min(windows, key=lambda window: abs(density[window].sum() - 3000))
        crops.append(Crops(torch.tensor(pixels[window]), torch.tensor(density[window]), [], []))
    counter = paper_counter(K=2, gain=8)  # so that the memory can show a head from the start
    learner = Learner(counter)

    def error():
        counter.eval()
        return sum(abs(counter.heads(c.inputs[0]).sum() - c.density.sum() / 1000) for c in crops)

    before = error()
    counter.train()
    for _ in range(20):
        learner.step(crops, crops)
    print(f"count error: {before:.2f} before, {error():.2f} after")
    assert error() < before / 2
