"""Runs by their keys, as in ours:shb:0: variant, source and seed."""

from collections.abc import Sequence
from dataclasses import replace

from ...support.errors import UserError
from ..plan import Entry, all_entries, main_entries, merged_jobs, with_withheld
from ..project import Project
from ..run import Job


def keyed_jobs(project: Project) -> dict[str, Job]:
    """Each is all that any table wants of its run, and is labelled with its key."""
    entries = with_withheld(project, main_entries(project)) + all_entries(project)
    jobs = {job.run.folder: job for job in merged_jobs(entries)}
    return {_key(e): replace(jobs[e.run.folder], label=_key(e)) for e in entries}


def chosen_jobs(project: Project, choices: Sequence[str]) -> list[Job]:
    """In the given order, each run once. A key may stop short; none at all means the main runs."""
    jobs, chosen = keyed_jobs(project), dict[str, Job]()
    for choice in choices or map(_key, main_entries(project)):
        if not (keys := [key for key in jobs if f"{key}:".startswith(f"{choice}:")]):
            variant = choice.partition(":")[0]
            near = [key for key in jobs if key.startswith(f"{variant}:")]
            known = near or dict.fromkeys(key.partition(":")[0] for key in jobs)
            raise UserError(f"{choice}: no such run under these settings. Try {', '.join(known)}.")
        for key in keys:
            chosen.setdefault(jobs[key].run.folder.name, jobs[key])
    return list(chosen.values())


def _key(entry: Entry) -> str:
    return f"{entry.variant}:{entry.source}:{entry.run.recipe.seed}"
