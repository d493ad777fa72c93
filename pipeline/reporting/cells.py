"""The numbers of a table: one cell per row and pair."""

from dataclasses import dataclass

import numpy as np

from ..config.experiments import Metric, Pair, Table
from .metrics import METRICS, bootstrap_interval
from .published import Published, published
from .record import SEEDS_FOR_SPREAD, Results


@dataclass(frozen=True)
class Estimate:
    mean: float
    spread: float | None = None  # standard deviation over seeds
    interval: tuple[float, float] | None = None


@dataclass(frozen=True)
class Cell:
    scores: dict[Metric, Estimate]  # empty where nothing was measured
    gap: str  # and then, why
    difference: Estimate | None  # in MAE, from the table's reference
    published: Published | None


def score(errors: np.ndarray, metric: Metric) -> Estimate:
    by_seed = METRICS[metric](errors)
    spread = float(by_seed.std(ddof=1)) if len(by_seed) >= SEEDS_FOR_SPREAD else None
    return Estimate(float(by_seed.mean()), spread)


def mean_with_interval(values: np.ndarray) -> Estimate:
    """Of [seeds, images]."""
    interval = bootstrap_interval(values) if len(values) >= SEEDS_FOR_SPREAD else None
    return Estimate(float(values.mean()), interval=interval)


def difference(results: Results, variant: str, reference: str, pair: Pair) -> Estimate | None:
    """The variant's MAE less the reference's, paired by seed and image."""
    results = results.paired([variant, reference])
    errors, others = results.errors(variant, pair), results.errors(reference, pair)
    if errors is None or others is None:
        return None
    return mean_with_interval(np.abs(errors) - np.abs(others))


def table_cells(results: Results, name: str, table: Table) -> dict[str, dict[Pair, Cell]]:
    """By row label, then pair. Generated scenes get no published figure."""
    return {
        label: {pair: _cell(results, name, table, label, pair) for pair in table.columns}
        for label, variant in table.rows.items()
        if variant or not results.record.is_generated
    }


def _cell(results: Results, name: str, table: Table, label: str, pair: Pair) -> Cell:
    record, variant = results.record, table.rows[label]
    printed = None if record.is_generated else published(name, label, pair)
    if variant is None:
        return Cell({}, "", None, printed)
    errors, runs = results.errors(variant, pair), record.runs_of(variant, pair[0])
    if errors is not None:
        scores = {metric: score(errors, metric) for metric in table.metrics}
        references = {run.run for run in record.runs_of(table.reference, pair[0])}
        is_compared = table.ablation and {run.run for run in runs} != references
        change = difference(results, variant, table.reference, pair) if is_compared else None
        return Cell(scores, "", change, printed)
    gap = "not run"
    if absent := record.absent(pair):
        gap += f": no {' or '.join(absent)}" if record.runs else ""
    elif causes := [run.failure.partition(":")[0] for run in runs if run.failure]:
        gap = " or ".join(sorted(set(causes)))
        if (seeds := len(record.seeds_of(variant))) > 1:
            gap += f" in {len(causes)} of {seeds} seeds"
    return Cell({}, gap, None, printed)
