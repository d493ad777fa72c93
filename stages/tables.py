"""Renders the tables and the summary of claims from the predictions."""

from pipeline.reporting.pages import write_pages
from pipeline.reporting.record import Results
from pipeline.runs.project import Project, run_stage


def main(project: Project) -> None:
    write_pages(Results.load(project.reports), project.reports)


if __name__ == "__main__":
    run_stage(main)
