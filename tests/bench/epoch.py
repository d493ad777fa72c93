"""`python -m tests.bench.epoch PROFILE`: where the time of a run on SHA goes.

`fast` is timed whole. `paper` is timed on a few images and iterations, and scaled up.
"""

import sys
import tempfile
import time
from collections import Counter
from contextlib import ExitStack
from pathlib import Path
from unittest.mock import patch

import numpy as np
import torch
from threadpoolctl import threadpool_limits

from pipeline.datasets.samples import Split
from pipeline.model.devices import tune
from pipeline.runs.inputs import ensure_inputs
from pipeline.runs.run import Job, Run
from pipeline.training import loop, subdomains
from pipeline.training.source import Source
from tests.bench.workloads import benchmark, settings_with, training_images

STORE = Path("data/store")
PARTS = {
    "step": [(loop.Learner, "step")],
    "loading": [(loop.Examples, "draw"), (loop, "flipped_at_random"), (loop, "meta_train_view")],
    "re-clustering": [(subdomains, "describe"), (subdomains, "cluster")],
    "validation": [(loop, "validate")],
    "checkpoints": [(loop, "write_checkpoint")],
}


def timed(function, name, seconds):
    def call(*arguments):
        started = time.perf_counter()
        result = function(*arguments)
        seconds[name] += time.perf_counter() - started
        return result

    return call


def measure(settings, samples):
    source = Source("sha", (Split("sha-train", tuple(samples)),), (STORE / "density/bench.h5",))
    run, seconds = Run(STORE, source, settings.recipe("sha", 0)), Counter()
    ensure_inputs([Job("", run)], settings.compute)
    examples = loop.Examples(run.cache, source, run.recipe)
    counter = loop.initial_counter(examples, torch.device("cpu"), settings.compute.encoder_folder)
    labels = subdomains.random_labels(len(examples.train), run.recipe)
    warm_up = examples.draw(labels, np.random.default_rng(0))
    loop.meta_train_view(warm_up, run.recipe.train)  # imports torchvision
    with ExitStack() as stack:
        for name, places in PARTS.items():
            for owner, key in places:
                stack.enter_context(
                    patch.object(owner, key, timed(getattr(owner, key), name, seconds))
                )
        folder = Path(stack.enter_context(tempfile.TemporaryDirectory()))
        loop.train(counter, examples, labels, folder / "checkpoint")
    return seconds


def main(profile):
    settings, samples = settings_with({"profile": profile}), training_images(benchmark("sha"))
    threads, factors = settings.active.resources.threads, dict.fromkeys(PARTS, 1)
    if profile == "paper":
        epochs, iterations, every = (
            settings.active.train.epochs,
            settings.active.train.iterations,
            10,
        )
        settings = settings.overridden({"shorten.epochs": 2, "shorten.iterations": 1}, "bench")
        samples = samples[::every]
        steps = epochs * iterations / 2
        scaled = steps, steps, (epochs - 1) * every, epochs * every / 2, epochs / 2
        factors = dict(zip(PARTS, scaled, strict=True))
    tune(threads, settings.active.train.precision)
    with threadpool_limits(threads):
        seconds = {name: s * factors[name] for name, s in measure(settings, samples).items()}
    for name in PARTS:
        print(
            f"{name}: {seconds[name]:,.1f} s, {100 * seconds[name] / sum(seconds.values()):.1f} %"
        )


if __name__ == "__main__":
    main(sys.argv[1])
