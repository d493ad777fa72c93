"""Maps that hold one value for each square of an image's pixels."""

import itertools
import math
from collections.abc import Callable, Sequence
from typing import Any

import numpy as np

from .scaling import Size


def grid_of(shape: Sequence[int], cell: int) -> tuple[int, int]:
    """The rows and columns of cells that cover [H, W, ...]."""
    return math.ceil(shape[0] / cell), math.ceil(shape[1] / cell)


def fill_in_tiles(
    cells: Any, network: Callable[[Any], Any], x: Any, cell: int, window: int, reach: int
) -> None:
    """Sets [h, w] `cells` to `network(x)`, for an array or a tensor of [H, W, channels].

    Past the area of a square `window`, it goes in tiles that overlap by the network's `reach`.
    """
    (height, width), window, reach = cells.shape, window // cell, reach // cell
    step = max(height, width) if height * width <= window**2 else window - 2 * reach
    for top, left in itertools.product(range(0, height, step), range(0, width, step)):
        y0, x0 = max(top - reach, 0), max(left - reach, 0)
        y1, x1 = min(top + step, height), min(left + step, width)
        tile = network(x[y0 * cell : (y1 + reach) * cell, x0 * cell : (x1 + reach) * cell])
        cells[top:y1, left:x1] = tile[top - y0 : y1 - y0, left - x0 : x1 - x0]


def per_pixel(cells: np.ndarray, cell: int, size: Size) -> np.ndarray:
    """Spreads heads per square of `cell` pixels over the image, keeping their sum: [H, W]."""
    columns, rows = (np.arange(side) // cell for side in size)
    areas = np.outer(np.bincount(rows), np.bincount(columns))  # edge cells are cut short
    return (cells / areas).astype(np.float32)[np.ix_(rows, columns)]
