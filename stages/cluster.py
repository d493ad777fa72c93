"""Describes each source's training images with the initial weights, and divides them."""

from dataclasses import replace

from pipeline.runs.launch import launch
from pipeline.runs.plan import main_entries
from pipeline.runs.project import Project, run_stage


def main(project: Project) -> None:
    jobs = [replace(entry.job, trains=False, targets=()) for entry in main_entries(project)]
    launch(jobs, project.settings, "cluster")


if __name__ == "__main__":
    run_stage(main)
