"""The files behind `dvc metrics`, `dvc exp show` and `dvc plots`, and NWPU-Crowd's submission."""

from collections.abc import Iterable, Mapping, Sequence
from pathlib import Path
from typing import Any

import pandas as pd

from ..support.files import write_json, write_text
from .metrics import METRICS

History = Mapping[str, Any]
Curves = tuple[pd.DataFrame, pd.DataFrame]  # loss terms and validation MAE, by epoch


def write_metrics(predictions: pd.DataFrame, path: Path) -> None:
    """Means over seeds, as in {"sha_to_shb": {"mae": …, "rmse": …}}."""
    metrics = {}
    for (source, target), rows in predictions.groupby(["source", "target"], sort=False):
        errors = (rows.predicted - rows.truth).to_numpy().reshape(rows.seed.nunique(), -1)
        scores = {name: round(float(metric(errors).mean()), 2) for name, metric in METRICS.items()}
        metrics[f"{source}_to_{target}"] = scores
    write_json(path, metrics)


def mean_curves(histories: Iterable[History]) -> Curves:
    """Over seeds."""
    epochs = [entry for history in histories for entry in history["epochs"]]
    index = pd.Index([entry["epoch"] for entry in epochs], name="epoch")
    losses = pd.DataFrame([entry["losses"] for entry in epochs], index)
    validation = pd.DataFrame(epochs, index, ["validation_mae"]).dropna()
    return losses.groupby("epoch").mean(), validation.groupby("epoch").mean()


def write_curves(histories: Iterable[History], folder: Path, source: str) -> None:
    losses, validation = mean_curves(histories)
    curves = {"loss": losses.assign(total=losses.sum(axis=1)), "validation": validation}
    for name, curve in curves.items():
        write_text(folder / name / f"{source}.csv", curve.round(3).to_csv(lineterminator="\n"))


def read_curves(folder: Path, source: str) -> Curves:
    losses, validation = (
        pd.read_csv(folder / name / f"{source}.csv", index_col="epoch")
        for name in ("loss", "validation")
    )
    return losses.drop(columns="total"), validation


def write_submission(images: Sequence[str], counts: Sequence[float], path: Path) -> None:
    lines = (
        f"{Path(image).stem} {count:.4f}\n" for image, count in zip(images, counts, strict=True)
    )
    write_text(path, "".join(lines))
