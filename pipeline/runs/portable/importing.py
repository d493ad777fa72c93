"""Takes in a pack's results, and fills the reports with every run that is known."""

import shutil
from collections.abc import Iterator
from pathlib import Path
from typing import Annotated, Any

from pydantic import BaseModel, Field, FiniteFloat, TypeAdapter, ValidationError

from ...config.settings import flattened
from ...reporting.pages import write_pages
from ...reporting.tracking import read_curves, write_metrics
from ...reporting.training_figures import curves_figure
from ...support.errors import UserError
from .. import publishing
from ..parcel import Finished, read_parcel, write_parcel
from ..plan import all_entries, main_entries
from ..project import Project
from ..reported import ReportedRuns
from ..results import collect, embeddings
from ..run import EMBEDDING, FAILURE, HISTORY, Job
from .choice import keyed_jobs
from .manifest import finished


class Epoch(BaseModel, strict=True):
    epoch: int
    losses: dict[str, FiniteFloat]
    labels: list[int]
    validation_mae: FiniteFloat | None = None


class History(BaseModel, strict=True):
    epochs: Annotated[list[Epoch], Field(min_length=1)]
    chosen: int
    device: str


class Embedding(BaseModel, strict=True):
    points: list[list[FiniteFloat]]
    groups: list[int]
    silhouette: FiniteFloat


def take_in(project: Project, path: Path) -> Iterator[tuple[str, str, bool]]:
    """Yields each run's key, what became of it, and whether it was refused."""
    if not (runs := read_parcel(path)):
        raise UserError(f"{path}: no run had finished when it was written")
    jobs = keyed_jobs(project)
    for theirs in runs:
        if not (job := jobs.get(theirs.key)):
            yield theirs.key, "refused: these settings and datasets have no such run", True
        elif cause := _difference(theirs, finished(job)) or _damage(theirs, job):
            yield theirs.key, f"refused: {cause}", True
        elif job.is_done and not job.run.imported:
            yield theirs.key, "left out: this machine has trained it", False
        else:
            write_parcel(project.imports / f"{theirs.run}.json.gz", [theirs])
            yield theirs.key, theirs.files.get(FAILURE) or "imported", False


def fill_reports(project: Project) -> None:
    """As the stages would, but with whichever runs have finished."""
    entries, folder, reported = all_entries(project), project.reports, ReportedRuns(project)
    results = collect(project, entries, reported)
    record, predictions = results.record, results.predictions
    main = main_entries(project)
    lacking = {entry.source for entry in main if not entry.job.is_done or entry.run.failure}
    whole = [entry for entry in main if entry.source not in lacking]
    figures = publishing.score_figures(results)
    # Of a source whose runs only the reports know of, the counts and the curves' files are left.
    kept = {entry.source for entry in main if not entry.job.is_done and reported.outcome(entry)}
    if not kept:
        for name in publishing.FOLDERS:
            shutil.rmtree(folder / name, ignore_errors=True)
    publishing.write_curves_and_submissions(project, whole, folder)
    unscored, curves = lacking - kept, folder / "curves"
    scored = {e.source: project.catalog.name(e.source) for e in main if e.source not in unscored}
    names = {role: name for role, name in scored.items() if (curves / f"loss/{name}.csv").exists()}
    is_main = (predictions.variant == record.main) & predictions.source.isin(names.values())
    write_metrics(predictions[is_main], folder / "metrics.json")
    if not kept:
        figures |= publishing.training_figures(project, record, whole, embeddings(project, entries))
    elif names:
        figures["curves"] = curves_figure(
            {project.catalog.title(role): read_curves(curves, name) for role, name in names.items()}
        )
    publishing.save_figures(figures, record, folder)
    results.save(folder)
    write_pages(results, folder)


def _difference(theirs: Finished, ours: Finished) -> str | None:
    there, here = flattened(theirs.settings), flattened(ours.settings)
    for name in here:
        if name in there and there[name] != here[name]:
            return f"{name} was {there[name]}, and is {here[name]} here"
    for name, fingerprint in ours.data.items():
        if name not in theirs.data:
            return f"it was packed without {name}"
        if theirs.data[name] != fingerprint:
            return f"{name} had other images or heads"
    if theirs.code != ours.code:
        return "it was trained with other code; check out the commit that packed it"
    return None if theirs.run == ours.run else f"it is named {theirs.run}, and {ours.run} here"


def _damage(theirs: Finished, job: Job) -> str | None:
    kinds: dict[str, Any] = {FAILURE: Annotated[str, Field(min_length=1)]}
    if FAILURE not in theirs.files:
        kinds = {HISTORY: History}
        for split in job.targets:
            images = Field(min_length=len(split.samples), max_length=len(split.samples))
            kinds[job.run.counts_file(split)] = Annotated[list[FiniteFloat], images]
        if job.embeds:
            kinds[EMBEDDING] = Embedding if job.run.recipe.branches == "both" else dict
    for name, kind in kinds.items():
        try:
            TypeAdapter(kind).validate_python(theirs.files.get(name), strict=True)
        except ValidationError:
            return f"its {name} is missing or damaged"
    return None
