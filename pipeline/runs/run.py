"""A run is a folder in the store, named by a hash of its settings, data and training code."""

from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Any

from ..datasets.density import density_path
from ..datasets.samples import Split
from ..methods import method_code
from ..recipe import Recipe
from ..support.code import code_digest
from ..support.files import digest, read_json
from ..training.cache import FeatureCache, View, thumbnails, whole_images
from ..training.foliage import foliage
from ..training.shots import shots
from ..training.source import Source

TRAINING_CODE = (
    "recipe.py", "model/*.py", "training/*.py",
)  # fmt: skip

CLUSTERS, MODEL, HISTORY = "clusters.json", "model.safetensors", "history.json"
CHECKPOINT, FAILURE, PROGRESS = "checkpoint.safetensors", "failure.json", "progress.json"
EMBEDDING = "embedding.json"


@dataclass(frozen=True)
class Run:
    store: Path
    source: Source
    recipe: Recipe

    @property
    def name(self) -> str:
        return f"{self.source.name}-seed{self.recipe.seed}"

    @cached_property
    def cache(self) -> FeatureCache:
        return FeatureCache(self.store, self.recipe.encoder)

    @cached_property
    def density_files(self) -> list[Path]:
        return [density_path(self.store, split, self.recipe.density) for split in self.source.train]

    @cached_property
    def folder(self) -> Path:
        key = digest(
            self.recipe.used(),
            [path.name for path in self.density_files],
            [split.fingerprint for split in self.source.selection],
            self.cache.folder.name,
            code_digest(*TRAINING_CODE, *sorted(method_code(self.recipe.method.file))),
        )
        return self.store / "runs" / f"{self.source.name}-{key}"

    def counts_file(self, split: Split) -> str:
        return f"counts-{split.name}-{split.fingerprint}.json"

    def has(self, name: str) -> bool:
        return (self.folder / name).exists()

    def read(self, name: str) -> Any:
        return read_json(self.folder / name)

    @property
    def failure(self) -> str | None:
        """Why it diverged or collapsed."""
        return self.read(FAILURE)["cause"] if self.has(FAILURE) else None

    @property
    def chosen_labels(self) -> list[int]:
        """The sub-domains that the chosen epoch trained on."""
        history = self.read(HISTORY)
        return history["epochs"][history["chosen"] - 1]["labels"]

    def views(self) -> list[View]:
        """The cached inputs that training reads."""
        train, selection, settings = self.source.train, self.source.selection, self.recipe.train
        extras = foliage(settings.crop) if settings.foliage else []
        for split in train:
            extras += [shot for sample in split.samples for shot in shots(sample, settings.shots)]
        views = whole_images(train + selection) + thumbnails(train, self.recipe.dsdd.thumbnail)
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
    def is_done(self) -> bool:
        wanted = [MODEL if self.trains else CLUSTERS, *map(self.run.counts_file, self.targets)]
        wanted += [EMBEDDING] if self.embeds else []
        return self.run.has(FAILURE) or all(map(self.run.has, wanted))

    @property
    def progress(self) -> float:
        if self.is_done:
            return 1
        return 0.9 * self.run.read(PROGRESS) if self.run.has(PROGRESS) else 0
