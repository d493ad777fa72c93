"""The plot of predicted against true counts that `dgcc evaluate` draws."""

from collections.abc import Sequence
from pathlib import Path

from ..support.outputs import open_output
from .style import GREY, panels

CREATOR = "dgcc evaluate"  # in the file's metadata, so that a later run may replace it


def save_scatter(truth: Sequence[int], predicted: Sequence[float], title: str, path: Path) -> None:
    figure, ((axis,),) = panels(1, 1, height=5.4)
    top = 1.05 * max(1, *truth, *predicted)
    axis.axline((0, 0), slope=1, color=GREY, linewidth=1)
    axis.scatter(truth, predicted, s=18, alpha=0.6, linewidths=0, clip_on=False)
    axis.set(xlim=(0, top), ylim=(0, top), xlabel="True count", ylabel="Predicted count", aspect=1)
    axis.set_title(title)
    with open_output(path) as file:
        figure.savefig(file, format=path.suffix[1:].lower(), dpi=130, metadata={"Creator": CREATOR})
