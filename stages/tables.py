"""Writes reports/<profile>: the tables and verdicts, beside the predictions and the figures."""

import shutil

from pipeline.reporting.pages import write_pages
from pipeline.reporting.record import PREDICTIONS, RECORD, Results
from pipeline.runs.project import Project, run_stage
from pipeline.runs.publishing import FOLDERS
from pipeline.support.files import copy


def main(project: Project) -> None:
    outputs, reports = project.outputs, project.reports
    for name in (f"results/{PREDICTIONS}", f"results/{RECORD}", "metrics.json"):
        copy(outputs / name, reports / (outputs / name).name)
    for figure in reports.glob("figure[3-6].png"):
        figure.unlink()
    for figure in (outputs / "figures").iterdir():
        copy(figure, reports / figure.name)
    for name in FOLDERS:
        shutil.rmtree(reports / name, ignore_errors=True)
        if (outputs / "evaluation" / name).exists():
            shutil.copytree(
                outputs / "evaluation" / name, reports / name, copy_function=shutil.copyfile
            )
    write_pages(Results.load(reports), reports)


if __name__ == "__main__":
    run_stage(main)
