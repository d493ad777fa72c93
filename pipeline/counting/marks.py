"""One mark per head, from a map of heads."""

import math

import numpy as np

from .smoothing import smoothed

ROUNDS = 3  # of moving each mark to the middle of its share of the map


def mark_heads(density: np.ndarray, cell: int, count: int, allowed: np.ndarray) -> np.ndarray:
    """[count, 2] as x, y, on the `allowed` pixels of a [H, W] density with cells of that width."""
    if count <= 0:
        return np.empty((0, 2))
    blur = max(3, 0.45 * cell)  # hides the cells' edges
    smooth = smoothed(density.clip(0) * allowed, _bell(blur, round(4 * blur))) * allowed
    smooth *= count / smooth.sum()
    first = _take_peaks(smooth, count, 2 * blur)
    marks = _centred(first, smooth, 3 * blur)
    columns, rows = marks.astype(int).T
    return np.where(allowed[rows, columns, None], marks, first)


def _bell(width: float, reach: int) -> np.ndarray:
    return np.exp(-0.5 * (np.arange(-reach, reach + 1) / width) ** 2)


def _take_peaks(density: np.ndarray, count: int, width: float) -> np.ndarray:
    """Marks the highest pixel and removes one head from around it, `count` times."""
    reach = round(2.5 * width)
    bell = _bell(width, reach)
    window, left = np.outer(bell, bell).astype(np.float32), np.pad(density, reach)
    highest, peaks = left.max(axis=1), []  # in each row, so that no step searches the whole map
    for _ in range(count):
        y = highest.argmax()
        x = left[y].argmax()
        rows = slice(y - reach, y + reach + 1)
        around = left[rows, x - reach : x + reach + 1]
        share = around * window
        around -= np.minimum(around, share / share.sum())
        highest[rows] = left[rows].max(axis=1)
        peaks.append((x, y))
    return np.array(peaks) - reach + 0.5


def _centred(marks: np.ndarray, density: np.ndarray, reach: float) -> np.ndarray:
    """Lloyd's algorithm: each mark moves to the centre of the density that is nearest to it."""
    margin = math.ceil(reach / 2)  # every second pixel is a place, and this many are in reach
    dense = np.where(density > density.mean() / 2, density, 0)
    places = np.pad(dense[::2, ::2], (margin, margin + 1))
    order = np.arange(len(marks))[:, None, None]
    for _ in range(ROUNDS):
        around = (marks.T[..., None] // 2).astype(int) + np.arange(-margin, margin + 2)  # [2, N, k]
        dx, dy = offsets = 2 * around + 0.5 - marks.T[..., None]
        columns, rows = around + margin
        index = rows[:, :, None] * places.shape[1] + columns[:, None]  # [N, k, k]
        squares = (dy * dy)[:, :, None] + (dx * dx)[:, None]
        claims, best = squares + 1e-9 * order, np.full(places.size, reach**2)  # no two claims tie
        np.minimum.at(best, index.ravel(), claims.ravel())
        shares = places.take(index) * (claims == best.take(index))
        moments = (np.stack([shares.sum(axis=1), shares.sum(axis=2)]) * offsets).sum(axis=2)
        marks = marks + (moments / shares.sum(axis=(1, 2)).clip(1e-30)).T
    return marks
