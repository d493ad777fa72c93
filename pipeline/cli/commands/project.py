"""Commands for a DVC project and its reports."""

from pathlib import Path
from typing import Annotated

from typer import Argument, Option


def init(folder: Annotated[Path, Argument(help="Where to write it.")]) -> None:
    """Write a ready DVC project. Nothing is overwritten."""
    from ..scaffold import write_project

    write_project(folder)


def report(folder: Annotated[Path, Argument(help="As in reports/fast.")]) -> None:
    """Render a profile's tables again from its predictions. It needs no dataset."""
    from ...reporting.pages import write_pages
    from ...reporting.record import Results

    write_pages(Results.load(folder), folder)
    print(f"Wrote the tables; start at {folder / 'README.md'}")


def clean(
    features: Annotated[bool, Option("--features", help="Also unused feature caches.")] = False,
    dry_run: Annotated[bool, Option("--dry-run", help="Only list what would go.")] = False,
) -> None:
    """Delete the stored runs that params.yaml and experiments.yaml no longer refer to."""
    from ...runs.clean import remove, unreferenced
    from ...runs.project import Project

    unused = unreferenced(Project.open(), features)
    for path in unused:
        print("unused" if dry_run else "removed" if remove(path) else "in use", path)
    if not unused:
        print("Nothing is unused.")
