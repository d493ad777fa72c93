"""Trains and scores the tables' rows, and gathers every finished run's predictions."""

from pipeline.runs.launch import launch
from pipeline.runs.plan import Entry, all_entries, merged_jobs, table_entries, trained_entries
from pipeline.runs.project import Project, run_stage
from pipeline.runs.reported import ReportedRuns
from pipeline.runs.results import collect, keep_for_figures
from pipeline.support.console import say


def main(project: Project) -> None:
    chosen, tables = project.settings.sweep.tables, project.experiments.tables
    entries = trained_entries(project) + table_entries(
        project, [t for t in tables if chosen is None or t in chosen]
    )
    reported = ReportedRuns(project)

    def is_wanted(entry: Entry) -> bool:
        is_drawn = entry.job.embeds and entry.run.recipe.seed == project.settings.seeds[0]
        return bool(
            entry.run.outputs or is_drawn or entry.job.is_done or not reported.outcome(entry)
        )

    wanted = list(filter(is_wanted, entries))
    if taken := {entry.run.folder for entry in entries} - {entry.run.folder for entry in wanted}:
        say(f"ablate: {len(taken)} runs are taken from {project.reports}, where their names match")
    launch(merged_jobs(wanted), project.settings, "ablate")
    entries = all_entries(project)
    collect(project, entries, reported).save(project.outputs / "results")
    keep_for_figures(project, entries)


if __name__ == "__main__":
    run_stage(main)
