"""The timed work. Each function sets up one side, and returns what to time."""

import os
from pathlib import Path

import numpy as np
import torch

from pipeline.config.settings import Settings, read_yaml
from pipeline.datasets.benchmarks import find_benchmarks
from pipeline.datasets.checking import checked_samples
from pipeline.datasets.density import density_map
from pipeline.datasets.folder import read_folder
from pipeline.images.decoding import upright_size
from pipeline.methods import build_counter
from pipeline.model.devices import tune
from pipeline.model.pretrained import load_pretrained
from pipeline.training.cuda_graph import learner_for
from pipeline.training.predict import head_map
from tests import reference, tiny


def settings_with(overrides):
    return read_yaml(Settings, tiny.ROOT / "params.yaml").overridden(overrides, "bench")


def paper_counter(precision="float32", K=4, dropout=0.5, gain=1):
    """The paper's network, as training starts."""
    overrides = {"profile": "paper", "dsdd.K": K, "profiles.paper.train.precision": precision}
    overrides |= {"profiles.paper.network.dropout": dropout, "profiles.paper.network.gain": gain}
    settings = settings_with(overrides)
    torch.manual_seed(0)
    counter = build_counter(settings.recipe("sha", 0))
    load_pretrained(
        counter.backbone.encoder, counter.recipe.encoder, settings.compute.encoder_folder
    )
    return counter


def train_step(side, precision, device):
    counter = paper_counter(precision)
    crops = [tiny.crops(counter.recipe, seed).to(device) for seed in range(8)]
    if side == "ours":
        tune(None, precision)
        learner = learner_for(counter.to(device))
        return lambda: learner.step(crops[:4], crops[4:])
    plain = reference.PlainDgcc.like(counter).to(device)
    optimizer = torch.optim.Adam(plain.parameters(), lr=1e-5, weight_decay=1e-4)
    return lambda: reference.iteration(plain, optimizer, crops[:4], crops[4:])


def inference(side, device):
    counter = paper_counter("auto").to(device)
    pixels = np.random.default_rng(0).integers(0, 255, (768, 1024, 3), np.uint8)
    if side == "ours":
        return lambda: head_map(counter, pixels).sum()
    plain = reference.PlainDgcc.like(counter).to(device).eval()
    return torch.no_grad()(lambda: plain.count(torch.from_numpy(pixels).to(device)[None]))


def benchmark(role):
    return find_benchmarks(Path(os.environ.get("DGCC_DATA", tiny.ROOT / "data/raw"))).get(role)


def training_images(path):
    folder = read_folder(path)
    return checked_samples(folder.path, folder.splits["train"], upright_size)


def density(side, every):
    """The baseline draws one head in `every`, and its time is multiplied by that."""
    samples = training_images(benchmark("sha"))
    if side == "ours":
        return lambda: [density_map(s.points, s.size, 15, 4).shape for s in samples]
    heads = [(point, sample.size) for sample in samples for point in sample.points][::every]
    return lambda: [reference.density_map([point], size).shape for point, size in heads]
