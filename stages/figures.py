"""Draws Figures 3 to 6, the training curves, the counts and the sub-domains."""

from pipeline.reporting.captions import figure_caption
from pipeline.reporting.feature_figures import figure4, figure5, figure6
from pipeline.reporting.record import Results
from pipeline.reporting.score_figures import counts_figure, figure3
from pipeline.reporting.style import save
from pipeline.reporting.training_figures import curves_figure, subdomains_figure
from pipeline.runs.figure_data import FigureData
from pipeline.runs.plan import trained_entries
from pipeline.runs.project import Project, run_stage
from pipeline.runs.results import histories


def main(project: Project) -> None:
    results, entries = Results.load(project.outputs / "results"), trained_entries(project)
    data = FigureData(project, entries[0])
    trained = {project.catalog.title(role): h for role, h in histories(entries).items()}
    figures = {
        "figure5": figure5(data.density_scenes()),
        "figure6": figure6(data.feature_scene()),
        "curves": curves_figure(trained),
        "counts": counts_figure(results),
        "subdomains": subdomains_figure(trained),
    }
    if results.record.has_benchmarks:
        figures |= {"figure3": figure3(results), "figure4": figure4(data.embeddings())}
    for name, figure in figures.items():
        figure.suptitle(figure_caption(results.record, name))
        save(figure, project.outputs / "figures" / f"{name}.png")


if __name__ == "__main__":
    run_stage(main)
