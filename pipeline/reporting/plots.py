"""The plots that the command line draws."""

from collections.abc import Mapping
from pathlib import Path

from ..support.outputs import open_output, printable
from .style import panels


def save_timeline(counts: Mapping[float, float], title: str, path: Path, comment: str) -> None:
    figure, ((axis,),) = panels(1, 1, width=7)
    axis.plot(list(counts), list(counts.values()), marker=".")
    axis.set(xlabel="Seconds", ylabel="People", ylim=(0, 1.1 * max(1, *counts.values())))
    axis.set_title(printable(title), parse_math=False)
    with open_output(path) as file:
        figure.savefig(file, format="png", dpi=130, metadata={"Software": None, "Comment": comment})
