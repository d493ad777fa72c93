"""Commands for a DVC project and its reports."""

import subprocess
import sys
from pathlib import Path
from typing import Annotated

from typer import Argument, Option

Experiment = Annotated[
    str, Argument(help="A git revision, a DVC experiment, workspace, or a folder of reports.")
]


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


def compare(
    a: Experiment,
    b: Experiment,
    profile: Annotated[str | None, Option(help="By default each revision's own.")] = None,
) -> None:
    """Give each shared row's difference in MAE with its interval, and the settings that differ."""
    from ...reporting.comparison import comparison
    from ...runs.revisions import results_at

    print(comparison(results_at(a, profile), results_at(b, profile)))


def settings(
    row: Annotated[str | None, Argument(help="A variant; by default the main runs'.")] = None,
    source: Annotated[str, Option(help="sha, shb, sha+shb, qnrf, or one of yours.")] = "sha",
) -> None:
    """Print the settings that a run really uses, with every override applied."""
    use_the_project_s_code()
    import yaml

    from ...runs.plan import resolved_recipe
    from ...runs.project import Project
    from ...support.errors import UserError

    project = Project.open()
    shared, row = project.settings, row or project.settings.method_label
    for name, known in ((row, project.experiments.variants), (source, shared.sources)):
        if name not in known:
            raise UserError(f"{name} is not one of {', '.join(known)}")
    recipe = resolved_recipe(project.experiments.settings_of(row, shared), source, shared.seeds[0])
    print(yaml.safe_dump(recipe.used(), sort_keys=False), end="")


def clean(
    features: Annotated[bool, Option("--features", help="Also unused feature caches.")] = False,
    dry_run: Annotated[bool, Option("--dry-run", help="Only list what would go.")] = False,
) -> None:
    """Delete the stored runs that params.yaml and experiments.yaml no longer refer to."""
    use_the_project_s_code()
    from ...runs.clean import remove, unreferenced
    from ...runs.project import Project

    unused = unreferenced(Project.open(), features)
    for path in unused:
        print("unused" if dry_run else "removed" if remove(path) else "in use", path)
    if not unused:
        print("Nothing is unused.")


def use_the_project_s_code() -> None:
    """Its stages run its own copy, so only that copy can say which runs they need."""
    own = Path("pipeline")
    if Path("dvc.yaml").exists() and own.is_dir() and not own.samefile(Path(__file__).parents[2]):
        sys.exit(subprocess.run([sys.executable, "-m", "pipeline.cli", *sys.argv[1:]]).returncode)
