"""A separable filter, since scipy would add a quarter to the plain install."""

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view


def smoothed(values: np.ndarray, weights: np.ndarray) -> np.ndarray:
    """float32 [H, W]: the weighted mean along both axes, with the map mirrored at its edges."""
    length, shares = len(weights), (weights / weights.sum()).astype(np.float32)
    for _ in range(2):
        rows = np.ascontiguousarray(values.T, np.float32)
        padded = np.pad(rows, [(length // 2, (length - 1) // 2), (0, 0)], "symmetric")
        values = np.einsum("hwk,k->hw", sliding_window_view(padded, length, axis=0), shares)
    return values
