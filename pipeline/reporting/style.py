"""What the figures share."""

from collections.abc import Iterable
from pathlib import Path

import matplotlib
import numpy as np
from matplotlib.figure import Figure
from matplotlib.rcsetup import cycler

from ..support.colours import COLOURS
from ..support.files import atomic

GREY = "#777777"

matplotlib.rcParams.update(
    {
        "axes.prop_cycle": cycler(color=COLOURS),
        "axes.spines.top": False,
        "axes.spines.right": False,
        "axes.titlesize": 10,
        "figure.titlesize": 10,
        "font.size": 9,
        "legend.frameon": False,
    }
)


def panels(
    rows: int, columns: int, width: float = 3.6, height: float = 2.8
) -> tuple[Figure, np.ndarray]:
    """A figure and its [rows, columns] axes, each of the given size in inches."""
    figure = Figure((max(columns * width, 6), rows * height + 0.3), layout="constrained")
    return figure, figure.subplots(rows, columns, squeeze=False)


def placeholder() -> Figure:
    figure = Figure((6, 1.2), layout="constrained")
    figure.text(0.5, 0.35, "Not run: its dataset or its runs are missing.", ha="center", color=GREY)
    return figure


def hide(axes: Iterable) -> None:
    for axis in axes:
        axis.set_axis_off()


def save(figure: Figure, path: Path) -> None:
    with atomic(path) as scratch:
        figure.savefig(scratch, dpi=130, metadata={"Software": None})
