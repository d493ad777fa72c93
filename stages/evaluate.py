"""Scores the trained models on every dataset's test images."""

from pipeline.reporting.record import write_predictions
from pipeline.reporting.tracking import write_metrics
from pipeline.runs.launch import launch, require_healthy
from pipeline.runs.plan import trained_entries, with_withheld
from pipeline.runs.project import Project, run_stage
from pipeline.runs.publishing import write_curves_and_submissions
from pipeline.runs.results import outcomes


def main(project: Project) -> None:
    entries = trained_entries(project)
    jobs = [entry.job for entry in with_withheld(project, entries)]
    launch(jobs, project.settings, "evaluate")
    require_healthy(jobs)
    _, predictions = outcomes(project, entries)
    write_predictions(predictions, project.outputs)
    write_metrics(predictions, project.outputs / "metrics.json")
    write_curves_and_submissions(project, entries, project.outputs / "evaluation")


if __name__ == "__main__":
    run_stage(main)
