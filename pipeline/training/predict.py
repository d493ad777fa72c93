"""Counts for whole images, for validation and for scoring."""

from collections.abc import Iterable

import numpy as np
import torch

from ..datasets.samples import Sample
from ..model.counter import Counter
from ..support.errors import TrainingFailure
from .cache import FeatureCache


def head_map(counter: Counter, cells: np.ndarray) -> np.ndarray:
    """Heads in each square of `counter.cell` pixels, from a preprocessed image."""
    return counter.eval().heads(torch.from_numpy(cells).to(counter.device)).cpu().numpy()


def predict(counter: Counter, cache: FeatureCache, samples: Iterable[Sample]) -> np.ndarray:
    counts = np.array([head_map(counter, cache.load(sample)).sum() for sample in samples], float)
    if not np.isfinite(counts).all():
        raise TrainingFailure("diverged: a predicted count is not finite")
    return counts
