"""Clears the store of what the current settings do not refer to."""

import shutil
from pathlib import Path

from filelock import FileLock, Timeout

from ..support.errors import UserError
from .plan import all_entries
from .project import Project


def unreferenced(project: Project, features: bool) -> list[Path]:
    """What no profile uses, given the datasets that each profile last saw."""
    kept: set[Path] = set()
    present = project.settings
    for profile in present.profiles:
        own = {} if profile == "demo" else present.data.own
        method = next(m for m in (present.method, *present.methods) if present.offers(m, profile))
        overrides = {"profile": profile, "data.own": own, "method": method}
        settings = present.overridden(
            overrides | {"sweep.tables": None, "sweep.sources": None}, "params.yaml"
        )
        other = Project(settings, project.folder, project.home)
        if other.catalog_file.exists():
            for run in (entry.run for entry in all_entries(other)):
                kept.update([run.folder, run.cache.folder, *run.source.density])
    if not kept:
        raise UserError("run `dvc repro` first: until then, nothing says which runs are in use")
    kinds = ["runs", "density", *(["features"] if features else [])]
    return sorted({path for kind in kinds for path in project.store.glob(f"{kind}/[!.]*")} - kept)


def remove(path: Path) -> bool:
    """Delete one entry of the store, unless a sweep is at work on it."""
    if path.is_file():
        path.unlink()
        return True
    try:
        with FileLock(path / "lock", timeout=0):
            shutil.rmtree(path)
    except Timeout:
        return False
    return True
