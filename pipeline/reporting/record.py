"""All that the tables are made from: record.json and predictions.csv.gz."""

import gzip
from collections.abc import Iterable
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Any, Literal

import numpy as np
import pandas as pd

from ..config.experiments import OURS, Experiments, Pair, Table, seeds_of
from ..config.settings import BENCHMARKS, validated
from ..datasets.roles import Roles
from ..recipe import Section
from ..support.errors import UserError
from ..support.files import atomic, read_json, write_json
from ..support.text import spreadsheet_original, to_csv

RECORD, PREDICTIONS = "record.json", "predictions.csv.gz"
COLUMNS = ["variant", "source", "seed", "target", "image", "truth", "predicted"]
SEEDS_FOR_SPREAD = 3


class DatasetFacts(Section):
    name: str
    title: str
    scored_on: str
    train: int  # images; 0 where absent
    test: int
    fingerprint: str | None = None  # of the test images and their heads
    train_fingerprint: str | None = None
    trained_on: dict[str, int] = {}  # test images that are among each role's training images


class RunFacts(Section):
    variant: str
    source: str
    seed: int
    run: str  # its folder in the store
    failure: str | None
    chosen_epoch: int | None
    silhouette: float | None
    device: str = "cpu"  # or the name of the GPU that trained it
    precision: str | None = None  # its number format; version 1 does not say


class Record(Section, Roles[DatasetFacts]):
    """Sources and targets go by their roles here, and by their names in the predictions."""

    version: Literal[1, 2] = 2  # of this file and of the predictions beside it
    settings: dict[str, Any]
    main: str = OURS  # the variant that the `train` stage trained
    sources: list[str]
    datasets: dict[str, DatasetFacts]
    experiments: Experiments
    runs: list[RunFacts]

    @property
    def profile(self) -> str:
        return self.settings["profile"]

    @property
    def seeds(self) -> list[int]:
        return self.settings["seeds"]

    def seeds_of(self, variant: str) -> list[int]:
        return seeds_of(variant, self.main, self.seeds, self.settings["sweep"]["row_seeds"])

    @property
    def is_generated(self) -> bool:
        return self.profile == "demo"

    @property
    def has_benchmarks(self) -> bool:
        """False where every run is on a user's own data."""
        return not self.runs or any(self.datasets[role].train for role in BENCHMARKS)

    @property
    def tables(self) -> dict[str, Table]:
        """Those worth showing. Only the paper's keep the pairs that lack a dataset."""
        tables = {}
        for name, table in self.experiments.tables.items():
            pairs = {s: [t for t in ts if not self.absent((s, t))] for s, ts in table.pairs.items()}
            if self.has_benchmarks and name != "own":
                tables[name] = table
            elif any(pairs.values()):
                tables[name] = table.model_copy(update={"pairs": pairs})
        return tables

    def leaked(self, pair: Pair) -> int:
        """How many of the target's test images the source trains on, byte for byte."""
        target = self.datasets[pair[1]]
        return min(target.test, sum(target.trained_on.get(m, 0) for m in pair[0].split("+")))

    def domain(self, pair: Pair) -> str:
        leaked = self.leaked(pair)
        if pair[1] in pair[0].split("+") or (leaked and leaked == self.datasets[pair[1]].test):
            return "seen"
        return "partly seen" if leaked else "unseen"

    def heading(self, pair: Pair) -> str:
        source, target = pair
        is_nwpu = target == "nwpu" and not self.is_generated  # known even where it is absent
        on_val = is_nwpu or self.datasets[target].scored_on == "val"
        return f"{self.title(source)} → {self.title(target)}{' val' if on_val else ''}"

    def absent(self, pair: Pair) -> list[str]:
        """Titles of the datasets that a pair lacks."""
        source, target = self.members(pair[0]), self.datasets[pair[1]]
        return [d.title for d in source if not d.train] + ([] if target.test else [target.title])

    def runs_of(self, variant: str, source: str) -> list[RunFacts]:
        return [run for run in self.runs if (run.variant, run.source) == (variant, source)]


def write_predictions(predictions: pd.DataFrame, folder: Path) -> None:
    rows = [COLUMNS, *predictions.itertuples(index=False)]
    with atomic(folder / PREDICTIONS) as scratch:
        scratch.write_bytes(gzip.compress(to_csv(rows).encode(), mtime=0))


@dataclass
class Results:
    record: Record
    predictions: pd.DataFrame

    def save(self, folder: Path) -> None:
        write_predictions(self.predictions, folder)
        write_json(folder / RECORD, self.record.model_dump(mode="json"))

    @classmethod
    def load(cls, folder: Path) -> "Results":
        path = folder / RECORD
        try:
            record = validated(Record, read_json(path), str(path))
            path = folder / PREDICTIONS
            types = dict.fromkeys(COLUMNS, str) | {"seed": int, "truth": int, "predicted": float}
            predictions = pd.read_csv(path, dtype=types, keep_default_na=False)[COLUMNS]
        except (OSError, EOFError, ValueError, KeyError) as error:
            raise UserError(f"{path}: cannot be read ({error})") from error
        return cls(record, predictions.assign(image=predictions.image.map(spreadsheet_original)))

    def paired(self, variants: Iterable[str]) -> "Results":
        """Only the seeds that all of these variants have, leaving aside those without a run."""
        record = self.record
        rows = (
            record.runs_of(variant, source) for variant in variants for source in record.sources
        )
        finished = [{run.seed for run in runs} for runs in rows if runs]
        seeds = [seed for seed in record.seeds if all(seed in row for row in finished)]
        if seeds in ([], record.seeds):
            return self
        runs = [run for run in record.runs if run.seed in seeds]
        fewer = record.model_copy(
            update={"settings": record.settings | {"seeds": seeds}, "runs": runs}
        )
        return Results(fewer, self.predictions[self.predictions.seed.isin(seeds)])

    def rows(self, variant: str, pair: Pair) -> pd.DataFrame | None:
        return self._groups.get((variant, *map(self.record.name, pair)))

    def errors(self, variant: str, pair: Pair) -> np.ndarray | None:
        """Predicted less true counts, [seeds, images]; None unless every seed has them."""
        rows = self.rows(variant, pair)
        if rows is None or set(rows.seed) != set(self.record.seeds_of(variant)):
            return None
        errors = rows.assign(error=rows.predicted - rows.truth)
        return errors.pivot(index="seed", columns="image", values="error").to_numpy()

    @cached_property
    def _groups(self) -> dict[Any, pd.DataFrame]:
        return dict(iter(self.predictions.groupby(["variant", "source", "target"])))
