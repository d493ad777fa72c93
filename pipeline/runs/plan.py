"""Which runs a project needs."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass, replace
from pathlib import Path

from ..config.experiments import seeds_of
from ..config.settings import Settings
from ..datasets.samples import Split
from ..recipe import Recipe
from ..support.errors import UserError
from ..training.source import Source
from .project import Project
from .run import MODEL, Job, Run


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
    """The chosen method from every source at hand, scored on every dataset at hand."""
    settings, variant = project.settings, project.settings.method_label
    return [
        _using(entry, replace(entry.run, outputs=project.outputs))
        for source in settings.sweep.sources or settings.sources
        for entry in _entries(project, variant, settings, source, settings.targets, settings.seeds)
    ]


def trained_entries(project: Project) -> list[Entry]:
    """The main entries, for the stages after `train`, which must never train them."""
    entries = main_entries(project)
    runs = [entry.run for entry in entries if not entry.run.imported]
    if stale := [run.path(MODEL) for run in runs if not run.has(MODEL)]:
        raise UserError(
            f"{stale[0]}: missing, damaged, or trained with other settings, code or number format. "
            "`dvc pull` or `dvc repro train` brings the right one."
        )
    return entries


def with_withheld(project: Project, entries: Iterable[Entry]) -> list[Entry]:
    """The main runs also count the images whose labels a benchmark keeps to itself."""
    withheld = project.catalog.withheld
    return [replace(e, job=replace(e.job, targets=e.job.targets + withheld)) for e in entries]


def table_entries(project: Project, names: Iterable[str]) -> list[Entry]:
    """The named tables' rows, wherever the source and a target are at hand."""
    experiments, shared = project.experiments, project.settings
    main = {entry.run.folder: entry.run for entry in main_entries(project)}
    entries: list[Entry] = []
    for table in (experiments.tables[name] for name in names):
        for variant in table.variants:
            settings = experiments.settings_of(variant, shared)
            seeds = seeds_of(variant, shared.method_label, shared.seeds, shared.sweep.row_seeds)
            for source, targets in table.pairs.items():
                entries += _entries(project, variant, settings, source, targets, seeds, table.embed)
    return [_using(e, main.get(e.run.folder, e.run)) for e in entries if e.targets]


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


def resolved_recipe(settings: Settings, source: str, seed: int) -> Recipe:
    """With `precision: auto` decided, since the number format is part of a run's name."""
    recipe = settings.recipe(source, seed)
    if recipe.train.precision != "auto":
        return recipe
    from ..model.devices import list_devices, uses_bfloat16  # torch is slow to import

    elsewhere = settings.compute.launcher == "slurm" and settings.active.resources.gpus
    has_it = elsewhere or uses_bfloat16(list_devices(settings.compute.device)[0])
    train = recipe.train.model_copy(update={"precision": "bfloat16" if has_it else "float32"})
    return recipe.model_copy(update={"train": train})


def _backgrounds(project: Project, variant: str) -> tuple[Split, ...]:
    if not (names := project.settings.data.named("backgrounds")):
        raise UserError(
            f"{variant} trains on backgrounds: give that role to a folder of empty scenes "
            "in data.own, or set its train.backgrounds to 0"
        )
    return project.catalog.splits("+".join(names), "train")


def _using(entry: Entry, run: Run) -> Entry:
    return replace(entry, job=replace(entry.job, run=run))


def _entries(
    project: Project,
    variant: str,
    settings: Settings,
    role: str,
    targets: Iterable[str],
    seeds: Iterable[int],
    embeds: bool = False,
) -> Iterator[Entry]:
    catalog = project.catalog
    if not catalog.has(role, "train"):
        return
    train = catalog.splits(role, "train")
    density = tuple(project.density_file(split, settings.density) for split in train)
    source = Source(catalog.name(role), train, density)
    if settings.selection.rule == "source_test":
        if not catalog.has(role, "test"):
            raise UserError(f"selection.rule source_test: {source.name} has no test split")
        source = replace(source, selection=catalog.splits(role, "test"))
    present = tuple(target for target in targets if catalog.has(target, "test"))
    splits = tuple(split for target in present for split in catalog.splits(target, "test"))
    for seed in seeds:
        recipe = resolved_recipe(settings, role, seed)
        if source.images < (needed := recipe.K + 1 + source.held_out(recipe)):
            raise UserError(
                f"{source.name} has {source.images} training images, and {variant} needs {needed} "
                f"for K = {recipe.K} and validation. Label more images or lower dsdd.K."
            )
        if recipe.train.backgrounds:
            source = replace(source, backgrounds=_backgrounds(project, variant))
        run = Run(project.store, source, recipe, imports=project.imports)
        label = f"{variant} on {source.name}, seed {seed}"
        yield Entry(variant, role, present, Job(label, run, targets=splits, embeds=embeds))
