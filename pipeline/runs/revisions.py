"""The reports of a git revision or a DVC experiment."""

import tempfile
from pathlib import Path

import yaml

from ..config.settings import Settings, flattened, validated
from ..reporting.record import PREDICTIONS, RECORD, Results
from ..support.errors import UserError


def results_at(name: str, profile: str | None) -> Results:
    """`name` may also be a folder of reports, or `workspace`. By default its own profile's."""
    if (Path(name) / RECORD).exists():
        return Results.load(Path(name))
    from dvc.api import DVCFileSystem  # slow to import
    from dvc.exceptions import DvcException

    try:
        with tempfile.TemporaryDirectory() as scratch:
            files = DVCFileSystem(rev=None if name == "workspace" else name)
            params = yaml.safe_load(files.read_bytes("/params.yaml"))
            folder = f"/reports/{profile or params['profile']}"
            for file in (RECORD, PREDICTIONS):
                Path(scratch, file).write_bytes(files.read_bytes(f"{folder}/{file}"))
            results = Results.load(Path(scratch))
    except (DvcException, OSError) as error:
        raise UserError(
            f"{name}: not a folder of reports, nor a revision or experiment that has any ({error})"
        ) from error
    if not profile and results.record.version > 1:
        asked = flattened(validated(Settings, params, name).model_dump(mode="json"))
        made = flattened(results.record.settings)
        if stale := [key for key, value in made.items() if asked.get(key, value) != value]:
            raise UserError(
                f"{name}: {folder[1:]} was made with another {stale[0]} than its params.yaml has. "
                "Run every stage there, or name the --profile to take the reports as they are."
            )
    return results
