"""Trains the chosen method on each source, in the store, where an interrupted run resumes."""

from dataclasses import replace

from pipeline.runs.clean import remove
from pipeline.runs.launch import launch, require_healthy
from pipeline.runs.plan import main_entries
from pipeline.runs.project import Project, is_forced, run_stage
from pipeline.runs.run import CLUSTERS, HISTORY, MODEL
from pipeline.support.files import copy, write_json, write_text


def main(project: Project) -> None:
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
        if job.run.imported:  # DVC wants the folder of models, and warns of an empty one
            write_text(entry.run.path(MODEL).with_suffix(".txt"), "Another machine has it.\n")
        else:
            copy(job.run.path(MODEL), entry.run.path(MODEL))


if __name__ == "__main__":
    run_stage(main)
