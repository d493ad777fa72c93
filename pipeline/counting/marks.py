"""One mark per head, from a map of heads."""

import numpy as np
from scipy.ndimage import gaussian_filter
from scipy.spatial import KDTree

ROUNDS = 3  # of moving each mark to the middle of its share of the map


def mark_heads(density: np.ndarray, cell: int, count: int, allowed: np.ndarray) -> np.ndarray:
    """[count, 2] as x, y, on the `allowed` pixels of a [H, W] density with cells of that width."""
    if count <= 0:
        return np.empty((0, 2))
    blur = max(3, 0.45 * cell)  # hides the cells' edges
    smooth = gaussian_filter(density.clip(0) * allowed, blur) * allowed
    smooth *= count / smooth.sum()
    first = _take_peaks(smooth, count, 2 * blur)
    marks = _centred(first, smooth, 3 * blur)
    columns, rows = marks.astype(int).T
    return np.where(allowed[rows, columns, None], marks, first)


def _take_peaks(density: np.ndarray, count: int, width: float) -> np.ndarray:
    """Marks the highest pixel and removes one head from around it, `count` times."""
    reach = round(2.5 * width)
    bell = np.exp(-0.5 * (np.arange(-reach, reach + 1) / width) ** 2)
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
    rows, columns = np.nonzero(density[::2, ::2] > density.mean() / 2)
    places, weights = 2 * np.stack([columns, rows], 1) + 0.5, density[2 * rows, 2 * columns]
    for _ in range(ROUNDS):
        nearest = KDTree(marks).query(places, distance_upper_bound=reach)[1]  # len(marks) if none
        mass, *moments = (
            np.bincount(nearest, weights * factor, len(marks) + 1)[:-1] for factor in (1, *places.T)
        )
        marks = np.divide(moments, mass, out=marks.T.copy(), where=mass > 0).T
    return marks
