"""Trains and scores the tables' rows, and gathers every finished run's predictions."""

from pipeline.runs.launch import launch
from pipeline.runs.plan import all_entries, main_entries, merged_jobs, table_entries
from pipeline.runs.project import Project, run_stage
from pipeline.runs.reported import ReportedRuns
from pipeline.runs.results import collect
from pipeline.support.progress import say


def main(project: Project) -> None:
    chosen = project.settings.sweep.tables
    tables = project.experiments.tables if chosen is None else chosen
    committed, entries = (
        ReportedRuns(project),
        main_entries(project) + table_entries(project, tables),
    )
    wanted = [entry for entry in entries if entry.job.is_done or not committed.outcome(entry)]
    if taken := {entry.run.folder for entry in entries} - {entry.run.folder for entry in wanted}:
        say(f"ablate: {len(taken)} runs are taken from {project.reports}, where their hashes match")
    launch(merged_jobs(wanted), project.settings, "ablate")
    collect(project, all_entries(project), committed).save(project.reports)


if __name__ == "__main__":
    run_stage(main)
