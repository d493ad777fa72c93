"""Trains the full method on each source."""

from dataclasses import replace

from pipeline.runs.launch import launch, require_healthy
from pipeline.runs.plan import main_entries
from pipeline.runs.project import Project, run_stage
from pipeline.runs.run import MODEL
from pipeline.support.files import copy


def main(project: Project) -> None:
    jobs = [replace(entry.job, targets=()) for entry in main_entries(project)]
    launch(jobs, project.settings, "train")
    require_healthy(jobs)
    for run in (job.run for job in jobs):
        copy(run.folder / MODEL, project.outputs / "models" / f"{run.name}.safetensors")


if __name__ == "__main__":
    run_stage(main)
