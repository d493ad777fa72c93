"""The pipeline's training, on a short schedule and without its store."""

import functools
import math
from collections.abc import Callable, Sequence
from pathlib import Path

import numpy as np

from ..datasets.samples import Sample, Split
from ..images.scaling import Size
from ..model.counter import Counter
from ..recipe import Recipe
from ..training.cache import FeatureCache
from ..training.examples import Examples
from ..training.learner import Learner
from ..training.loop import train_one_epoch
from ..training.predict import predict
from ..training.source import Source

EPOCHS, SETTLING = 3, 1 / 3
CROP, BATCH, ZOOM = 160, 4, (0.7, 1.4)
OVER_HEADS, PACE = 0.7, 1.0  # the latter times the model's own learning rate
MOST_IN_MEMORY = 64  # frames


class InMemory(FeatureCache):
    """Makes a frame's input when it is asked for, and keeps the latest."""

    def __init__(self, recipe: Recipe, preprocess: Callable[[np.ndarray], np.ndarray]) -> None:
        super().__init__(Path(), recipe)
        self._made = functools.lru_cache(MOST_IN_MEMORY)(lambda s, size: preprocess(s.pixels(size)))

    def load(self, sample: Sample, size: Size | None = None) -> np.ndarray:
        return self._made(sample, size or sample.size)

    def crop(self, sample: Sample, left: int, top: int, side: int) -> np.ndarray:
        return self.load(sample)[top : top + side, left : left + side]


class Tuner:
    """Trains `counter` in place. Its recipe becomes that of the adaptation."""

    def __init__(
        self,
        counter: Counter,
        preprocess: Callable[[np.ndarray], np.ndarray],
        steps: int,
        report: Callable[[float], None],
    ) -> None:
        counter.recipe = _shortened(counter.recipe, steps)
        self.counter, self.learner = counter, Learner(counter)
        self.cache, self.report, self.epoch = InMemory(counter.recipe, preprocess), report, 0

    def count(self, frames: Sequence[Sample]) -> list[float]:
        return predict(self.counter, self.cache, frames).tolist()

    def train(self, frames: Sequence[Sample]) -> None:
        """The next of the EPOCHS."""
        nothing = Split("", ())  # to select by, so that no frame is held out for that
        source = Source("frames", (Split("frames", tuple(frames)),), (), (nothing,))
        examples = Examples(self.cache, source, self.counter.recipe)
        train_one_epoch(self.learner, examples, np.zeros(len(frames)), self.epoch, self.report)
        self.epoch += 1


def _shortened(recipe: Recipe, steps: int) -> Recipe:
    """One camera is one sub-domain, whose frames need little restaging."""
    encoder, multiple = recipe.encoder, recipe.crop_multiple
    train = {
        "epochs": EPOCHS, "settling": SETTLING, "iterations": math.ceil(steps / EPOCHS),
        "crop": multiple * math.ceil(CROP / multiple), "batch": BATCH,
        "over_heads": OVER_HEADS, "over_gaps": 0, "zoom": None if encoder.cached else ZOOM,
        "shots": 0, "degraded": 0, "pasted": 0, "backgrounds": 0, "jitter": False,
        "optimizer": "adamw", "schedule": "cosine", "lr": PACE * recipe.train.lr,
    }  # fmt: skip
    method = recipe.method.model_copy(update={"gradient": "mean"})
    changes = {"K": 1, "method": method, "train": recipe.train.model_copy(update=train)}
    return recipe.model_copy(update=changes)
