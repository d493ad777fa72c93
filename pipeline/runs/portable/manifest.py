"""What a pack says of its runs, and where it has their inputs."""

from collections.abc import Iterable
from pathlib import Path
from typing import Self

from ...config.settings import Settings
from ...datasets.samples import Split
from ...recipe import Encoder, Recipe, Section
from ...support.files import digest
from ...training.source import Source
from ..identity import code_digests
from ..parcel import Finished
from ..project import stored_density
from ..run import Job, Run

MANIFEST, CATALOG = "manifest.json", "catalog.json"


class PackedJob(Section):
    """A job without this machine's paths. Splits go by name."""

    key: str
    run: str
    recipe: Recipe
    source: str
    train: list[str]
    selection: list[str]
    backgrounds: list[str]
    targets: list[str]
    embeds: bool

    @classmethod
    def of(cls, job: Job) -> Self:
        def names(splits: Iterable[Split]) -> list[str]:
            return [split.name for split in splits]

        source = job.run.source
        return cls(
            key=job.label,
            run=job.run.folder.name,
            recipe=job.run.recipe,
            source=source.name,
            train=names(source.train),
            selection=names(source.selection),
            backgrounds=names(source.backgrounds),
            targets=names(job.targets),
            embeds=job.embeds,
        )

    def job(self, splits: dict[str, Split], store: Path) -> Job:
        train, selection, backgrounds, targets = (
            tuple(splits[name] for name in names)
            for names in (self.train, self.selection, self.backgrounds, self.targets)
        )
        density = tuple(stored_density(store, split, self.recipe.density) for split in train)
        run = Run(store, Source(self.source, train, density, selection, backgrounds), self.recipe)
        return Job(self.key, run, targets=targets, embeds=self.embeds)


class Manifest(Section):
    settings: Settings
    jobs: list[PackedJob]
    pins: dict[str, tuple[str, str]]  # as `pretrained.PINNED`, for the weights that were cut


def encoder_folder(encoder: Encoder) -> Path:
    return Path("encoders", f"{encoder.name}-{digest(encoder.revision)}")


def finished(job: Job) -> Finished:
    """The job as this machine sees it. A file that it lacks is None."""
    run = job.run
    return Finished(
        key=job.label,
        run=run.folder.name,
        settings=run.recipe.used(),
        data={split.name: split.fingerprint for split in job.splits},
        code=code_digests(run.recipe),
        files={name: run.read(name) for name in job.results},
    )
