"""Trains the chosen method on each source, in the store, where an interrupted run resumes."""

from dataclasses import replace

from pipeline.runs.clean import remove
from pipeline.runs.launch import launch, require_healthy
from pipeline.runs.plan import main_entries
from pipeline.runs.project import Project, is_forced, run_stage
from pipeline.runs.run import CLUSTERS, HISTORY, MODEL
from pipeline.support.files import copy, write_json


def main(project: Project) -> None:
    (project.outputs / "models").mkdir(parents=True, exist_ok=True)  # imported runs have none
    entries = main_entries(project)
    jobs = [replace(e.job, run=replace(e.run, outputs=None), targets=()) for e in entries]
    retrains = all(job.is_done for job in jobs) and is_forced()
    for entry, job in zip(entries, jobs, strict=True):
        if job.run.imported:
            continue
        if retrains:
            remove(job.run.folder)
        copy(entry.run.path(CLUSTERS), job.run.path(CLUSTERS))
    launch(jobs, project.settings, "train")
    require_healthy(jobs)
    for entry, job in zip(entries, jobs, strict=True):
        write_json(entry.run.path(HISTORY), job.run.read(HISTORY))
        if not job.run.imported:
            copy(job.run.path(MODEL), entry.run.path(MODEL))


if __name__ == "__main__":
    run_stage(main)
