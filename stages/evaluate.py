"""Scores the trained models on every dataset's test images."""

from dataclasses import replace

from pipeline.reporting.record import write_predictions
from pipeline.reporting.tracking import write_curves, write_metrics, write_submission
from pipeline.runs.launch import launch, require_healthy
from pipeline.runs.plan import trained_entries
from pipeline.runs.project import Project, run_stage
from pipeline.runs.results import histories, outcomes


def main(project: Project) -> None:
    entries, folder = trained_entries(project), project.outputs / "evaluation"
    withheld = [d.withheld for d in project.catalog.datasets.values() if d.withheld]
    jobs = [replace(entry.job, targets=(*entry.job.targets, *withheld)) for entry in entries]
    launch(jobs, project.settings, "evaluate")
    require_healthy(jobs)
    _, predictions = outcomes(project, entries)
    write_predictions(predictions, project.outputs)
    write_metrics(predictions, project.outputs / "metrics.json")
    for role, by_seed in histories(entries).items():
        write_curves(by_seed, folder / "curves", project.catalog.name(role))
    for run in (job.run for job in jobs):
        for split in withheld:
            path = folder / "submissions" / f"{split.name}-from-{run.name}.txt"
            write_submission(
                [s.name for s in split.samples], run.read(run.counts_file(split)), path
            )


if __name__ == "__main__":
    run_stage(main)
