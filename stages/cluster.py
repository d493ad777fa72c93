"""Describes each source's training images with the initial weights, and divides them."""

from dataclasses import replace

import numpy as np

from pipeline.runs.launch import launch, require_healthy
from pipeline.runs.plan import main_entries
from pipeline.runs.project import Project, run_stage
from pipeline.runs.run import CLUSTERS
from pipeline.support.files import write_json


def main(project: Project) -> None:
    jobs = [replace(entry.job, trains=False, targets=()) for entry in main_entries(project)]
    launch(jobs, project.settings, "cluster")
    require_healthy([job for job in jobs if not job.run.has(CLUSTERS)])
    manifest = {
        job.run.name: {
            "file": project.pointer(job.run.folder / CLUSTERS),
            "sizes": np.bincount(job.run.read(CLUSTERS)["labels"]).tolist(),
        }
        for job in jobs
    }
    write_json(project.outputs / "clusters.json", manifest)


if __name__ == "__main__":
    run_stage(main)
