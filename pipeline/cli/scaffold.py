"""`dgcc init`."""

import os
import shlex
import shutil
import subprocess
from pathlib import Path

from ..support.code import PACKAGE
from ..support.errors import UserError
from ..support.files import copy

# pyproject.toml puts the same files into the wheel.
PROJECT_FILES = (
    "dvc.yaml",
    "params.yaml",
    "experiments.yaml",
    ".gitignore",
    ".dvcignore",
    ".dvc/config",
    ".dvc/.gitignore",
    "data/raw/README.md",
    "reports/README.md",
    "reports/imported/README.md",
)
PACKAGE_SUFFIXES = (".py", ".csv", ".onnx", ".html", ".css", ".js", ".svg", ".ttf", ".txt")


def write_project(folder: Path) -> None:
    """The project gets its own copy of the code, so DVC tracks it and researchers can edit it."""
    home = PACKAGE.parent
    sources = {name: home / name for name in PROJECT_FILES}
    for package in ("pipeline", "stages"):
        for path in (home / package).rglob("*.*"):
            if path.suffix in PACKAGE_SUFFIXES:
                sources[path.relative_to(home).as_posix()] = path
    if taken := [name for name in sources if os.path.lexists(folder / name)]:
        raise UserError(f"{folder / taken[0]} exists, so nothing was written; name a new folder")
    if not shutil.which("git"):
        raise UserError("DVC needs git, which is not on PATH")
    for name, source in sources.items():
        copy(source, folder / name)
    if not (folder / ".git").exists():
        subprocess.run(["git", "init", "--quiet"], cwd=folder, check=True)
    print(f"Wrote a project. Run it with:\n  cd {shlex.quote(str(folder))} && dvc repro")
    print("`dvc exp run` also needs a first commit: git add -A && git commit -m 'Start'")
