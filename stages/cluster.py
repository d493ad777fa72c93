"""Describes each source's training images with the initial weights, and divides them."""

from dataclasses import replace

from pipeline.runs.launch import launch
from pipeline.runs.plan import main_entries
from pipeline.runs.project import Project, run_stage
from pipeline.runs.run import CLUSTERS
from pipeline.support.files import file_digest, write_json


def main(project: Project) -> None:
    jobs = [replace(entry.job, trains=False, targets=()) for entry in main_entries(project)]
    launch(jobs, project.settings, "cluster")
    for run in (job.run for job in jobs):
        if run.imported:  # so that `train` reruns when that file changes or goes
            write_json(run.path(CLUSTERS), {"imported": file_digest(run.imported)})


if __name__ == "__main__":
    run_stage(main)
