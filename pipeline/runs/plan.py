"""Which runs a project needs."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass, replace
from pathlib import Path

from ..config.experiments import OURS, seeds_of
from ..config.settings import Settings
from ..support.errors import UserError
from ..training.source import Source
from .project import Project
from .run import Job, Run


@dataclass(frozen=True)
class Entry:
    """One variant, source and seed. Several entries may share a run."""

    variant: str
    source: str  # a role, as are the targets
    targets: tuple[str, ...]
    job: Job

    @property
    def run(self) -> Run:
        return self.job.run


def main_entries(project: Project) -> list[Entry]:
    """The full method from every source at hand, scored on every dataset at hand."""
    settings = project.settings
    return [
        entry
        for source in settings.sources
        for entry in _entries(project, OURS, settings, source, settings.targets)
    ]


def table_entries(project: Project, names: Iterable[str]) -> list[Entry]:
    """The named tables' rows, wherever the source and a target are at hand."""
    experiments = project.experiments
    entries: list[Entry] = []
    for table in (experiments.tables[name] for name in names):
        for variant in table.variants:
            settings = experiments.settings_of(variant, project.settings)
            for source, targets in table.pairs.items():
                entries += _entries(project, variant, settings, source, targets, table.embed)
    return [entry for entry in entries if entry.targets]


def all_entries(project: Project) -> list[Entry]:
    return main_entries(project) + table_entries(project, project.experiments.tables)


def merged_jobs(entries: Iterable[Entry]) -> list[Job]:
    """One job for each distinct run, seed by seed."""
    jobs: dict[Path, Job] = {}
    for job in sorted((entry.job for entry in entries), key=lambda job: job.run.recipe.seed):
        first = jobs.get(job.run.folder, job)
        targets = tuple(dict.fromkeys(first.targets + job.targets))
        jobs[job.run.folder] = replace(first, targets=targets, embeds=first.embeds or job.embeds)
    return list(jobs.values())


def _entries(
    project: Project,
    variant: str,
    settings: Settings,
    role: str,
    targets: Iterable[str],
    embeds: bool = False,
) -> Iterator[Entry]:
    catalog = project.catalog
    if not catalog.has(role, "train"):
        return
    source = Source(catalog.name(role), catalog.splits(role, "train"))
    if settings.selection.rule == "source_test":
        if not catalog.has(role, "test"):
            raise UserError(f"selection.rule source_test: {source.name} has no test split")
        source = replace(source, selection=catalog.splits(role, "test"))
    present = tuple(target for target in targets if catalog.has(target, "test"))
    splits = tuple(split for target in present for split in catalog.splits(target, "test"))
    for seed in seeds_of(variant, settings.seeds, settings.sweep.row_seeds):
        recipe = settings.recipe(role, seed)
        if source.images < (needed := recipe.K + 1 + source.held_out(recipe)):
            raise UserError(
                f"{source.name} has {source.images} training images, and {variant} needs {needed} "
                f"for K = {recipe.K} and validation. Label more images or lower dsdd.K."
            )
        run, label = Run(project.store, source, recipe), f"{variant} on {source.name}, seed {seed}"
        yield Entry(variant, role, present, Job(label, run, targets=splits, embeds=embeds))
