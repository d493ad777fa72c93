"""Refuses bad settings before any work, and names the changes that will not take effect."""

import subprocess
from contextlib import suppress

import yaml

from pipeline.config.ceiling import ceiling_warnings
from pipeline.config.reach import shortfalls
from pipeline.config.settings import Settings, validated
from pipeline.datasets.benchmarks import no_source
from pipeline.methods import method_class
from pipeline.runs.project import Project, run_stage
from pipeline.support.errors import UserError
from pipeline.support.files import write_text


def check_options(settings: Settings) -> None:
    for name in filter(settings.offers, settings.methods):
        method = settings.overridden({"method": name}, "params.yaml").recipe("other", 0).method
        try:
            schema = method_class(method.file).Options
        except ValueError as error:
            raise UserError(f"params.yaml: methods.{name}.file: {error}") from error
        validated(schema, method.options, f"params.yaml: methods.{name}.options")


def main(project: Project) -> None:
    settings, experiments = project.settings, project.experiments
    if not settings.data.root.is_dir():
        raise no_source(settings.data.root)
    for name, own in settings.data.own.items():
        if not own.path.is_dir():
            raise UserError(f"params.yaml: data.own.{name}.path: {own.path} is not a folder")
    check_options(settings)
    print(f"check: the settings of {settings.profile} are valid")
    notes = [*experiments.left_out, *ceiling_warnings(settings.recipe("other", 0))]
    committed = subprocess.run(["git", "show", "HEAD:./params.yaml"], capture_output=True).stdout
    with suppress(UserError, yaml.YAMLError):  # there is no commit yet, or none of this format
        notes += shortfalls(
            settings, validated(Settings, yaml.safe_load(committed), ""), experiments
        )
    for note in notes:
        print(f"check: {note}")
    # Always the same text, so that it orders the later stages without rerunning them.
    write_text(project.outputs / "inputs" / "checked.txt", "valid\n")


if __name__ == "__main__":
    run_stage(main)
