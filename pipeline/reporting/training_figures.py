"""Figures of how training went: the curves, and the sub-domains over the epochs."""

from collections.abc import Mapping, Sequence

import numpy as np
from matplotlib.colors import ListedColormap
from matplotlib.figure import Figure
from matplotlib.patches import Patch
from matplotlib.ticker import MaxNLocator

from ..support.colours import COLOURS
from .style import GREY, panels
from .tracking import Curves, History

TERMS = {"density": "$L_{den}$", "rec": "$L_{rec}$", "orth": "$L_{orth}$"}


def curves_figure(curves: Mapping[str, Curves]) -> Figure:
    figure, axes = panels(2, len(curves), width=3.2, height=2.5)
    for (above, below), (source, (losses, validation)) in zip(axes.T, curves.items(), strict=True):
        for term in losses.columns[(losses > 0).all()]:
            above.plot(losses[term], label=TERMS.get(term, term))
        above.set(title=f"Trained on {source}", yscale="log", ylabel="Weighted loss per crop")
        below.plot(validation.validation_mae, marker=".", color=GREY)
        below.set(xlabel="Epoch", ylabel="Validation MAE")
        below.set_ylim(0, 1.1 * validation.validation_mae.max())
        below.sharex(above)
        below.xaxis.set_major_locator(MaxNLocator(integer=True))
    figure.legend(*axes[0, 0].get_legend_handles_labels(), loc="outside lower center", ncols=4)
    return figure


def subdomains_figure(histories: Mapping[str, Sequence[History]]) -> Figure:
    """For the first seed: each image's sub-domain in each epoch, and how many images moved."""
    figure, axes = panels(2, len(histories), width=3.2, height=2.5)
    most = 0
    for (above, below), (source, by_seed) in zip(axes.T, histories.items(), strict=True):
        labels = np.array([epoch["labels"] for epoch in by_seed[0]["epochs"]])  # [epochs, images]
        epochs, images = labels.shape
        most = max(most, min(labels.max() + 1, len(COLOURS)))
        above.imshow(
            labels[:, np.lexsort(labels)].T % len(COLOURS),
            cmap=ListedColormap(COLOURS),
            vmin=0,
            vmax=len(COLOURS),
            extent=(0.5, epochs + 0.5, 0, images),
            aspect="auto",
            interpolation="nearest",
        )
        above.set(title=source, ylabel="Training images")
        below.bar(range(2, epochs + 1), 100 * (labels[1:] != labels[:-1]).mean(axis=1), color=GREY)
        below.set(xlabel="Epoch", ylabel="Images that moved (%)", ylim=(0, 100))
        below.sharex(above)
        below.xaxis.set_major_locator(MaxNLocator(integer=True))
    keys = [Patch(color=COLOURS[k], label=str(k + 1)) for k in range(most)]
    figure.legend(handles=keys, title="Sub-domain", loc="outside lower center", ncols=most)
    return figure
