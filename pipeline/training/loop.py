"""Training one counter: epochs, re-division, selection and resuming."""

import math
import time
from collections import defaultdict
from collections.abc import Callable
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import numpy as np
import torch
from torch import Tensor

from ..methods import build_counter
from ..model.backbones import FeatureDecoder, Vgg
from ..model.counter import Counter
from ..model.pretrained import load_pretrained, weights_file
from ..model.timm_backbone import TimmBackbone
from ..recipe import Recipe
from ..support.errors import TrainingFailure
from . import subdomains
from .augment import flipped_at_random, meta_train_view
from .checkpoint import read_checkpoint, write_checkpoint
from .cuda_graph import learner_for
from .examples import Examples
from .learner import Learner
from .predict import head_map, predict

WARM_UP = 0.05  # share of a cosine schedule
SETTLING_PACE = 0.5  # the settling epochs' learning rates, as a share of the others'
COLLAPSE_PATIENCE = 5  # validations in a row with constant predictions that stop a run
COLLAPSED = "collapsed: the model predicts the same density for every validation image"


@dataclass
class History:
    """One entry per finished epoch, with the sub-domain labels that it trained on."""

    epochs: list[dict[str, Any]] = field(default_factory=list)
    chosen: int | None = None  # the epoch with the lowest validation MAE


def initial_counter(
    examples: Examples, device: torch.device, encoder_folder: Path | None
) -> Counter:
    recipe = examples.recipe
    torch.manual_seed(recipe.seed)
    counter = build_counter(recipe)
    for module in counter.modules():
        if isinstance(module, Vgg):
            load_pretrained(module, recipe.encoder, encoder_folder)
        elif isinstance(module, FeatureDecoder):
            module.calibrate(examples.some_cells())
        elif isinstance(module, TimmBackbone):
            module.load_pretrained(weights_file(recipe.encoder, encoder_folder))
    return counter.to(device)


def first_division(
    examples: Examples, device: torch.device, encoder_folder: Path | None
) -> dict[str, Any]:
    """The sub-domains that training starts with."""
    recipe = examples.recipe
    descriptors, labels = np.empty(0), subdomains.random_labels(len(examples.train), recipe)
    if subdomains.is_clustered(recipe):
        descriptors = subdomains.describe(
            initial_counter(examples, device, encoder_folder), examples
        )
        labels = subdomains.cluster(descriptors, recipe)
    return {
        "images": [sample.name for sample in examples.train],
        "contents": [sample.content for sample in examples.train],
        "labels": labels.tolist(),
        "descriptors": descriptors.astype(float).round(5).tolist(),
    }


def train(
    counter: Counter,
    examples: Examples,
    labels: np.ndarray,
    checkpoint: Path,
    report: Callable[[float], None] = lambda done: None,
) -> History:
    """Train from `checkpoint` if it exists, and leave the chosen weights in `counter`."""
    recipe, learner, history = counter.recipe, learner_for(counter), History()
    best = {name: weights.clone() for name, weights in learner.weights.items()}
    state = learner.weights | learner.moments | {f"best.{name}": best[name] for name in best}
    if saved := read_checkpoint(checkpoint, state):
        history = History(**saved)
        labels = np.array(history.epochs[-1]["labels"])
    for epoch in range(len(history.epochs), recipe.train.epochs):
        started = time.perf_counter()
        if _divides_before(epoch, recipe):
            fresh = subdomains.cluster(subdomains.describe(counter, examples), recipe)
            labels = subdomains.relabel(fresh, labels, recipe.K)
        losses = train_one_epoch(learner, examples, labels, epoch, report)
        entry: dict[str, Any] = {"epoch": epoch + 1, "losses": losses}
        history.epochs.append(entry)
        if recipe.train.validates_after(epoch + 1):
            entry |= validate(counter, examples)
            if _choose(history):
                _copy(learner.weights, into=best)
        entry |= {"seconds": time.perf_counter() - started, "labels": labels.tolist()}
        write_checkpoint(checkpoint, state, vars(history))
    if history.chosen is None:
        raise TrainingFailure(COLLAPSED)
    _copy(best, into=learner.weights)
    return history


def train_one_epoch(
    learner: Learner,
    examples: Examples,
    labels: np.ndarray,
    epoch: int,
    report: Callable[[float], None],
) -> dict[str, float]:
    """Returns the mean loss terms. Randomness depends on seed and epoch alone, so runs resume."""
    recipe, settings, device = learner.counter.recipe, learner.settings, learner.counter.device
    rng = np.random.default_rng([recipe.seed, epoch, 1])
    torch.manual_seed(rng.integers(2**63))
    groups = [np.flatnonzero((labels == k) | (not recipe.divides)) for k in range(recipe.K)]
    iterations = settings.iterations or math.ceil(len(labels) / (recipe.K * settings.batch))
    steps, phase = settings.epochs * iterations, settings.phase(epoch)
    settles = phase.start > 0
    sums: dict[str, Any] = defaultdict(float)
    if settings.backgrounds:
        examples.restager.mine(lambda pixels: head_map(learner.counter, pixels).sum(), rng)
    learner.counter.train()
    for iteration in range(epoch * iterations, (epoch + 1) * iterations):
        report(iteration / steps)
        drawn = [
            flipped_at_random(examples.draw(group, rng, settles), settings) for group in groups
        ]
        views = [meta_train_view(crops, settings).to(device) for crops in drawn]
        test = [crops.to(device) for crops in drawn]
        pace = SETTLING_PACE if settles else 1
        if settings.schedule == "cosine":
            pace *= _cosine(iteration - phase.start * iterations, len(phase) * iterations)
        for term, value in learner.step(views, test, pace).items():
            sums[term] += value
    means = {term: float(total) / iterations for term, total in sums.items()}
    if broken := [term for term, value in means.items() if not math.isfinite(value)]:
        raise TrainingFailure(f"diverged: the {broken[0]} loss is not finite in epoch {epoch + 1}")
    return means


def validate(counter: Counter, examples: Examples) -> dict[str, float | bool]:
    samples, cell = examples.validation, counter.cell
    counts = predict(counter, examples.cache, samples)
    densities = counts / [math.prod(math.ceil(side / cell) for side in s.size) for s in samples]
    constant = np.ptp(densities) <= 1e-5 * densities.max() + 1e-12
    mae = np.abs(counts - [len(sample.points) for sample in samples]).mean()
    return {"validation_mae": float(mae), "constant": bool(constant and len(samples) > 1)}


def _cosine(iteration: int, steps: int) -> float:
    warm = min(1, (iteration + 1) / (WARM_UP * steps))
    return warm * (1 + math.cos(math.pi * iteration / steps)) / 2


def _divides_before(epoch: int, recipe: Recipe) -> bool:
    every = recipe.dsdd.E
    return (
        subdomains.is_clustered(recipe) and every is not None and epoch > 0 and epoch % every == 0
    )


def _choose(history: History) -> bool:
    """Whether the latest epoch is the best so far. A collapsed one never is."""
    validated = [entry for entry in history.epochs if "constant" in entry]
    if sum(entry["constant"] for entry in validated[-COLLAPSE_PATIENCE:]) == COLLAPSE_PATIENCE:
        raise TrainingFailure(COLLAPSED)
    if usable := [entry for entry in validated if not entry["constant"]]:
        history.chosen = min(usable, key=lambda entry: entry["validation_mae"])["epoch"]
    return history.chosen == len(history.epochs)


def _copy(tensors: dict[str, Tensor], into: dict[str, Tensor]) -> None:
    for name, tensor in tensors.items():
        into[name].copy_(tensor)
