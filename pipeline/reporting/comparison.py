"""Two experiments side by side: each shared row's difference in MAE, and what differs in them."""

from typing import Any

import pandas as pd

from ..config.settings import flattened
from ..support.errors import UserError
from ..support.text import markdown, markdown_table
from .cells import Estimate
from .metrics import bootstrap_interval
from .record import SEEDS_FOR_SPREAD, Results
from .tables import signed

ROW = ["variant", "source", "target"]


def comparison(first: Results, second: Results) -> str:
    """As Markdown. A row is shared where both have its scores on the same images and heads."""
    rows = [["Row", "Source → target", "Seeds", "MAE of A", "MAE of B", "ΔMAE (B − A)"]]
    others, unpaired, fewest = dict(iter(second.predictions.groupby(ROW))), [], SEEDS_FOR_SPREAD
    for key, mine in first.predictions.groupby(ROW, sort=False):
        if key not in others:
            continue
        names = [markdown(key[0]), markdown(f"{key[1]} → {key[2]}")]
        a, b = _errors(mine), _errors(others[key])
        if not (a.columns.equals(b.columns) and len(seeds := a.index.intersection(b.index))):
            unpaired.append(", ".join(names))
            continue
        a, b, fewest = a.loc[seeds].to_numpy(), b.loc[seeds].to_numpy(), min(fewest, len(seeds))
        change = Estimate(float((b - a).mean()), interval=bootstrap_interval(b - a))
        rows.append([*names, str(len(seeds)), f"{a.mean():.1f}", f"{b.mean():.1f}", signed(change)])
    if len(rows) == 1:
        raise UserError("no row has scores on the same images, heads and seeds in both")
    note = "Below zero, B is better. The 95 % interval is a paired bootstrap over images and seeds."
    if fewest < SEEDS_FOR_SPREAD:
        note += f" Under {SEEDS_FOR_SPREAD} seeds it is too narrow, since training is noisy."
    blocks = [markdown_table(rows), note]
    if unpaired:
        blocks.append(f"Not paired, for other images, heads or seeds: {'; '.join(unpaired)}.")
    return "\n\n".join([*blocks, _differences(first, second)])


def _errors(rows: pd.DataFrame) -> pd.DataFrame:
    """Absolute, by seed and by image with its true count."""
    errors = rows.assign(error=(rows.predicted - rows.truth).abs())
    return errors.pivot(index="seed", columns=["image", "truth"], values="error").sort_index(axis=1)


def _differences(first: Results, second: Results) -> str:
    a, b = _settings(first), _settings(second)
    rows = [
        [markdown(text) for text in (name, str(a.get(name, "–")), str(b.get(name, "–")))]
        for name in a | b
        if a.get(name) != b.get(name)
    ]
    if rows:
        return markdown_table([["Setting", "A", "B"], *rows], numeric=False)
    same = {run.run for run in first.record.runs} & {run.run for run in second.record.runs}
    return "The settings are the same." + ("" if same else " The training code or data differs.")


def _settings(results: Results) -> dict[str, Any]:
    record = results.record
    formats = ", ".join(sorted({run.precision or "not recorded" for run in record.runs}))
    extra = {"variants": record.experiments.variants, "number format": formats}
    return flattened(record.settings | extra)
