"""The pipeline's training, on a short schedule and without its store."""

import functools
import math
from collections.abc import Callable, Sequence
from pathlib import Path

import numpy as np

from ..counting.crowd import Crowd
from ..datasets.samples import Sample, Split
from ..images.scaling import Size
from ..model.counter import Counter
from ..recipe import Recipe
from ..training.cache import FeatureCache
from ..training.examples import Examples
from ..training.learner import Learner
from ..training.loop import train_one_epoch
from ..training.predict import head_map, predict
from ..training.source import Source
from .focus import focused

CROP, BATCH, OVER_HEADS, ZOOM, TONING = 160, 4, 0.7, (0.8, 1.25), 0.2
MOST_IN_MEMORY, MOST_MARKED = 64, 12  # frames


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
    """Trains `counter` in place. Its recipe stays the one that it came with."""

    def __init__(self, counter: Counter, preprocess: Callable[[np.ndarray], np.ndarray]) -> None:
        self.counter, self.cache = counter, InMemory(counter.recipe, preprocess)

    def count(self, frames: Sequence[Sample]) -> list[float]:
        return predict(self.counter, self.cache, frames).tolist()

    def train(
        self,
        frames: Sequence[Sample],
        steps: int,
        pace: float,
        settles: bool,
        report: Callable[[float], None],
    ) -> None:
        """One cosine schedule, which peaks at `pace` times the model's own learning rates.

        If it `settles`, the model's marks alone place the crops, and not the labels too.
        """
        every = math.ceil(len(frames) / MOST_MARKED)
        frames = [
            frame if index % every else focused(frame, self._marks(frame), on_labels=not settles)
            for index, frame in enumerate(frames)
        ]
        own = self.counter.recipe
        self.counter.recipe = recipe = _shortened(own, steps, pace)
        nothing = Split("", ())  # to select by, so that no frame is held out for that
        source = Source("frames", (Split("frames", tuple(frames)),), (), (nothing,))
        examples = Examples(self.cache, source, recipe)
        train_one_epoch(Learner(self.counter), examples, np.zeros(len(frames)), 0, report)
        self.counter.recipe = own

    def _marks(self, frame: Sample) -> np.ndarray:
        heads = head_map(self.counter, self.cache.load(frame))
        return Crowd(frame.pixels(frame.size), heads, self.counter.cell, frame.size).points


def _shortened(recipe: Recipe, steps: int, pace: float) -> Recipe:
    """One camera is one sub-domain, whose frames need little restaging."""
    encoder, multiple = recipe.encoder, recipe.crop_multiple
    train = {
        "epochs": 1, "iterations": steps, "lr": pace * recipe.train.lr,
        "optimizer": "adamw", "schedule": "cosine",
        "crop": multiple * math.ceil(CROP / multiple), "batch": BATCH,
        "over_heads": OVER_HEADS, "over_gaps": 0, "zoom": None if encoder.cached else ZOOM,
        "toning": TONING, "shots": 0, "degraded": 0, "pasted": 0, "backgrounds": 0, "jitter": False,
    }  # fmt: skip
    sections = {
        "train": train,
        "method": {"gradient": "mean"},
        "encoder": {"tune_from": encoder.tune_from and max(encoder.taps)},  # the last level alone
    }
    changes = {name: getattr(recipe, name).model_copy(update=new) for name, new in sections.items()}
    return recipe.model_copy(update=changes | {"K": 1, "seed": steps})
