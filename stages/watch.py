"""Leaves a new stamp whenever DVC sees a dataset of `data.own` change, so that `density` reruns."""

import sys
import time

from pipeline.runs.project import Project, run_stage
from pipeline.support.files import write_text


def main(project: Project) -> None:
    write_text(project.outputs / "inputs" / f"{sys.argv[1]}.stamp", f"{time.time_ns()}\n")


if __name__ == "__main__":
    run_stage(main)
