"""Reads finished runs into the record and the predictions that reports are made from."""

from collections import defaultdict
from collections.abc import Sequence
from typing import Any

import pandas as pd

from ..datasets.catalog import Catalog, Dataset
from ..reporting.record import COLUMNS, DatasetFacts, Record, Results, RunFacts
from ..reporting.tracking import History
from ..support.files import copy, write_json
from .plan import Entry
from .project import Project
from .reported import Outcome, ReportedRuns
from .run import EMBEDDING, HISTORY, MODEL

RIVALS = {"man": "MAN", "baseline": "Baseline"}  # Figure 5 shows the first that has run
PRIVATE = {"data": {"root", "own"}, "compute": True}  # a machine's paths stay out of reports


def collect(
    project: Project, entries: Sequence[Entry], reported: ReportedRuns | None = None
) -> Results:
    catalog, settings = project.catalog, project.settings
    runs, predictions = outcomes(project, entries, reported)
    shown = settings.model_dump(mode="json", exclude=PRIVATE)  # type: ignore[arg-type]
    record = Record(
        settings=shown | {"profiles": {settings.profile: shown["profiles"][settings.profile]}},
        main=settings.method_label,
        sources=settings.sources,
        datasets={
            role: _dataset_facts(dataset, catalog) for role, dataset in catalog.datasets.items()
        },
        experiments=project.experiments,
        runs=runs,
    )
    return Results(record, predictions)


def outcomes(
    project: Project, entries: Sequence[Entry], reported: ReportedRuns | None = None
) -> tuple[list[RunFacts], pd.DataFrame]:
    """From a run's own files where it is finished, and otherwise from `reported`."""
    catalog, runs, scores = project.catalog, {}, {}
    for entry in entries:
        outcome = _stored(entry) or (reported.outcome(entry) if reported else None)
        if outcome is None:
            continue
        facts, counts = outcome
        key = entry.variant, catalog.name(entry.source), facts.seed
        silhouette = facts.silhouette if entry.job.embeds else None
        runs[key] = facts.model_copy(update={"variant": entry.variant, "silhouette": silhouette})
        for target, split, predicted in zip(entry.targets, entry.job.targets, counts, strict=False):
            names = [sample.name for sample in split.samples]
            scores[*key, catalog.name(target)] = zip(names, split.counts, predicted, strict=True)
    rows = [key + row for key, images in scores.items() for row in images]
    return list(runs.values()), pd.DataFrame(rows, columns=COLUMNS).round({"predicted": 3})


def embeddings(project: Project, entries: Sequence[Entry]) -> dict[str, Any]:
    """Figure 4's, for the first seed, by their titles."""
    entries = [e for e in entries if e.run.recipe.seed == project.settings.seeds[0]]
    tables = [table for table in project.experiments.tables.values() if table.embed]
    labels = {variant: label for table in tables for label, variant in table.rows.items()}
    return {
        f"{labels[entry.variant]}, {project.catalog.title(entry.source)}": embedding
        for entry in entries
        if entry.job.embeds and (embedding := entry.run.read(EMBEDDING))
    }


def keep_for_figures(project: Project, entries: Sequence[Entry]) -> None:
    """Copies the embeddings and a rival's model out of the store. A main entry comes first."""
    main, folder = entries[0], project.outputs / "results"
    write_json(folder / "embeddings.json", embeddings(project, entries))
    entries = [e for e in entries if e.run.recipe.seed == main.run.recipe.seed]
    peers = {e.variant: e.run for e in entries if e.source == main.source and not e.run.outputs}
    for variant in [v for v in RIVALS if v in peers and peers[v].has(MODEL)][:1]:
        copy(peers[variant].path(MODEL), folder / f"{RIVALS[variant]}.safetensors")


def histories(entries: Sequence[Entry]) -> dict[str, list[History]]:
    """Each seed's training history, by the source's role."""
    by_source = defaultdict(list)
    for entry in entries:
        by_source[entry.source].append(entry.run.read(HISTORY))
    return by_source


def _stored(entry: Entry) -> Outcome | None:
    if not entry.job.is_done:
        return None
    run = entry.run
    history = {} if run.failure else run.read(HISTORY)
    facts = RunFacts(
        variant=entry.variant,
        source=entry.source,
        seed=run.recipe.seed,
        run=run.folder.name,
        failure=run.failure,
        chosen_epoch=history.get("chosen"),
        device=history.get("device", "cpu"),
        precision=run.recipe.train.precision,
        silhouette=(run.read(EMBEDDING) or {}).get("silhouette"),
    )
    return facts, [] if run.failure else [run.read(run.counts_file(s)) for s in entry.job.targets]


def _dataset_facts(dataset: Dataset, catalog: Catalog) -> DatasetFacts:
    images = {part: len(split.samples) for part, split in dataset.splits.items()}
    tested = [sample.content for sample in dataset.test.samples] if dataset.test else []
    trained = {
        role: {s.content for s in d.train.samples}
        for role, d in catalog.datasets.items()
        if d.train
    }
    return DatasetFacts(
        name=dataset.name,
        title=dataset.title,
        scored_on=dataset.scored_on,
        train=images.get("train", 0),
        test=images.get("test", 0),
        fingerprint=dataset.test.fingerprint if dataset.test else None,
        train_fingerprint=dataset.train.fingerprint if dataset.train else None,
        trained_on={role: n for role in trained if (n := sum(c in trained[role] for c in tested))},
    )
