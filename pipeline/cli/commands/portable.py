"""Commands that send runs to another machine, and take their results in."""

import sys
from pathlib import Path
from typing import Annotated

from typer import Argument, Option

from ...support.errors import UserError
from ...support.outputs import printable
from .project import use_the_project_s_code


def pack(
    folder: Annotated[Path, Argument(help="A new folder for the pack.")],
    runs: Annotated[
        list[str] | None,
        Argument(help="In order, as VARIANT[:SOURCE[:SEED]]; by default the main runs."),
    ] = None,
    part_mb: Annotated[
        float, Option(min=0.01, max=2000, help="The largest part, in millions of bytes.")
    ] = 500,
    python: Annotated[
        list[str] | None,
        Option(help="The other machine's version, as in 3.12; by default this one's. Repeatable."),
    ] = None,
    processor: Annotated[str, Option(help="The other machine's: x86_64 or aarch64.")] = "x86_64",
    no_packages: Annotated[
        bool, Option("--no-packages", help="Carry none: the other machine has them all.")
    ] = False,
) -> None:
    """Pack runs with their code, weights and images, to train them on a machine with no network."""
    use_the_project_s_code()
    from ...runs.portable.choice import chosen_jobs
    from ...runs.portable.packing import write_pack
    from ...runs.project import Project

    project, versions = Project.open(), python or ["{}.{}".format(*sys.version_info)]
    pythons = [] if no_packages else [".".join(version.split(".")[:2]) for version in versions]
    jobs = chosen_jobs(project, runs or [])
    parts = write_pack(project, jobs, folder, int(part_mb * 1e6), pythons, processor)
    size = sum(part.stat().st_size for part in parts) / 1e6
    print(f"Packed {' '.join(job.label for job in jobs)}: {size:.1f} MB, up to {parts[-1].name}.")
    print(f"Copy {folder} to the other machine, and start its run.py with Python.")


def import_results(
    files: Annotated[list[Path], Argument(help="The results.json.gz of one or more packs.")],
) -> None:
    """Check the results that a pack's runs gave, keep them, and fill the tables."""
    use_the_project_s_code()
    from ...runs.portable.importing import fill_reports, take_in
    from ...runs.project import Project

    project, refusals = Project.open(), []
    for file in files:
        for key, outcome, is_refused in take_in(project, file):
            print(printable(f"{key}: {outcome}"))
            refusals.append(is_refused)
    if not all(refusals):
        fill_reports(project)
        print(f"Filled the tables; start at {project.reports / 'README.md'}")
    if any(refusals):
        raise UserError(f"{sum(refusals)} of {len(refusals)} runs were refused")
