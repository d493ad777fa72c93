"""Scores of per-image counting errors. The field's "MSE" is the root mean squared error."""

import functools

import numpy as np

RESAMPLES = 20_000  # a tenth as many leave the ends of an interval uncertain by 0.1 MAE


def mae(errors: np.ndarray) -> np.ndarray:
    return np.abs(errors).mean(axis=-1)


def rmse(errors: np.ndarray) -> np.ndarray:
    return np.sqrt(np.square(errors).mean(axis=-1))


METRICS = {"mae": mae, "rmse": rmse}


def bootstrap_interval(values: np.ndarray) -> tuple[float, float]:
    """A 95 % interval for the mean of [seeds, images], drawing both with replacement."""
    seeds, images = (_draws(n, axis) for axis, n in enumerate(values.shape))
    low, high = np.percentile((images @ values.T * seeds).sum(axis=1), [2.5, 97.5])
    return float(low), float(high)


@functools.lru_cache(maxsize=8)
def _draws(n: int, stream: int) -> np.ndarray:
    """Each item's share of each resample, [RESAMPLES, n]."""
    return np.random.default_rng(stream).multinomial(n, np.full(n, 1 / n), RESAMPLES) / n
