"""What a report shows beside its tables, as far as that needs no model."""

from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

from matplotlib.figure import Figure

from ..reporting.captions import figure_caption
from ..reporting.feature_figures import figure4
from ..reporting.record import Record, Results
from ..reporting.score_figures import counts_figure, figure3
from ..reporting.style import placeholder, save
from ..reporting.tracking import mean_curves, write_curves, write_submission
from ..reporting.training_figures import curves_figure, subdomains_figure
from .plan import Entry
from .project import Project
from .results import histories

FOLDERS = ("curves", "submissions")


def write_curves_and_submissions(project: Project, main: Sequence[Entry], folder: Path) -> None:
    for role, by_seed in histories(main).items():
        write_curves(by_seed, folder / "curves", project.catalog.name(role))
    for run in (entry.run for entry in main):
        for split in project.catalog.withheld:
            path = folder / "submissions" / f"{split.name}-from-{run.name}.txt"
            write_submission(
                [s.name for s in split.samples], run.read(run.counts_file(split)), path
            )


def score_figures(results: Results) -> dict[str, Figure]:
    figures = {"counts": counts_figure(results)}
    return figures | ({"figure3": figure3(results)} if results.record.has_benchmarks else {})


def training_figures(
    project: Project, record: Record, main: Sequence[Entry], embeddings: Mapping[str, Any]
) -> dict[str, Figure]:
    trained = {project.catalog.title(role): h for role, h in histories(main).items()}
    curves = {source: mean_curves(by_seed) for source, by_seed in trained.items()}
    figures = {
        "curves": curves_figure(curves) if trained else placeholder(),
        "subdomains": subdomains_figure(trained) if trained else placeholder(),
    }
    return figures | ({"figure4": figure4(embeddings)} if record.has_benchmarks else {})


def save_figures(figures: Mapping[str, Figure], record: Record, folder: Path) -> None:
    for name, figure in figures.items():
        figure.suptitle(figure_caption(record, name))
        save(figure, folder / f"{name}.png")
