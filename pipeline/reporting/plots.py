"""The plots that the command line draws."""

from collections.abc import Mapping, Sequence
from datetime import datetime
from pathlib import Path

from matplotlib.dates import AutoDateLocator, ConciseDateFormatter

from ..support.outputs import open_output, printable
from .style import COLOURS, panels


def save_timeline(
    times: Sequence[float | datetime],
    counts: Mapping[str, Sequence[float]],
    title: str,
    path: Path,
    comment: str,
) -> None:
    """A line for each series of counts, as far as the colours reach."""
    figure, ((axis,),) = panels(1, 1, width=7)
    names = list(counts)[: len(COLOURS)]
    lines = [axis.plot(times, counts[name], marker=".")[0] for name in names]
    highest = max(max(counts[name]) for name in names)
    axis.set(xlabel="Seconds", ylabel="People", ylim=(0, 1.1 * max(1, highest)))
    axis.set_title(printable(title), parse_math=False)
    if isinstance(times[0], datetime):
        axis.set_xlabel("Time")
        axis.xaxis.set_major_locator(locator := AutoDateLocator(times[0].tzinfo))
        axis.xaxis.set_major_formatter(ConciseDateFormatter(locator, times[0].tzinfo))
    if len(counts) > 1:
        heading = f"{len(names)} of {len(counts)}" if len(names) < len(counts) else None
        legend = figure.legend(lines, ["-"] * len(lines), loc="outside right upper", title=heading)
        for label, name in zip(legend.get_texts(), names, strict=True):  # "_" and "$" stay text
            label.set(text=printable(name[:30] + "…" * (len(name) > 30)), parse_math=False)
    with open_output(path) as file:
        figure.savefig(file, format="png", dpi=130, metadata={"Software": None, "Comment": comment})
