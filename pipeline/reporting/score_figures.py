"""Figures of the scores: Figure 3, and predicted against true counts."""

import math
from collections import defaultdict
from collections.abc import Mapping

from matplotlib.axes import Axes
from matplotlib.figure import Figure

from ..config.experiments import Pair
from .cells import Estimate, score
from .record import SEEDS_FOR_SPREAD, Results
from .style import GREY, hide, panels, placeholder

METHODS = {"kmeans": "K-means", "gmm": "Gaussian mixture", "spectral": "Spectral"}


def figure3(results: Results) -> Figure:
    """MAE against S on the left, and against K for each clustering method on the right."""
    record = results.record
    table = record.experiments.tables.get("figure3a")
    pairs = [
        pair
        for pair in (table.columns if table else [])
        if not record.absent(pair)
        and (
            _curves(results, "figure3a", pair, "loss.S")
            or _curves(results, "figure3b", pair, "dsdd.K")
        )
    ]
    if not pairs:
        return placeholder()
    figure, axes = panels(len(pairs), 2, width=4.2)
    for (left, right), pair in zip(axes, pairs, strict=True):
        shares = _curves(results, "figure3a", pair, "loss.S").get(None, {})
        if without := shares.pop(0, None):
            left.axhline(without.mean, color=GREY, linestyle="--", label="Without HRR")
        _plot(left, shares, "With HRR")
        left.set(xlabel="Hard regions S (%)", xticks=sorted(shares))
        methods = _curves(results, "figure3b", pair, "dsdd.K")
        for index, (method, curve) in enumerate(methods.items()):
            apart = 0.06 * (index - (len(methods) - 1) / 2)  # so that the bars do not overlap
            _plot(right, curve, METHODS.get(method or "", str(method)), apart)
        right.set(xlabel="Sub-domains K", xticks=sorted({k for c in methods.values() for k in c}))
        left.sharey(right)  # on a scale of its own, noise would look like an effect
        for axis in (left, right):
            has_bars = len(record.seeds) >= SEEDS_FOR_SPREAD
            axis.set(ylabel="MAE" + " ± standard deviation" * has_bars, title=record.heading(pair))
            axis.margins(y=0.25)
            if axis.lines:
                axis.legend(ncols=3, loc="upper center", columnspacing=1, fontsize=8)
    return figure


def counts_figure(results: Results) -> Figure:
    """The main runs' first seed, on every unseen target, or else on the others."""
    record = results.record
    pairs = [(s, t) for s in record.sources for t in record.datasets]
    pairs = [
        pair for pair in pairs if record.domain(pair) == "unseen" and not record.absent(pair)
    ] or pairs
    measured = [
        (pair, rows)
        for pair in pairs
        if (rows := results.rows(record.main, pair)) is not None
        and record.seeds[0] in set(rows.seed)
    ]
    if not measured:
        return placeholder()
    columns = min(4, len(measured))
    figure, axes = panels(math.ceil(len(measured) / columns), columns, width=3, height=3)
    for axis, (pair, rows) in zip(axes.flat, measured, strict=False):
        first = rows[rows.seed == record.seeds[0]]
        top = 1.05 * max(first.truth.max(), first.predicted.max(), 1)
        axis.axline((0, 0), slope=1, color=GREY, linewidth=1)
        axis.scatter(first.truth, first.predicted, s=10, alpha=0.6, linewidths=0)
        axis.set(xlim=(0, top), ylim=(0, top), xlabel="True count", ylabel="Predicted count")
        axis.set(title=record.heading(pair), aspect=1)
    hide(axes.flat[len(measured) :])
    return figure


def _curves(
    results: Results, name: str, pair: Pair, setting: str
) -> dict[str | None, dict[float, Estimate]]:
    """A table's MAE by clustering method, then by the value that its rows give `setting`."""
    experiments = results.record.experiments
    curves: dict[str | None, dict[float, Estimate]] = defaultdict(dict)
    variants = experiments.tables[name].variants if name in experiments.tables else []
    results = results.paired(variants)
    for variant in variants:
        overrides, errors = experiments.variants[variant], results.errors(variant, pair)
        if errors is not None and setting in overrides:
            curves[overrides.get("dsdd.method")][overrides[setting]] = score(errors, "mae")
    return curves


def _plot(axis: Axes, curve: Mapping[float, Estimate], label: str, shift: float = 0) -> None:
    if xs := sorted(curve):
        means, spreads = [curve[x].mean for x in xs], [curve[x].spread or math.nan for x in xs]
        axis.errorbar([x + shift for x in xs], means, spreads, marker="o", capsize=3, label=label)
