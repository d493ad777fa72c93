"""Draws Figures 3 to 6, the training curves, the counts and the sub-domains."""

from pipeline.reporting.feature_figures import figure5, figure6
from pipeline.reporting.record import Results
from pipeline.runs.figure_data import FigureData
from pipeline.runs.plan import trained_entries
from pipeline.runs.project import Project, run_stage
from pipeline.runs.publishing import save_figures, score_figures, training_figures


def main(project: Project) -> None:
    results, entries = Results.load(project.outputs / "results"), trained_entries(project)
    data = FigureData(project, entries[0])
    figures = {
        "figure5": figure5(data.density_scenes()),
        "figure6": figure6(data.feature_scene()),
        **score_figures(results),
        **training_figures(project, results.record, entries, data.embeddings()),
    }
    save_figures(figures, results.record, project.outputs / "figures")


if __name__ == "__main__":
    run_stage(main)
