"""A run and its files. One that is damaged counts as missing, and so is made again."""

import functools
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Any

from ..datasets.samples import Split
from ..recipe import Recipe
from ..support.files import file_digest, read_json
from ..training.cache import FeatureCache, View, thumbnails, whole_images
from ..training.shots import shots
from ..training.source import Source
from .identity import run_name
from .parcel import read_parcel

CLUSTERS, MODEL, HISTORY = "clusters.json", "model.safetensors", "history.json"
CHECKPOINT, FAILURE, PROGRESS = "checkpoint.safetensors", "failure.json", "progress.json"
EMBEDDING = "embedding.json"
# Where DVC has a main run's files, below data/<profile>.
DECLARED = {
    CLUSTERS: "clusters/{}.json",
    MODEL: "models/{}.safetensors",
    HISTORY: "histories/{}.json",
}


@dataclass(frozen=True)
class Run:
    store: Path
    source: Source
    recipe: Recipe
    outputs: Path | None = None  # of the stages, for a main run; any other is in the store alone
    imports: Path | None = None  # the folder of runs that another machine trained

    @property
    def name(self) -> str:
        return f"{self.source.name}-seed{self.recipe.seed}"

    @cached_property
    def cache(self) -> FeatureCache:
        return FeatureCache(self.store, self.recipe)

    @cached_property
    def folder(self) -> Path:
        return (
            self.store / "runs" / run_name(self.source.name, self.recipe, self.source.fingerprints)
        )

    @property
    def imported(self) -> Path | None:
        """The file with its results, if another machine trained it. It then has no model."""
        path = self.imports and self.imports / f"{self.folder.name}.json.gz"
        return path if path and path.exists() else None

    def counts_file(self, split: Split) -> str:
        return f"counts-{split.name}-{split.fingerprint}.json"

    def path(self, name: str) -> Path:
        if self.outputs and name in DECLARED:
            return self.outputs / DECLARED[name].format(self.name)
        if self.outputs and name.startswith("counts-"):
            return self.outputs / "evaluation" / self.name / name
        return self.folder / name

    def has(self, name: str) -> bool:
        """A history vouches for its model, with the file's hash and the run's name."""
        if name != MODEL:
            return self.read(name) is not None
        history = self.read(HISTORY) or {}
        return (history.get("run"), history.get("model")) == (self.folder.name, self.read(MODEL))

    def read(self, name: str) -> Any:
        """A JSON file's contents, or another file's hash. None where that fails."""
        if imported := self.imported:
            return _read(imported).get(name)
        try:
            return _read(self.path(name))
        except (FileNotFoundError, ValueError):
            return None

    @property
    def failure(self) -> str | None:
        """Why it diverged or collapsed."""
        return self.read(FAILURE)

    @property
    def chosen_labels(self) -> list[int]:
        """The sub-domains that the chosen epoch trained on."""
        history = self.read(HISTORY)
        return history["epochs"][history["chosen"] - 1]["labels"]

    def views(self) -> list[View]:
        """The cached inputs that training reads."""
        train, selection, settings = self.source.train, self.source.selection, self.recipe.train
        samples = (sample for split in train for sample in split.samples)
        extras = [shot for sample in samples for shot in shots(sample, settings.shots)]
        views = whole_images(train + selection + self.source.backgrounds) + thumbnails(
            train, self.recipe.dsdd.thumbnail
        )
        return views + [(sample, sample.size) for sample in extras]


@dataclass(frozen=True)
class Job:
    """What is wanted of one run."""

    label: str
    run: Run
    trains: bool = True  # otherwise it stops at the first sub-domains
    targets: tuple[Split, ...] = ()
    embeds: bool = False

    @property
    def splits(self) -> tuple[Split, ...]:
        """All that it reads."""
        source = self.run.source
        return source.train + source.selection + source.backgrounds + self.targets

    @property
    def results(self) -> list[str]:
        """The files that reports are made from."""
        if self.run.has(FAILURE):
            return [FAILURE]
        return [HISTORY, *map(self.run.counts_file, self.targets), *[EMBEDDING] * self.embeds]

    @property
    def is_done(self) -> bool:
        run = self.run
        if not self.trains:
            return bool(run.imported) or run.has(CLUSTERS)
        is_trained = bool(run.imported) or run.has(FAILURE) or run.has(MODEL)
        return is_trained and all(map(run.has, self.results))

    def outcome(self, ending: str) -> str:
        """`ending` is how its process ended."""
        return self.run.failure or ("done" if self.is_done else f"failed, {ending}")

    @property
    def progress(self) -> float:
        return 1 if self.is_done else 0.9 * (self.run.read(PROGRESS) or 0)


def _read(path: Path) -> Any:
    status = path.stat()
    return _read_once(path, status.st_ino, status.st_mtime_ns, status.st_size)


@functools.lru_cache(maxsize=2048)
def _read_once(path: Path, *status: int) -> Any:
    if path.suffix == ".gz":
        return read_parcel(path)[0].files
    return read_json(path) if path.suffix == ".json" else file_digest(path)
