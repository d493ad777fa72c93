"""Figures 4 to 6: what a model sees."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
from matplotlib.colors import PowerNorm
from matplotlib.figure import Figure

from ..support.colours import COLOURS
from .style import hide, panels, placeholder

F_TILDE, Z_TILDE = r"$\tilde{f}$", r"$\tilde{z}$"


@dataclass(frozen=True)
class Scene:
    """An image, and named maps of it."""

    name: str
    pixels: np.ndarray  # [H, W, 3]
    maps: dict[str, np.ndarray]


def figure4(embeddings: Mapping[str, Mapping[str, Any]]) -> Figure:
    """One point for each training image's mean f̃, and one for its mean z̃."""
    if not embeddings:
        return placeholder()
    figure, (axes,) = panels(1, len(embeddings), width=4, height=4)
    for axis, (title, embedding) in zip(axes, embeddings.items(), strict=True):
        points, groups = np.array(embedding["points"]), np.array(embedding["groups"])
        for group in np.unique(groups):
            label = F_TILDE if group < 0 else f"{Z_TILDE}, sub-domain {group + 1}"
            colour, marker = ("#444444", "^") if group < 0 else (COLOURS[group % len(COLOURS)], "o")
            axis.scatter(
                *points[groups == group].T, s=12, c=colour, marker=marker, label=label, linewidths=0
            )
        axis.set(title=f"{title}\nsilhouette {embedding['silhouette']:.2f}", xticks=[], yticks=[])
        axis.spines[:].set_visible(True)
    figure.legend(*axes[0].get_legend_handles_labels(), loc="outside lower center", ncols=5)
    return figure


def figure5(scenes: Sequence[Scene]) -> Figure:
    """Density maps with their counts. The maps of a row share one square-root colour scale."""
    if not scenes:
        return placeholder()
    figure, axes = panels(len(scenes), 1 + len(scenes[0].maps), width=3, height=2.5)
    for (first, *others), scene in zip(axes, scenes, strict=True):
        first.imshow(scene.pixels)
        first.set_title(scene.name, parse_math=False)
        top = max(np.quantile(density, 0.995) for density in scene.maps.values())
        for axis, (title, density) in zip(others, scene.maps.items(), strict=True):
            axis.imshow(density, cmap="magma", norm=PowerNorm(0.5, 0, top or 1))
            axis.set_title(f"{title}: {density.sum():.0f}")
    hide(axes.flat)
    return figure


def figure6(scene: Scene | None) -> Figure:
    """Channel means of z̃ and f̃."""
    if scene is None:
        return placeholder()
    figure, ((first, *others),) = panels(1, 3, width=3.6, height=2.6)
    first.imshow(scene.pixels)
    first.set_title(scene.name, parse_math=False)
    titles = {"z_tilde": f"{Z_TILDE} (domain-specific)", "f_tilde": f"{F_TILDE} (domain-invariant)"}
    for axis, (name, title) in zip(others, titles.items(), strict=True):
        figure.colorbar(axis.imshow(scene.maps[name], cmap="viridis"), shrink=0.7)
        axis.set_title(f"Channel mean of {title}")
    hide([first, *others])
    return figure
