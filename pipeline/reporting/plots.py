"""The plots that the command line draws."""

from collections.abc import Mapping
from pathlib import Path

from .style import panels, save


def save_timeline(counts: Mapping[float, float], title: str, path: Path) -> None:
    figure, ((axis,),) = panels(1, 1, width=7)
    axis.plot(list(counts), list(counts.values()), marker=".")
    axis.set(xlabel="Seconds", ylabel="People", ylim=(0, 1.1 * max(1, *counts.values())))
    axis.set_title(title, parse_math=False)
    save(figure, path)
