"""Scores the full method on every dataset's test images."""

from dataclasses import replace

from pipeline.reporting.tracking import write_curves, write_metrics, write_submission
from pipeline.runs.launch import launch, require_healthy
from pipeline.runs.plan import main_entries
from pipeline.runs.project import Project, run_stage
from pipeline.runs.results import collect, histories


def main(project: Project) -> None:
    entries = main_entries(project)
    withheld = [d.withheld for d in project.catalog.datasets.values() if d.withheld]
    jobs = [replace(entry.job, targets=(*entry.job.targets, *withheld)) for entry in entries]
    launch(jobs, project.settings, "evaluate")
    require_healthy(jobs)
    results = collect(project, entries)
    results.save_predictions(project.outputs)
    write_metrics(results.predictions, project.reports / "metrics.json")
    for role, by_seed in histories(entries).items():
        write_curves(by_seed, project.reports / "curves", project.catalog.name(role))
    for run in (job.run for job in jobs):
        for split in withheld:
            path = project.reports / "submissions" / f"{split.name}-from-{run.name}.txt"
            write_submission(
                [s.name for s in split.samples], run.read(run.counts_file(split)), path
            )


if __name__ == "__main__":
    run_stage(main)
